"""Per-session state: data, settings, results and links."""
