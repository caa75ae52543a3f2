"""The Learn page and its panels."""
