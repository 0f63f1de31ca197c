"""`daybell import`, step by step: rows become statements, a user's statements an entry, and entries a batch.

Nothing here decides what is valid. A value that can't be made sense of goes to the API as it is.
"""
