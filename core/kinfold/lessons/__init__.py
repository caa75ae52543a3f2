"""Step-by-step algorithm traces, and lessons whose answers are computed from sample data."""
