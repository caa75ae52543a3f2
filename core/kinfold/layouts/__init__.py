"""Node layouts.

Within this package a position is a complex number, x + iy. A segment is a set of nodes, such as a
connected component, that is laid out independently; `segment_ids` maps each node to its segment.
"""
