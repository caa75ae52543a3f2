"""Modularity for signed and for two-mode networks."""
