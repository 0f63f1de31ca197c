"""Daily reminders as Expo pushes. No Python name in this package is public: see docs/architecture.md."""
