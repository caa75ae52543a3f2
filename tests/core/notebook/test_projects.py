import networkx as nx
import pytest

import kinfold
from kinfold.notebook import server
from kinfold.workspace.store import ProjectStore

GRAPH = nx.relabel_nodes(nx.barbell_graph(4, 0), lambda node: (node // 4, node))
EDITS = [
    {"action": "rename", "community": 1, "name": "Left"},
    {"action": "move", "nodes": [(1, 4)], "community": 1},
]


@pytest.fixture(autouse=True)
def replace_server(monkeypatch, tmp_path):
    """tests/browser/test_notebook.py starts the real server."""
    monkeypatch.setenv("KINFOLD_DATA_DIR", str(tmp_path))
    monkeypatch.setattr(server, "start_server", lambda: "")


def test_project_round_trip_keeps_nodes_names_and_edits():
    detection = kinfold.edit_communities(kinfold.detect(GRAPH, "greedy"), EDITS)
    link = kinfold.open_dashboard(detection, name="Barbell", browser=False)
    for query in (link, "Barbell", link.id[:6], None):
        loaded = kinfold.load_project(query).detection
        assert loaded.communities == [set(list(GRAPH)[:5]), set(list(GRAPH)[5:])]
        assert (loaded.names[0], loaded.edited) == ("Left", True)
    with pytest.raises(kinfold.InputError, match="Did you mean 'Barbell'"):
        kinfold.load_project("barbel")


def test_load_project_restores_objects_from_nodes():
    graph = nx.relabel_nodes(GRAPH, frozenset)
    kinfold.open_dashboard(graph, browser=False)
    assert nx.utils.edges_equal(
        kinfold.load_project(nodes=graph).network.to_networkx().edges, graph.edges
    )
    assert kinfold.load_project().network.node_objects is None


def test_foreign_communities_become_attribute():
    kinfold.open_dashboard(GRAPH, {node: node[0] for node in GRAPH}, browser=False)
    study = kinfold.load_project().study
    assert study.data.network.attributes[study.style["color_by"]].tolist() == list("11112222")


def test_evolution_round_trip_keeps_settings_and_names():
    evolution = kinfold.evolve([GRAPH] * 3, "cpm", span=2, alpha=0.7).rename_lineages({0: "Left"})
    loaded = kinfold.load_project(kinfold.open_dashboard(evolution, browser=False)).evolution
    assert (loaded.settings["span"], loaded.history.alpha) == (2, 0.7)
    assert (loaded.events, loaded.lineage_names[0]) == (evolution.events, "Left")
    assert loaded.snapshots.temporal.network.node_objects == tuple(GRAPH)


def test_first_browser_owns_project_from_python():
    link = kinfold.open_dashboard(GRAPH, browser=False)
    store, ticket = ProjectStore.from_environment(), link.url.rpartition("=")[2]
    project = store.redeem_ticket(ticket, "first")
    assert (project.id, project.owner) == (link.id, "first")
    assert store.redeem_ticket(ticket, "second") is None
    assert store.redeem_ticket(store.create_ticket(project), "second").owner == "first"
