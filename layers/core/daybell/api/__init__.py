"""The HTTP API: routes, request models and problem documents."""
