"""The rules of Daybell. Nothing here does I/O or reads the clock: the time is passed in."""
