"""`daybell status`: whether reminders are going out on time. Start at read_report.py."""
