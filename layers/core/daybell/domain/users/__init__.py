"""A user with their reminders, answers, caregivers and devices, and the health of each device's token."""
