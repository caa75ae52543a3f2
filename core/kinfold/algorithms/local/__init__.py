"""The community around given nodes, found without a pass over the whole network."""
