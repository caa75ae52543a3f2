"""Build networks from records: list columns, two-mode tables and bibliographic exports."""
