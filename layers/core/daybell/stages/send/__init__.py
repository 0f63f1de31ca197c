"""The consumer. `consumer.py` takes the frames, and `pipeline.py` shows the steps of sending in order."""
