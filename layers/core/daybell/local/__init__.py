"""Stand-ins for AWS and Expo that run on one machine. They ship in the wheel, but not in the Lambda layer."""
