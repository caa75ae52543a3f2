"""Greedy modularity merging. igraph 1.0's implementation sometimes misses the best pair."""

import heapq

import numpy as np

from kinfold.algorithms.rounding import normalize_weights
from kinfold.model import FloatArray, IntArray, Network
from kinfold.runtime.compilation import kernel
from kinfold.runtime.threads import run_interruptibly


def compute_greedy_merges(network: Network) -> IntArray:
    """Return the adjacent cluster pair with the maximum gain per step, in SciPy's numbering."""
    if len(network.ties.indices) == 0:
        return np.empty((0, 2), np.int64)
    adjacency, loop_nodes = network.ties, np.flatnonzero(network.loop_weights)
    weights, loop_weights = np.split(
        normalize_weights(np.append(adjacency.weights, network.loop_weights[loop_nodes])),
        [len(adjacency.weights)],
    )
    strengths = adjacency._replace(weights=weights).compute_strengths()
    strengths[loop_nodes] += 2 * loop_weights
    arguments = (adjacency.indptr, adjacency.indices, weights, strengths, strengths.sum())
    return run_interruptibly(lambda: _merge_clusters(*arguments), "Merging communities")


@kernel
def _merge_clusters(
    indptr: IntArray,
    indices: IntArray,
    weights: FloatArray,
    strengths: FloatArray,
    total_strength: float,
) -> IntArray:
    """Merge clusters with a lazily updated heap that holds each cluster's best merge.

    A cluster stores the neighbors it had at creation. A pair's gain is constant until either
    cluster is merged, and the new cluster then stores the pair. A stale heap entry can therefore
    only overestimate the gain, and is recomputed when popped.
    """
    n_nodes = len(strengths)
    neighbor_lists = [indices[indptr[node] : indptr[node + 1]] for node in range(n_nodes)]
    weight_lists = [weights[indptr[node] : indptr[node + 1]] for node in range(n_nodes)]
    cluster_strengths, parents = (
        np.concatenate((strengths, np.zeros(n_nodes))),
        np.arange(2 * n_nodes),
    )
    weight_by_root, neighbor_roots = np.zeros(2 * n_nodes), np.empty(n_nodes, np.int32)
    merges = np.empty((n_nodes, 2), np.int64)
    merge_heap = [(-np.inf, node, node) for node in range(n_nodes)]  # loss, cluster, partner
    while merge_heap:
        _, cluster, other_cluster = heapq.heappop(merge_heap)
        if parents[cluster] != cluster:
            continue
        if other_cluster != cluster and parents[other_cluster] == other_cluster:
            new_cluster, n_neighbors = len(neighbor_lists), 0
            merges[new_cluster - n_nodes, 0], merges[new_cluster - n_nodes, 1] = (
                cluster,
                other_cluster,
            )
            parents[cluster] = parents[other_cluster] = new_cluster
            cluster_strengths[new_cluster] = (
                cluster_strengths[cluster] + cluster_strengths[other_cluster]
            )
            for child in (cluster, other_cluster):
                neighbors, neighbor_weights = neighbor_lists[child], weight_lists[child]
                for index in range(len(neighbors)):
                    root = np.int64(neighbors[index])
                    while parents[root] != root:
                        parents[root] = parents[parents[root]]
                        root = parents[root]
                    if root != new_cluster:
                        if weight_by_root[root] == 0:
                            neighbor_roots[n_neighbors] = root
                            n_neighbors += 1
                        weight_by_root[root] += neighbor_weights[index]
                neighbor_lists[child], weight_lists[child] = indices[:0], weights[:0]
            neighbor_weights = np.empty(n_neighbors)
            for index in range(n_neighbors):
                neighbor_weights[index], weight_by_root[neighbor_roots[index]] = (
                    weight_by_root[neighbor_roots[index]],
                    0.0,
                )
            neighbor_lists.append(neighbor_roots[:n_neighbors].copy())
            weight_lists.append(neighbor_weights)
            cluster = new_cluster
        neighbors, neighbor_weights, min_loss, partner = (
            neighbor_lists[cluster],
            weight_lists[cluster],
            np.inf,
            cluster,
        )
        for index in range(len(neighbors)):
            other_cluster = int(np.int64(neighbors[index]))
            loss = (
                cluster_strengths[cluster] * cluster_strengths[other_cluster]
                - total_strength * neighbor_weights[index]
            )
            if (loss < min_loss or (loss == min_loss and other_cluster < partner)) and parents[
                other_cluster
            ] == other_cluster:
                min_loss, partner = loss, other_cluster
        if partner != cluster:
            heapq.heappush(merge_heap, (min_loss, cluster, partner))
    return merges[: len(neighbor_lists) - n_nodes]
