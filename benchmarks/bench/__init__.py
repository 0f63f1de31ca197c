"""`make bench`: the 09:00 peak, off-peak lateness, planning and the cold start, each against its target."""
