import networkx as nx
import numpy as np
import pytest
from hypothesis import given

from kinfold.layouts.attraction import BASE_ATTRACTION, compute_springs
from support.graphs import build_network, generate_networks


@given(generate_networks(weighted=False, directed=False, loops=False, min_edges=1))
def test_springs_match_networkx_common_neighbor_counts(network):
    graph, springs = nx.Graph(network.ties.matrix()), compute_springs(network.ties)
    expected = [
        BASE_ATTRACTION
        + (len(nx.common_neighbors(graph, u, v)) + 1) / (len(graph[u]) * len(graph[v])) ** 0.5
        for u, v in zip(springs.compute_row_indices(), springs.indices, strict=True)
    ]
    assert springs.weights == pytest.approx(expected)


def test_springs_use_square_root_of_weight_and_clip_outliers():
    weights = [1e-50, 1, 1, 1, 1, 4, 1e50]
    springs = compute_springs(
        build_network([(0, leaf, weight) for leaf, weight in enumerate(weights, 1)]).ties
    )
    assert springs.weights[:7] / springs.weights[1] == pytest.approx([0.1, 1, 1, 1, 1, 2, 10])
    assert np.array_equal(springs.weights[:7], springs.weights[7:])
