"""`daybell demo`: runs a short script against the real pipeline, then checks that the promises were kept."""
