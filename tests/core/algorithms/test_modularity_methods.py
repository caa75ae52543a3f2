"""CRJ-LPA+, Leiden and Louvain."""

import networkx as nx
import numpy as np
import pytest
from hypothesis import given

from kinfold import Network, detect, read_network
from support.graphs import build_network, generate_networks, load_karate

METHODS = ["crj-lpa-plus", "leiden", "louvain"]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("sample", "best_known"),
    [
        ("karate", 0.419790),
        ("dolphins", 0.528519),
        ("polbooks", 0.527237),
        ("football", 0.604570),
        ("les-miserables", 0.566688),
        ("celegans", 0.508343),
    ],
)
def test_modularity_is_close_to_best_known(method, sample, best_known):
    # Leiden and Louvain are randomized, so their bounds are lower.
    min_fraction = {"crj-lpa-plus": 0.99, "leiden": 0.98, "louvain": 0.92}[method]
    assert (
        min_fraction * best_known
        < detect(read_network(sample), method).modularity
        < best_known + 1e-6
    )


@pytest.mark.parametrize("method", METHODS)
def test_higher_resolution_gives_more_communities(method):
    community_counts = [
        len(detect(load_karate(), method, resolution=resolution).communities)
        for resolution in (0.01, 1, 3, 100)
    ]
    assert (
        community_counts[0]
        == 1
        < community_counts[1]
        < community_counts[2]
        < community_counts[3]
        == 34
    )


@pytest.mark.parametrize("method", ["crj-lpa-plus", "leiden"])
def test_directed_method_maximizes_directed_modularity(method):
    assert detect(read_network("polblogs"), method).modularity > 0.43
    network = build_network([(0, 1), (1, 2), (2, 0), (3, 0), (3, 1), (4, 3), (4, 2), (5, 4)], True)
    partitions = (
        [set(community) for community in communities]
        for communities in iter_partitions(list(network.nodes))
    )
    max_modularity = max(
        nx.community.modularity(network.to_networkx(), communities) for communities in partitions
    )
    assert detect(network, method).modularity == pytest.approx(max_modularity)


def iter_partitions(nodes):
    if not nodes:
        yield []
        return
    for partial_partition in iter_partitions(nodes[1:]):
        yield [nodes[:1], *partial_partition]
        for index, community in enumerate(partial_partition):
            yield [
                [nodes[0], *community],
                *partial_partition[:index],
                *partial_partition[index + 1 :],
            ]


@pytest.mark.parametrize(
    "graph",
    [
        nx.barabasi_albert_graph(3000, 1, seed=1),
        nx.dual_barabasi_albert_graph(3000, 1, 3, 0.7, seed=2),
        nx.random_internet_as_graph(1000, seed=3),
    ],
    ids=["tree", "hubs and leaves", "internet"],
)
def test_crj_lpa_plus_is_within_2_percent_of_leiden_on_scale_free_graphs(graph):
    network = Network.from_networkx(graph)
    leiden_modularity = np.mean(
        [detect(network, "leiden", seed=seed).modularity for seed in range(3)]
    )
    assert detect(network, "crj-lpa-plus").modularity > 0.98 * leiden_modularity


@given(generate_networks(max_nodes=30, min_edges=1))
def test_crj_lpa_plus_returns_connected_communities_without_merge_gain(network):
    detection, graph = detect(network, "crj-lpa-plus"), network.to_networkx()
    communities = detection.communities
    assert all(
        nx.is_connected(graph.subgraph(community).to_undirected()) for community in communities
    )
    assert detection.modularity >= detect(network, "crj-lpa-plus", rounds=1).modularity - 1e-9
    for index in range(1, len(communities)):
        merged_communities = [
            communities[0] | communities[index],
            *communities[1:index],
            *communities[index + 1 :],
        ]
        assert nx.community.modularity(graph, merged_communities) <= detection.modularity + 1e-9
