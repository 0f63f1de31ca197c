"""Runs Daybell on a real sharded MongoDB cluster."""
