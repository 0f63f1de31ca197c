"""`daybell explain`: what happened to a user's messages, in words that support can pass on."""
