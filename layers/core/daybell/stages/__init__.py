"""The duties of the pipeline. Each is one pass that returns what it counted."""
