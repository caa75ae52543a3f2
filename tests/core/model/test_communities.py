import networkx as nx
import pytest

import kinfold

GRAPH = nx.karate_club_graph()
PUBLIC_CALLS = {
    "agreement": lambda communities: kinfold.agreement(
        kinfold.detect(GRAPH, "greedy"), communities
    ),
    "attribute": lambda communities: kinfold.agreement_with_attribute(GRAPH, communities, "club"),
    "table": lambda communities: kinfold.community_table(GRAPH, communities).to_dict(),
    "layout": lambda communities: kinfold.grouped_layout(GRAPH, communities).tolist(),
    "consensus": lambda communities: kinfold.consensus(
        [kinfold.detect(GRAPH), communities]
    ).labels.tolist(),
}


@pytest.mark.parametrize("call_function", PUBLIC_CALLS.values(), ids=PUBLIC_CALLS)
def test_public_functions_accept_detection_and_reject_invalid_communities(call_function):
    detection = kinfold.detect(GRAPH)
    assert call_function(detection) == call_function(detection.grouping)
    with pytest.raises(kinfold.InputError, match="same nodes"):
        call_function(kinfold.detect(nx.path_graph(5)))
    assert call_function(detection.communities) == call_function(detection)
    with pytest.raises(kinfold.InputError, match="got str"):
        call_function("club")


def test_public_functions_read_communities_from_detection():
    graph = nx.barbell_graph(4, 0)
    nx.set_node_attributes(graph, {node: "ab"[node // 4] for node in graph}, "clique")
    detection = kinfold.detect(graph)
    expected_labels = [0, 0, 0, 0, 1, 1, 1, 1]
    assert kinfold.agreement(detection, kinfold.Partition.from_labels(expected_labels))["ARI"] == 1
    assert kinfold.agreement_with_attribute(graph, detection, "clique")["ARI"] == 1
    table = kinfold.community_table(graph, detection)
    assert table["conductance"].tolist() == pytest.approx([1 / 13, 1 / 13])
    assert kinfold.consensus([detection, detection]).labels.tolist() == expected_labels


@pytest.mark.parametrize("labels", [[7, 2, 2], ["x", "y", "y"], [0.2, 0.7, 0.7], [10**12, -1, -1]])
def test_from_labels_renumbers_labels_of_any_type(labels):
    assert kinfold.Partition.from_labels(labels).labels.tolist() == [1, 0, 0]
