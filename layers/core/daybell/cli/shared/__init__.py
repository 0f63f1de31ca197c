"""What `daybell defaults`, `daybell broadcasts` and `daybell templates` have in common."""
