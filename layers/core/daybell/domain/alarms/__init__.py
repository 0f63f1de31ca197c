"""Alarms on the phone: urgent reminders that a device holds as local notifications, and so rings without a network."""
