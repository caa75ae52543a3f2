"""The interactive network view, shared by the dashboard pages and the report."""
