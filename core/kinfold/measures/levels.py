"""Modularity at every level of a hierarchy."""

import numpy as np
import pandas as pd

from kinfold.model import FloatArray, Hierarchy, IntArray, Network
from kinfold.runtime.compilation import kernel


def compute_level_modularity(network: Network, hierarchy: Hierarchy) -> pd.Series:
    """Return modularity by community count, for the valid cuts. O(edges × log nodes) in total."""
    n_nodes = network.n_nodes
    sources = network.arcs.compute_row_indices()
    _, targets, weights = network.arcs
    if not network.directed:
        weights = weights * (1 + (sources == targets))
    gains = np.full(n_nodes, np.nan)
    if len(weights):
        gains = _compute_merge_gains(hierarchy.merges, sources, targets, weights / weights.sum())
    community_counts = pd.RangeIndex(1, n_nodes + 1, name="groups")
    levels = pd.Series(gains.cumsum()[::-1], community_counts, name="modularity")
    return levels.loc[hierarchy.min_communities : hierarchy.max_communities]


def find_best_level(levels: pd.Series) -> int:
    """Return the smallest community count whose modularity is within 1e-12 of the maximum."""
    return int((levels >= levels.max() - 1e-12).idxmax())


def list_selectable_levels(levels: pd.Series) -> list[int]:
    """Return the first 50 levels, the best level, and geometrically spaced levels to the last."""
    first, last = levels.index[0], levels.index[-1]
    spaced_levels = first - 1 + np.geomspace(1, last - first + 1, 150).round().astype(int)
    return sorted({*levels.index[:50].tolist(), *spaced_levels.tolist(), find_best_level(levels)})


@kernel
def _compute_merge_gains(
    merges: IntArray, sources: IntArray, targets: IntArray, normalized_weights: FloatArray
) -> FloatArray:
    """Return the modularity of the singleton partition, followed by the gain of each merge."""
    n_nodes = len(merges) + 1
    gains, out_strengths, in_strengths = np.zeros(n_nodes), np.zeros(n_nodes), np.zeros(n_nodes)
    for arc in range(len(normalized_weights)):
        out_strengths[sources[arc]] += normalized_weights[arc]
        in_strengths[targets[arc]] += normalized_weights[arc]
    for node in range(n_nodes):
        gains[0] -= out_strengths[node] * in_strengths[node]

    # Union by size without path compression, so each node records the step that gave it a parent.
    cluster_roots, sizes = np.arange(2 * n_nodes), np.full(n_nodes, 1)
    parents, union_steps = np.arange(n_nodes), np.full(n_nodes, n_nodes)
    for step in range(1, n_nodes):
        larger_root, smaller_root = (
            cluster_roots[merges[step - 1, 0]],
            cluster_roots[merges[step - 1, 1]],
        )
        if sizes[larger_root] < sizes[smaller_root]:
            larger_root, smaller_root = smaller_root, larger_root
        gains[step] -= (
            out_strengths[larger_root] * in_strengths[smaller_root]
            + out_strengths[smaller_root] * in_strengths[larger_root]
        )
        out_strengths[larger_root] += out_strengths[smaller_root]
        in_strengths[larger_root] += in_strengths[smaller_root]
        sizes[larger_root] += sizes[smaller_root]
        parents[smaller_root], union_steps[smaller_root], cluster_roots[n_nodes + step - 1] = (
            larger_root,
            step,
            larger_root,
        )

    for arc in range(len(normalized_weights)):
        first_node, second_node, merge_step = np.int64(sources[arc]), np.int64(targets[arc]), 0
        while first_node != second_node:
            if union_steps[first_node] > union_steps[second_node]:
                first_node, second_node = second_node, first_node
            first_node, merge_step = parents[first_node], union_steps[first_node]
        gains[merge_step] += normalized_weights[arc]
    return gains
