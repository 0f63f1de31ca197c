"""Push providers, behind the interface in provider.py."""
