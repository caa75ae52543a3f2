"""Benchmarks of Kinfold against peer libraries. Each suite defines `iter_benchmarks(files)`."""
