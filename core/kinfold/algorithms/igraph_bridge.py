"""Conversion of a `Network` to igraph, with a seeded random number generator."""

import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from kinfold.algorithms.rounding import normalize_weights
from kinfold.model import Network

if TYPE_CHECKING:
    import igraph

# igraph's random number generator is process-global, so seeded calls are serialized.
_RNG_LOCK = threading.Lock()


@contextmanager
def open_seeded_igraph(
    network: Network, seed: int = 0, *, directed: bool = False
) -> Iterator["igraph.Graph"]:
    """Yield the graph with a "weight" attribute. Unless `directed`, opposite arcs are summed."""
    import igraph

    directed = directed and network.directed
    if directed:
        edges = network.arcs.matrix().tocoo()
    else:
        edges = sparse.triu(
            network.ties.matrix() + sparse.diags_array(network.loop_weights), format="coo"
        )
    graph = igraph.Graph(
        network.n_nodes, zip(edges.row.tolist(), edges.col.tolist(), strict=True), directed
    )
    graph.es["weight"] = edges.data.tolist()
    with _RNG_LOCK:
        igraph.set_random_number_generator(random.Random(seed))
        try:
            yield graph
        finally:
            igraph.set_random_number_generator(random)


def get_normalized_weights(graph: "igraph.Graph") -> list[float] | None:
    """Return weights with mean 1, as igraph's temperatures and tolerances are absolute.

    Returns None if all weights are equal.
    """
    weights = np.array(graph.es["weight"])
    if len(weights) == 0 or weights.min() == weights.max():
        return None
    return normalize_weights(weights).tolist()
