"""One reader per file format. Each returns EdgeRecords."""
