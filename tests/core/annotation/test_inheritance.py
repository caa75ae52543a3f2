import networkx as nx

import kinfold
from kinfold.annotation.inheritance import inherit_edits, restrict_edits


def test_restricted_edits_keep_names_and_omit_removed_nodes():
    network = kinfold.read_network("les-miserables")
    edits = [
        {"action": "rename", "community": 4, "name": "Digne"},
        {"action": "move", "nodes": ["Napoleon"], "community": 1},
    ]
    stored_edits = kinfold.edit_communities(kinfold.detect(network), edits).edits
    assert "Napoleon" in repr(stored_edits[0])
    subnetwork = kinfold.apply_filters(network, [{"type": "delete", "nodes": ["Napoleon"]}]).network

    restricted_edits = restrict_edits(stored_edits, subnetwork)

    assert "Napoleon" not in repr(restricted_edits)
    result = kinfold.edit_communities(kinfold.detect(subnetwork), restricted_edits)
    assert "Myriel" in result.communities[result.names.index("Digne")]


def test_inherited_merge_split_and_move_apply_without_the_deleted_nodes():
    graph = nx.ring_of_cliques(4, 6)
    detection = kinfold.detect(graph, "greedy")
    edits = [
        {"action": "split", "community": 4, "nodes": ["21", "22", "23"]},
        {"action": "merge", "communities": [1, 2]},
        {"action": "move", "nodes": ["14", "15"], "community": 1},
        {"action": "move", "nodes": ["3"], "community": None},
    ]
    stored_edits = kinfold.edit_communities(detection, edits).edits
    step = {"type": "delete", "nodes": ["3", "15", "22"]}
    subnetwork = kinfold.apply_filters(graph, [step]).network

    inherited_edits = inherit_edits(stored_edits, detection, subnetwork)

    assert not any(repr(node) in repr(inherited_edits) for node in step["nodes"])
    result = kinfold.edit_communities(kinfold.detect(subnetwork, "greedy"), inherited_edits)
    assert [sorted(map(int, members)) for members in result.communities] == [
        [0, 1, 2, 4, 5, 6, 7, 8, 9, 10, 11, 14],
        [12, 13, 16, 17],
        [18, 19, 20],
        [21, 23],
    ]
    other_detection = kinfold.detect(subnetwork, "leiden", resolution=0.01)
    assert not kinfold.edit_communities(other_detection, result.edits).edited
