"""The bodies of requests. The views that responses share are in daybell/views.py."""
