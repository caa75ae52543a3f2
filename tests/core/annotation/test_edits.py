"""Replay of community edits."""

import json
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

import kinfold

GRAPH = nx.ring_of_cliques(4, 5)


@pytest.fixture(scope="module")
def detection():
    return kinfold.detect(GRAPH, "greedy")


def replace_labels(detection, labels):
    return replace(detection, grouping=kinfold.Partition.from_labels(labels))


def test_edits_change_members_and_modularity_and_replay_from_json(detection):
    edits = [
        {"action": "rename", "community": 4, "name": "Last"},
        {"action": "merge", "communities": [3, 4]},
        {"action": "move", "nodes": [0], "community": 1},
        {"action": "split", "community": 2, "nodes": ["5", "6"]},
        {"action": "recolor", "community": 1, "color": "#112233"},
        {"action": "annotate", "community": 4, "text": "A pair"},
    ]
    result = kinfold.edit_communities(detection, edits)
    expected = [{0, *range(10, 20)}, {1, 2, 3, 4}, {7, 8, 9}, {5, 6}]
    replayed = kinfold.edit_communities(detection, json.loads(json.dumps(result.edits)))
    for actual in (result, replayed):
        assert [set(map(int, nodes)) for nodes in actual.communities] == expected
        assert actual.modularity == pytest.approx(nx.community.modularity(GRAPH, expected))
        assert (actual.names[0], actual.colors[0]) == ("Last", "#112233")
        assert actual.annotations == (None, None, None, "A pair")
        assert actual.edited and actual.hierarchy is None
    assert not kinfold.edit_communities(detection, result.edits[:1]).edited


def test_automatic_split_reverses_a_merge(detection):
    merged = kinfold.edit_communities(detection, [{"action": "merge", "communities": [1, 3]}])
    result = kinfold.edit_communities(merged, [{"action": "split", "community": 1}])
    assert (result.communities, result.edited, len(result.edits)) == (
        detection.communities,
        False,
        2,
    )


def test_names_follow_by_overlap_and_merges_do_not(detection):
    edits = [
        {"action": "rename", "community": 4, "name": "Last"},
        {"action": "rename", "community": 1, "name": "First"},
        {"action": "merge", "communities": [2, 3]},
    ]
    other = replace_labels(detection, [0, 1, 2, 3, 4] + [5] * 4 + [6] * 4 + [7] * 7)
    result = kinfold.edit_communities(other, kinfold.edit_communities(detection, edits).edits)
    assert (result.names[0], result.skipped, result.edited) == ("Last", (1, 2), False)
    assert "First" not in result.names


def test_reference_to_a_large_community_is_small_and_follows_it():
    labels = np.repeat([0, 1], [600, 400])
    large = replace_labels(kinfold.detect(nx.path_graph(1000), "louvain"), labels)
    edits = kinfold.edit_communities(
        large, [{"action": "rename", "community": 2, "name": "B"}]
    ).edits
    assert len(json.dumps(edits)) < 400
    shifted = replace_labels(large, np.repeat([0, 1], [450, 550]))
    assert kinfold.edit_communities(shifted, edits).names[0] == "B"


def test_edits_keep_a_cover_overlapping(detection):
    cover = kinfold.Cover.from_members([range(6), range(5, 10), range(9, 12)], 20)
    edits = [
        {"action": "merge", "communities": [1, 3]},
        {"action": "move", "nodes": [19], "community": None},
    ]
    result = kinfold.edit_communities(replace(detection, grouping=cover), edits)
    assert result.grouping.sizes.tolist() == [9, 5, 1]


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ({"action": "paint"}, "Invalid edit 1"),
        ({"action": "recolor", "community": 1, "color": "red"}, "color"),
        ({"action": "rename", "community": 5, "name": "x"}, "between 1 and 4"),
        ({"action": "merge", "communities": [1, 1]}, "two different"),
        ({"action": "move", "nodes": ["zoe"], "community": 1}, "no node 'zoe'"),
        ({"action": "split", "community": 1, "nodes": ["19"]}, "members"),
        ({"action": "split", "community": 1}, "no partition"),
    ],
)
def test_invalid_edit_raises_input_error(detection, edit, message):
    with pytest.raises(kinfold.InputError, match=message):
        kinfold.edit_communities(detection, [edit])


def test_names_follow_a_lineage_through_time():
    rows = [f"{u},{v},{year}" for year in (2020, 2021) for u, v in GRAPH.edges]
    temporal = kinfold.read_temporal(kinfold.Upload.from_text("\n".join(["from,to,year", *rows])))
    rename = {"action": "rename", "community": 3, "name": "Third"}
    edits = kinfold.edit_communities(kinfold.detect(temporal.network, "greedy"), [rename]).edits
    evolution = kinfold.name_lineages(kinfold.evolve(temporal, "leiden"), edits)
    names = evolution.lineage_names[evolution.lineage[evolution.communities.entry_to_community]]
    assert evolution.communities.members[names == "Third"].tolist() == [*range(10, 15)] * 2


def test_single_community_is_named_all_nodes(detection):
    assert kinfold.edit_communities(replace_labels(detection, [0] * 20)).names == ("All nodes",)
