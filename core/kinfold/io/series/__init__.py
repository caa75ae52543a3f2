"""Readers for tables of time series."""
