"""The Evolution page and its panels."""
