"""The Intervention page and its panels."""
