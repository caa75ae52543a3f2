"""The worker pool, cached jobs, kernel warmup and session cleanup."""
