class ServerError(Exception):
    """A server can't be found or started. The message gives the cause and the fix, and is meant for the user."""
