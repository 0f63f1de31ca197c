"""The pipeline: plan, send, check receipts and sweep. Each stage stores its changes through `commit`."""
