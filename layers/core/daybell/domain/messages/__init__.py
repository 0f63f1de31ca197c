"""A message, its changes of state, the frames that name it, and planning."""
