"""Track communities over time: snapshots, communities, inclusions, events and chains."""
