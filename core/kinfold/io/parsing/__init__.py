"""Parsers for cell values and header rows."""
