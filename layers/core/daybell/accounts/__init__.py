"""What the API does for one user."""
