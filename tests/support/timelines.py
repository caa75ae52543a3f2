"""Builders of temporal networks shared by the tests."""

from itertools import combinations

import numpy as np
import pandas as pd

from kinfold import Network
from kinfold.model import Edges, TemporalNetwork


def build_timeline(rows, directed=False, labels=()):
    """Build from (source, target, time[, weight]) tuples; a time is a number or an ISO date."""
    sources, targets, times, weights = zip(*((*row, 1.0)[:4] for row in rows), strict=True)
    endpoints = [[str(node) for node in column] for column in (sources, targets)]
    ids = pd.Index(sorted({*endpoints[0], *endpoints[1]}))
    network = Network.from_edges(
        list(ids), *map(ids.get_indexer, endpoints), weights, directed=directed
    )
    interactions = Edges(
        *map(pd.Index(network.nodes).get_indexer, endpoints), np.array(weights, float)
    )
    if isinstance(times[0], str):
        return TemporalNetwork(
            network, interactions, np.array(times, "datetime64[s]").astype(float), "date"
        )
    clock = "label" if labels else "number"
    return TemporalNetwork(network, interactions, np.array(times, float), clock, tuple(labels))


def build_clique_timeline(*snapshots):
    """Build a timeline in which snapshot i, at time i + 1, is a list of cliques."""
    return build_timeline(
        (source, target, time)
        for time, cliques in enumerate(snapshots, 1)
        for clique in cliques
        for source, target in combinations(clique, 2)
    )


def generate_random_timeline(seed, directed=False, n_nodes=24, n_snapshots=5):
    """Generate slowly changing weighted edges, with self-loops and overlapping communities."""
    rng = np.random.default_rng(seed)
    pairs, rows = rng.integers(n_nodes, size=(3 * n_nodes, 2)), []
    for time in range(n_snapshots):
        is_rewired = rng.random(len(pairs)) < 0.2
        pairs[is_rewired] = rng.integers(n_nodes, size=(is_rewired.sum(), 2))
        rows += [
            (source, target, time, rng.choice([0.1, 0.7, 3])) for source, target in pairs.tolist()
        ]
    return build_timeline(rows, directed)
