"""Stackable filters, for hiding nodes and edges or for removing them from the analysis."""
