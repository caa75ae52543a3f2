"""UI components shared by several pages."""
