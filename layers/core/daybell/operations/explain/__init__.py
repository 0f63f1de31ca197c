"""`daybell explain`: what happened to a user's messages, in words for support staff. Start at explanation.py."""
