"""The Hierarchy page and its panels."""
