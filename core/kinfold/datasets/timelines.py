"""Synthetic temporal networks with planted communities."""

import numpy as np

from kinfold.model import Edges, IntArray, Network, TemporalNetwork


def plant_merge_and_split(merge_at: int = 7, split_at: int = 13) -> IntArray:
    """Return 20 snapshots × 300 labels: of 10 communities, 0 and 1 merge, and 2 splits in half."""
    memberships = np.tile(np.arange(300) // 30, (20, 1))
    memberships[merge_at:, 30:60] = 0
    memberships[split_at:, 75:90] = 10
    return memberships


def generate_timeline(
    memberships: IntArray, internal_degree: float, external_degree: float, seed: int = 0
) -> TemporalNetwork:
    """Draw each snapshot independently from a row of `memberships`; -1 marks an absent node."""
    rng, n_nodes = np.random.default_rng(seed), memberships.shape[1]
    sources, targets = np.triu_indices(n_nodes, 1)
    selections = []
    for labels in memberships:
        sizes = np.bincount(labels + 1)[labels[sources] + 1]
        probabilities = np.where(
            labels[sources] == labels[targets],
            internal_degree / np.maximum(sizes - 1, 1),
            external_degree / np.maximum(np.count_nonzero(labels >= 0) - sizes, 1),
        )
        probabilities[(labels[sources] < 0) | (labels[targets] < 0)] = 0
        selections.append(np.flatnonzero(rng.random(len(sources)) < probabilities))
    pairs = np.concatenate(selections)
    edges = Edges(sources[pairs], targets[pairs], np.ones(len(pairs)))
    times = np.repeat(np.arange(len(memberships), dtype=np.float64), [*map(len, selections)])
    network = Network.from_edges([str(node) for node in range(n_nodes)], *edges)
    return TemporalNetwork(network, edges, times, "number")
