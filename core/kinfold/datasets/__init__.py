"""Bundled samples and generators of synthetic data."""
