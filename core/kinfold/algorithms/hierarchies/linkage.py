"""Agglomerative merging on a square distance matrix.

The merges equal those of `scipy.cluster.hierarchy.linkage`, including the order of ties. SciPy
scans a condensed matrix, where half of each row is strided; here every scan is contiguous.
"""

import numpy as np

from kinfold.model import FloatArray, IntArray
from kinfold.runtime.compilation import nonallocating_kernel


def compute_merges(distances: FloatArray, linkage: str) -> tuple[IntArray, FloatArray]:
    """Return a node of each of the two clusters of every merge, and the heights, both unsorted.

    `distances` must be symmetric with an infinite diagonal, and is overwritten.
    """
    n_nodes = len(distances)
    node_pairs, heights = np.empty((n_nodes - 1, 2), np.int64), np.empty(n_nodes - 1)
    nodes = np.arange(n_nodes, dtype=np.uint32)
    if linkage == "single":
        _run_prim(distances, nodes, node_pairs, heights)
    else:
        sizes, chain = np.ones(n_nodes), np.empty(n_nodes + 1, np.uint32)
        _run_nearest_neighbor_chain(
            distances, linkage == "average", nodes, sizes, chain, node_pairs, heights
        )
    return node_pairs, heights


@nonallocating_kernel(error_model="numpy")
def _run_nearest_neighbor_chain(
    distances: FloatArray,
    is_average: bool,
    clusters: IntArray,
    sizes: FloatArray,
    chain: IntArray,
    node_pairs: IntArray,
    heights: FloatArray,
) -> None:
    """Merge reciprocal nearest neighbors (Müllner, 2011). A cluster's id is its highest node."""
    chain_length = 0
    for step in range(len(heights)):
        n_clusters = len(clusters) - step
        if chain_length == 0:
            chain[0], chain_length = clusters[0], 1
        while True:
            last = chain[chain_length - 1]
            nearest = previous = chain[max(chain_length - 2, 0)]
            min_distance = distances[last, previous]
            for index in range(n_clusters):
                if distances[last, clusters[index]] < min_distance:
                    nearest = clusters[index]
                    min_distance = distances[last, nearest]
            if nearest == previous:
                break
            chain[chain_length] = nearest
            chain_length += 1
        chain_length -= 2
        removed, merged = (last, nearest) if last < nearest else (nearest, last)
        node_pairs[step, 0], node_pairs[step, 1], heights[step] = removed, merged, min_distance
        removed_size, merged_size, n_retained = sizes[removed], sizes[merged], 0
        sizes[merged] += removed_size
        for index in range(n_clusters):
            clusters[n_retained] = cluster = clusters[index]
            n_retained += cluster != removed
            first, second = distances[removed, cluster], distances[merged, cluster]
            distance = (
                (removed_size * first + merged_size * second) / (removed_size + merged_size)
                if is_average
                else max(first, second)
            )
            if distance != second:  # most distances stay 1, and the column write misses the cache
                distances[merged, cluster] = distances[cluster, merged] = distance


@nonallocating_kernel
def _run_prim(
    distances: FloatArray, unvisited: IntArray, node_pairs: IntArray, heights: FloatArray
) -> None:
    """Grow a minimum spanning tree from node 0, whose row holds each node's distance to it."""
    last = nearest = unvisited[0]
    for step in range(len(heights)):
        min_distance, n_retained = np.inf, 0
        for index in range(len(unvisited) - step):
            node = unvisited[index]
            if node != last:
                unvisited[n_retained] = node
                n_retained += 1
                distances[0, node] = min(distances[0, node], distances[last, node])
                if distances[0, node] < min_distance:
                    nearest, min_distance = node, distances[0, node]
        node_pairs[step, 0], node_pairs[step, 1], heights[step] = last, nearest, min_distance
        last = nearest
