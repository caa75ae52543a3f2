"""Threads, task batches, the Dask scheduler, kernel compilation and file output."""
