"""The Clusters page and its panels."""
