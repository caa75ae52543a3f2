import networkx as nx
import numpy as np

from kinfold import Network, progress
from kinfold.layouts.forces import _build_finest_level, _optimize_level


def count_steps(graph):
    """Optimize `graph` as a single level, which reports progress once per step."""
    network, fractions = Network.from_networkx(graph), []
    level = _build_finest_level(network.ties, np.zeros(network.n_nodes, np.int64))
    points = np.random.default_rng(0).normal(size=2 * network.n_nodes).view(np.complex128)
    with progress.use_listener(lambda fraction, _: fractions.append(fraction)):
        _optimize_level(level, points, 1.0, (0, 1))
    return len(fractions)


def test_dense_level_gets_fewer_steps_than_sparse_level_with_equal_node_count():
    assert 0 < count_steps(nx.complete_graph(250)) < count_steps(nx.cycle_graph(250))
