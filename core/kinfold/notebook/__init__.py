"""Figures, summaries and the dashboard, for notebooks and scripts."""
