"""A user with their reminders and devices, and the health of each device's token."""
