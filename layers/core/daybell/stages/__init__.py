"""The pipeline: plan, send, review, publish, check receipts, archive and sweep. `commit` stores what messages do."""
