from types import SimpleNamespace

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import kinfold
from kinfold import InputError

# The graph's node order differs from the sorted one, which exposes misaligned labels.
NODES = [5, 30, 2, 11, 7, 0, 9]
LABELS = ["x", "x", "x", "x", "y", "y", "y"]
SETS = [set(NODES[:4]), set(NODES[4:])]
GRAPH = nx.complete_graph(NODES[:4])
GRAPH.update(nx.complete_graph(NODES[4:]))
GRAPH.add_edge(11, 7)
nx.set_node_attributes(GRAPH, dict(zip(NODES, LABELS, strict=True)), "team")
NAMED_GRAPH = igraph.Graph(7, vertex_attrs={"name": list(map(str, NODES))})
GROUPINGS = {
    "sets": lambda: SETS,
    "generator": lambda: map(sorted, SETS),
    "dict": lambda: dict(sorted(zip(NODES, LABELS, strict=True))),
    "dict of sets": lambda: dict(enumerate(SETS)),
    "dict of lists": lambda: {node: [x] for node, x in zip(NODES, LABELS, strict=True)},
    "series": lambda: pd.Series(LABELS, NODES).sort_index(),
    "list": lambda: LABELS,
    "array": lambda: np.array([1, 1, 1, 1, 0, 0, 0]),
    "frame": lambda: pd.DataFrame({"node": NODES, "community": LABELS}),
    "igraph": lambda: igraph.VertexClustering(NAMED_GRAPH, [1, 1, 1, 1, 0, 0, 0]),
    "cdlib": lambda: SimpleNamespace(communities=list(map(list, SETS))),
}


@pytest.mark.parametrize("create_grouping", GROUPINGS.values(), ids=GROUPINGS)
def test_functions_accept_groupings_of_other_libraries(create_grouping):
    detection = kinfold.detect(GRAPH, "greedy")
    assert detection.communities == SETS
    assert kinfold.agreement(create_grouping(), detection)["ARI"] == 1
    assert kinfold.agreement_with_attribute(GRAPH, create_grouping(), "team")["ARI"] == 1
    conductance = kinfold.community_table(GRAPH, create_grouping())["conductance"]
    assert conductance.tolist() == pytest.approx([nx.conductance(GRAPH, SETS[0])] * 2)
    assert kinfold.compute_enrichment(GRAPH, create_grouping(), "team")["overlap"].tolist() == [
        4,
        3,
    ]
    coloring = kinfold.plot_network(GRAPH, create_grouping()).scene.coloring
    assert coloring.communities.labels.tolist() == detection.grouping.labels.tolist()


def test_agreement_aligns_groupings_without_network():
    other_labels = [0, 0, 1, 1, 1, 2, 2]
    expected = pytest.approx(adjusted_rand_score(LABELS, other_labels))
    other = dict(zip(NODES, other_labels, strict=True))
    for pair in ((SETS, other), (LABELS, other), (LABELS, other_labels), (pd.Series(other), SETS)):
        assert kinfold.agreement(*pair)["ARI"] == expected
    with pytest.raises(InputError, match="node order"):
        kinfold.agreement(SETS, other_labels)


def test_overlapping_or_partial_grouping_becomes_cover():
    assert kinfold.community_table(GRAPH, [{5, 30, 11}, {11, 7}])["size"].tolist() == [3, 2]
    assert kinfold.community_table(GRAPH, {5: 1, 2: 1, 0: None})["size"].tolist() == [2]


@pytest.mark.parametrize(
    ("grouping", "message"),
    [
        ([{5, 99}], "lacks: '99'"),
        ([0, 1], r"one label per node \(7\), got 2"),
        (np.zeros((7, 2)), "got ndarray"),
        (pd.Series(LABELS), "which differ"),
        (kinfold.Partition.from_labels(LABELS).labels, "which differ"),
    ],
)
def test_invalid_or_ambiguous_grouping_raises_input_error(grouping, message):
    with pytest.raises(InputError, match=message):
        kinfold.community_table(GRAPH, grouping)


def test_detection_of_other_nodes_raises_input_error():
    with pytest.raises(InputError, match="other ids"):
        kinfold.community_table(GRAPH, kinfold.detect(nx.path_graph(7), "greedy"))
