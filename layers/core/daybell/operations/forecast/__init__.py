"""`daybell forecast`: the pushes of the next 24 hours, and how late each peak will be. Start at sum_pages.py."""
