"""File readers shared by the dashboard, the command line and the API."""
