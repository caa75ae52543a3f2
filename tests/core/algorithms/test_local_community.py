import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings

from kinfold import InputError, Network
from kinfold.algorithms.local import pagerank
from kinfold.algorithms.local.community import find_local_community
from kinfold.measures.modularity import compute_modularity
from support.graphs import build_network, generate_networks

METHODS = ["pagerank", "lfm"]


def grow_natural_community(graph, seeds, alpha):
    """LFM from its definition."""

    def compute_fitness(nodes):
        return 2 * graph.subgraph(nodes).size("weight") / nx.volume(graph, nodes, "weight") ** alpha

    members = set(seeds)
    while True:
        for candidates in (members - set(seeds), nx.node_boundary(graph, members)):
            best = max(
                (members ^ {node} for node in candidates), key=compute_fitness, default=members
            )
            if compute_fitness(best) > compute_fitness(members) + 1e-12:
                members = best
                break
        else:
            return members


def generate_weighted_graph(seed):
    graph, rng = (
        nx.planted_partition_graph(4, 10, 0.7, 0.06, seed=seed),
        np.random.default_rng(seed),
    )
    nx.set_edge_attributes(graph, {edge: 1 + rng.random() for edge in graph.edges}, "weight")
    return graph


@pytest.mark.parametrize(("seeds", "alpha"), [([3], 1), ([3, 4], 1.3), ([0, 15, 31], 0.9)])
def test_lfm_matches_definition(seeds, alpha):
    graph = generate_weighted_graph(0)
    expected = set(grow_natural_community(graph, seeds, alpha))
    assert find_local_community(graph, seeds, method="lfm", alpha=alpha).communities == [expected]


@pytest.mark.parametrize("seed", range(3))
def test_pagerank_returns_prefix_of_networkx_pagerank_order(seed, monkeypatch):
    monkeypatch.setattr(pagerank, "_MAX_RESWEEPS", 0)
    graph = generate_weighted_graph(seed)
    scores = nx.pagerank(graph, 0.95, {5: 1}, max_iter=1000, tol=1e-10)
    order = sorted(graph, key=lambda node: -scores[node] / graph.degree(node, "weight"))
    (community,) = find_local_community(graph, 5).communities
    assert community == set(order[: len(community)]) >= set(range(10))


def test_pagerank_recovers_planted_community():
    graph = nx.planted_partition_graph(20, 30, 0.4, 0.005, seed=0)
    for start in range(0, 600, 120):
        expected = set(range(start, start + 30))
        assert find_local_community(graph, start).communities == [expected]


def test_pagerank_visits_same_node_count_on_larger_network(monkeypatch):
    order_lengths, compute_added_strengths = [], pagerank.compute_added_strengths

    def record_order(adjacency, order):
        order_lengths.append(len(order))
        return compute_added_strengths(adjacency, order)

    monkeypatch.setattr(pagerank, "compute_added_strengths", record_order)
    for clique_count in (100, 2000):
        detection = find_local_community(nx.ring_of_cliques(clique_count, 5), 252)
        assert detection.communities == [set(range(250, 255))]
    half = len(order_lengths) // 2
    assert order_lengths[:half] == order_lengths[half:] and max(order_lengths) < 250


@pytest.mark.parametrize("method", METHODS)
def test_local_community_of_clique_is_whole_clique(method):
    assert find_local_community(nx.complete_graph(6), 0, method=method).communities == [
        set(range(6))
    ]


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("method", METHODS)
@settings(max_examples=30)
@given(network=generate_networks())
def test_local_community_contains_seeds_and_reports_cover_modularity(method, network):
    detection = find_local_community(network, ["1", "0", "1"], method=method)
    (community,) = detection.communities
    graph = network.to_networkx().to_undirected()
    reachable = nx.node_connected_component(graph, "0") | nx.node_connected_component(graph, "1")
    assert {"0", "1"} <= community <= reachable
    expected = compute_modularity(network, detection.grouping)
    assert detection.modularity == pytest.approx(expected, nan_ok=True)


def test_local_community_reports_ignored_negative_edges():
    network = Network.from_edges(list("abc"), [0, 1], [1, 2], [-1, 1], signed=True)
    detection = find_local_community(network, "a")
    assert detection.communities == [{"a"}]
    assert "No positive edge" in detection.notes[0] and "1 negative edge" in detection.notes[1]


@pytest.mark.parametrize(
    ("nodes", "parameters", "message"),
    [
        ([], {}, "at least one"),
        (["0", "x"], {}, "no node 'x'"),
        ("0", {"method": "leiden"}, "pagerank, lfm"),
        ("0", {"alpha": 2}, "only to method='lfm'"),
    ],
)
def test_local_community_rejects_invalid_arguments(nodes, parameters, message):
    with pytest.raises(InputError, match=message):
        find_local_community(build_network([(0, 1)]), nodes, **parameters)
