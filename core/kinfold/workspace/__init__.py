"""Data, settings and results in one file. docs/output.md defines the format."""
