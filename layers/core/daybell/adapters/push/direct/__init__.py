"""APNs and FCM. A deployment that uses only Expo imports nothing from this package."""
