import random

import networkx as nx
import numpy as np
import pytest
from hypothesis import given

from kinfold import InputError, Network
from kinfold.model.ordering import argsort_natural
from support.graphs import build_network, generate_networks, load_karate


@pytest.mark.parametrize(
    "expected_ids",
    [["007", "07", "7", "10", "100"], ["1", "a", "B", "n2", "N10", "n10x3", "n10x20", "北京"]],
)
def test_argsort_natural_orders_digits_numerically(expected_ids):
    reversed_ids = expected_ids[::-1]
    assert [reversed_ids[index] for index in argsort_natural(reversed_ids)] == expected_ids


@given(generate_networks())
def test_networkx_round_trip_preserves_network(network):
    graph = network.to_networkx()
    assert (len(graph), graph.number_of_edges()) == (network.n_nodes, network.n_edges)
    assert graph.size("weight") == pytest.approx(network.total_weight)
    assert Network.from_networkx(graph).digest == network.digest


def test_from_networkx_keeps_attributes_aligned_with_sorted_nodes():
    graph = nx.Graph([("b", "a"), ("a", "c")])
    graph.nodes["b"]["team"] = "red"
    network = Network.from_networkx(graph)
    assert dict(network.to_networkx().nodes(data=True)) == {"a": {}, "b": {"team": "red"}, "c": {}}


def test_network_sums_repeated_edges_and_drops_zero_weights():
    network = build_network([("a", "b", 2), ("b", "a", 3), ("b", "c", 0), ("c", "c", 4)])
    assert list(network.to_networkx().edges(data="weight")) == [("a", "b", 5), ("c", "c", 4)]


def test_weight_sums_are_independent_of_row_order():
    rng = random.Random(0)
    rows = [(rng.randrange(3), rng.randrange(3), rng.random()) for _ in range(200)]
    assert len({build_network(rng.sample(rows, len(rows))).digest for _ in range(10)}) == 1
    expected = sum(weight for source, target, weight in rows if {source, target} == {0, 1})
    assert build_network(rows).arcs.matrix()[0, 1] == pytest.approx(expected)


def test_undirected_adjacency_sums_opposite_arcs_and_drops_self_loops():
    network = build_network([(0, 1, 2), (1, 0, 3), (1, 2, 1), (2, 2, 9)], directed=True)
    assert network.ties.matrix().toarray().tolist() == [[0, 5, 0], [5, 0, 1], [0, 1, 0]]
    assert network.ties.degrees().tolist() == [1, 2, 1]


def test_subnetwork_matches_networkx():
    network = load_karate()
    subnetwork = network.extract_subnetwork(np.array([33, 0, 8, 2]))
    expected = network.to_networkx().subgraph(["0", "2", "8", "33"])
    assert nx.utils.graphs_equal(subnetwork.to_networkx(), nx.Graph(expected))


@pytest.mark.parametrize("weight", [-1, float("nan"), float("inf"), "heavy"])
def test_network_rejects_invalid_weights(weight):
    with pytest.raises(InputError, match="weight"):
        build_network([("a", "b", weight)])


def test_from_networkx_rejects_ids_with_equal_strings():
    with pytest.raises(InputError, match="same string"):
        Network.from_networkx(nx.Graph([(1, "1")]))


def test_signed_network_nets_repeated_pairs_and_keeps_signs():
    edges = [2, 2, 1, 0, 0], [1, 1, 0, 2, 2], [3, -1, -4, 5, -5]
    network = Network.from_edges(["c", "b", "a"], *edges, signed=True, modes=[True, False, True])
    assert list(network.to_networkx().edges(data="weight")) == [("a", "b", 2), ("b", "c", -4)]
    assert (network.n_edges, network.positive_part.n_edges) == (2, 1)
    subnetwork = network.extract_subnetwork([0, 1])
    assert (subnetwork.negative_arcs, subnetwork.modes.tolist()) == (None, [True, False])
