"""Measurements and fault runs that take too long for CI."""
