"""The HTTP API: routes, request models and error responses. Start at app.py."""
