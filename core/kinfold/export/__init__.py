"""Serialization of results to file formats."""
