"""The consumer. Start reading at pipeline.py."""
