"""Node search and shortest paths."""

import networkx as nx
import pandas as pd
import pytest

import kinfold


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("JOSE", ["José", "Josephine", "San José"]),
        ("jose san", ["San José"]),
        ("lodz", ["Łódź"]),
        ("tp53", ["Łódź", "José"]),
        ("strasse", ["宝玉"]),
        ("玉", ["宝玉"]),
        ("15", ["Josephine"]),
        (".*", []),
        (" ", []),
    ],
)
def test_search_ranks_folded_ids_and_attributes(query, expected):
    attributes = pd.DataFrame(
        {"symbol": ["TP53BP1", None, None, "P | TP53", "Straße"], "code": [7157, 15, 1, 2, 3]}
    )
    nodes = ["José", "Josephine", "San José", "Łódź", "宝玉"]
    network = kinfold.Network.from_edges(nodes, [1], [2], attributes=attributes)
    matches = kinfold.search_nodes(network, query)
    assert matches["node"].tolist() == [network.nodes[index] for index in matches.index] == expected


@pytest.mark.parametrize("weighted", [False, True])
def test_shortest_path_matches_networkx(weighted):
    graph = nx.gnm_random_graph(20, 40, seed=1, directed=True)
    for source, target, attributes in graph.edges(data=True):
        attributes["weight"] = 1 + source * target % 7
        attributes["length"] = 1 / attributes["weight"] if weighted else 1
    network = kinfold.Network.from_networkx(graph)
    distances = nx.single_source_dijkstra_path_length(graph, 0, weight="length")
    for target in graph:
        path = kinfold.find_shortest_path(network, 0, target, weighted_paths=weighted)
        length = nx.path_weight(graph, list(map(int, path)), "length") if path else None
        assert length == pytest.approx(distances.get(target))
