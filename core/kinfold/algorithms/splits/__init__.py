"""Methods that partition a network into a specified number of communities."""
