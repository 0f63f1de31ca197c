"""Zones, schedules, quiet hours, and parsing the times that people write."""
