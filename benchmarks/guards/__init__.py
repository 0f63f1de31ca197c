"""Shows that the state machine can fail: removes each guard from a copy of the package, and looks for the harm."""
