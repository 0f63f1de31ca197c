"""Importing: users from another system, merged so that whatever has happened in Daybell wins."""
