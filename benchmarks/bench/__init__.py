"""`make bench`: measures the 09:00 peak, off-peak lateness, planning and the cold start against their targets."""
