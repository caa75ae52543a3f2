"""Methods whose communities may share nodes."""
