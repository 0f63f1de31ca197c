"""The decision to send, the notification, Expo's results, the rate limit and pauses."""
