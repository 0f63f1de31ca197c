"""One router for each resource. A route parses the request, calls the logic and renders the result.

The routers for a user's data are served twice: under /v1/me for the app, and /v1/users/{userId} for the backend.
A `backend_router` is served only under the second.
"""
