"""Messages and watches, their changes of state and events, the frames that name them, and planning."""
