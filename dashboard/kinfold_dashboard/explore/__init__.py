"""The Explore page and its panels."""
