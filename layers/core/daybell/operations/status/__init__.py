"""`daybell status`: whether reminders are going out on time."""
