"""`daybell demo`: a short story told to the real pipeline, and a verdict on what came of it."""
