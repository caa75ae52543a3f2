"""Measures of nodes and communities, and agreement scores between community assignments."""
