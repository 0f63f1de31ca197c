"""The rules: schedules, zones, text and the decision to send. No I/O and no clock."""
