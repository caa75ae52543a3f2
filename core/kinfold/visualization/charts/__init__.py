"""Plotly figure builders."""
