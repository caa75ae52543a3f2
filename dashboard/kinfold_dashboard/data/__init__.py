"""The Data page and its panels."""
