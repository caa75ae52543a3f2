"""Communities of all snapshots at once, by a dynamic planted partition model."""
