"""Stacked filters, against NetworkX and worked examples."""

import networkx as nx
import numpy as np
import pytest

import kinfold

MAIL = """source,target,weight,year,kind
a,b,1,2020,work
a,b,2,2021,home
b,c,4,2021,work
c,d,1,2022,home
a,c,1,2022,work
"""


@pytest.fixture(scope="module")
def mail():
    return kinfold.read_dataset(kinfold.Upload.from_text(MAIL))


def get_weights(dataset):
    return {u + v: weight for u, v, weight in dataset.network.to_networkx().edges(data="weight")}


@pytest.mark.parametrize("seed", range(4))
def test_stacked_filters_match_networkx(seed):
    graph = nx.relabel_nodes(nx.gnm_random_graph(40, 110, seed), str)
    for index, (*_, attributes) in enumerate(graph.edges(data=True)):
        attributes["weight"] = index % 5 + 1
    expected = nx.Graph(edge for edge in graph.edges(data=True) if edge[2]["weight"] >= 2)
    expected.remove_nodes_from(["3", *(node for node, degree in graph.degree if degree > 9)])
    expected = nx.k_core(expected, 2)
    expected = expected.subgraph(max(nx.connected_components(expected), key=len))
    center = min(expected)
    expected = nx.ego_graph(expected, center, 2)
    filters = [
        {"type": "edge", "column": "weight", "min": 2},
        {"type": "delete", "nodes": [3]},
        {"type": "node", "column": "degree", "min": 10, "invert": True},
        {"type": "k_core", "k": 2},
        {"type": "component"},
        {"type": "ego", "nodes": [center], "radius": 2},
    ]
    assert nx.utils.graphs_equal(
        kinfold.apply_filters(graph, filters).network.to_networkx(), expected
    )
    masks = kinfold.compute_filter_masks(graph, filters)
    assert {str(node) for node in masks.nodes.nonzero()[0]} == set(expected)
    assert (
        masks.counts[-1]
        == (len(expected), expected.size())
        == (masks.nodes.sum(), masks.edges.sum())
    )


def test_time_filter_sums_the_weights_in_range(mail):
    filters = [{"type": "time", "start": 2021, "end": 2021}]
    result = kinfold.apply_filters(mail, filters)
    assert get_weights(result) == {"ab": 2, "bc": 4}
    assert (result.network.nodes, result.temporal.times.tolist()) == (("a", "b", "c"), [2021, 2021])
    assert result.temporal.network is result.network
    filters.append({"type": "edge", "column": "weight", "min": 3})
    assert get_weights(kinfold.apply_filters(mail, filters)) == {"bc": 4}
    assert kinfold.compute_filter_masks(mail, filters).counts == [(3, 2), (3, 1)]


def test_value_filter_matches_any_item_of_a_list(mail):
    result = kinfold.apply_filters(mail, [{"type": "edge", "column": "kind", "values": ["home"]}])
    assert get_weights(result) == {"ab": 3, "cd": 1}


def test_merge_sums_parallel_edges_and_redirects_other_filters(mail):
    merge = {"type": "merge", "nodes": ["b", "a"]}
    result = kinfold.apply_filters(mail, [merge])
    assert get_weights(result) == {"bc": 5, "cd": 1}
    assert sorted(result.temporal.times) == [2021, 2022, 2022]
    filters = [{"type": "ego", "nodes": ["a"]}, merge]
    assert kinfold.apply_filters(mail, filters).network.nodes == ("b", "c")
    filters = [merge, {"type": "node", "column": "community", "values": [2]}]
    partition = kinfold.Partition.from_labels([0, 0, 1, 1])
    assert kinfold.apply_filters(mail, filters, partition).network.nodes == ("c", "d")


def test_backbone_keeps_edges_that_dominate_an_endpoint():
    network = kinfold.Network.from_edges(list("abcd"), [0, 0, 0], [1, 2, 3], [8, 1, 1])
    assert kinfold.compute_edge_table(network)["disparity"].tolist() == pytest.approx(
        [0.04, 0.81, 0.81]
    )
    assert kinfold.compute_filter_masks(network, [{"type": "backbone"}]).edges.tolist() == [
        True,
        False,
        False,
    ]


@pytest.mark.parametrize(("direction", "expected"), [("out", "23"), ("in", "12"), ("both", "123")])
def test_ego_filter_follows_direction(direction, expected):
    filters = [{"type": "ego", "nodes": [2], "direction": direction}]
    assert kinfold.apply_filters(nx.path_graph(5, nx.DiGraph), filters).network.nodes == tuple(
        expected
    )


def test_filters_accept_an_empty_selection(mail):
    filters = [
        {"type": "k_core", "k": 9},
        {"type": "backbone"},
        {"type": "component"},
        {"type": "ego", "nodes": ["a"]},
    ]
    assert kinfold.compute_filter_masks(mail, filters).counts == [(0, 0)] * 4


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ({"type": "k_core", "k": 9}, "leaves no node"),
        ({"type": "k_core"}, "k: Field required"),
        ("k_core", "Invalid filter 1"),
        ({"type": "node", "column": "age"}, "Unknown column 'age'"),
        ({"type": "edge", "column": "kind", "min": 1}, "require numbers"),
        ({"type": "edge", "column": "weight", "min": 2, "max": 1}, "exceeds"),
        ({"type": "delete", "nodes": ["A"]}, "Similar nodes: 'a'"),
        ({"type": "time", "start": 2022, "end": 2020}, "is after"),
    ],
)
def test_invalid_filter_raises_input_error(mail, value, message):
    with pytest.raises(kinfold.InputError, match=message):
        kinfold.apply_filters(mail, [value])


def test_filters_accept_numpy_values():
    filters = [{"type": "delete", "nodes": [np.int64(0)]}, {"type": "ego", "nodes": np.array([1])}]
    assert kinfold.apply_filters(nx.path_graph(4), filters).network.nodes == ("1", "2")
