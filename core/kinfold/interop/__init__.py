"""Conversion of the graphs, tables and matrices of other libraries."""
