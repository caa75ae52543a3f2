import pickle

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import kinfold
from kinfold import InputError

KARATE = nx.karate_club_graph()
EDGES = nx.to_pandas_edgelist(KARATE)
INPUTS = {
    "networkx": lambda: KARATE,
    "multigraph": lambda: nx.MultiGraph(KARATE),
    "view": lambda: KARATE.subgraph(range(34)),
    "igraph": lambda: igraph.Graph.from_networkx(KARATE),
    "pandas": lambda: EDGES,
    "renamed": lambda: EDGES.set_axis(["from", "to", "count"], axis=1).iloc[::-1, ::-1],
    "unnamed": lambda: pd.DataFrame(EDGES.to_numpy()),
    "grouped": lambda: EDGES.groupby(["source", "target"]).sum(),
    "categorical": lambda: EDGES.astype({"source": "category", "target": "category"}),
    "both ways": lambda: nx.to_pandas_edgelist(KARATE.to_directed()),
    "polars": lambda: pl.from_pandas(EDGES),
    "lazy": lambda: pl.from_pandas(EDGES).lazy(),
    "arrow": lambda: pa.table(EDGES),
    "sparse": lambda: nx.to_scipy_sparse_array(KARATE),
    "dense": lambda: nx.to_numpy_array(KARATE),
    "labeled matrix": lambda: nx.to_pandas_adjacency(KARATE).iloc[:, ::-1],
    "label column": lambda: nx.to_pandas_adjacency(KARATE).rename(columns=str).reset_index(),
    "edge array": lambda: EDGES.to_numpy(float),
    "triples": lambda: list(KARATE.edges(data="weight")),
    "edge data": lambda: KARATE.edges(data=True),
    "edge view": lambda: KARATE.edges,
    "records": lambda: EDGES.to_dict("records"),
}


def list_edges(data, **options):
    graph = kinfold.read_network(data, **options).to_networkx()
    return {(u, v): weight for u, v, weight in graph.edges(data="weight")}


@pytest.mark.parametrize("create_input", INPUTS.values(), ids=INPUTS)
def test_detect_returns_integer_nodes_for_every_input(create_input):
    detection = kinfold.detect(create_input(), "greedy")
    assert list_edges(create_input()) == nx.get_edge_attributes(KARATE, "weight")
    assert {type(node) for members in detection.communities for node in members} == {int}
    expected = nx.community.modularity(KARATE, detection.communities)
    assert detection.modularity == pytest.approx(expected)


class Person:
    pass


@pytest.mark.parametrize(
    "create_node",
    [
        lambda n: (n % 2, f"n{n}"),
        lambda n: frozenset({str(n), "x"}),
        lambda n: n / 2,
        lambda n: n + 2**70,
        lambda n: f" {n}\xa0",
        lambda _: Person(),
        lambda n: str(n) if n % 2 else n,
    ],
)
def test_results_hold_the_callers_nodes(create_node):
    nodes = [create_node(number) for number in range(8)]
    graph = nx.relabel_nodes(nx.barbell_graph(4, 0), dict(enumerate(nodes)))
    for data in (graph, list(graph.edges)):
        detection = kinfold.detect(data, "greedy")
        assert set(map(frozenset, detection.communities)) == {
            frozenset(nodes[:4]),
            frozenset(nodes[4:]),
        }
    assert set(detection.to_frame()["node"]) == set(nodes)
    assert set(kinfold.compute_node_table(graph, columns=["node"])["node"]) == set(nodes)
    assert kinfold.find_shortest_path(graph, nodes[0], nodes[4]) == [nodes[0], *nodes[3:5]]
    assert kinfold.find_local_community(graph, nodes[0]).communities == [set(nodes[:4])]


def test_tuple_nodes_survive_filters_edits_and_export(tmp_path):
    graph = nx.grid_2d_graph(3, 3)
    merge = {"type": "merge", "nodes": [(0, 0), (0, 1)]}
    assert set(kinfold.apply_filters(graph, [merge]).network.to_networkx()) == {*graph} - {(0, 1)}
    split = {"action": "move", "nodes": [(2, 2), (0, 0)], "community": 1}
    edited = kinfold.edit_communities(kinfold.detect(graph, "greedy"), [split])
    assert any({(2, 2), (0, 0)} <= members for members in edited.communities)
    kinfold.plot_network(edited).save(tmp_path / "grid.gexf")
    assert set(nx.read_gexf(tmp_path / "grid.gexf")) == set(map(str, graph))
    assert pickle.loads(pickle.dumps(edited)).communities == edited.communities


def test_ids_from_files_stay_text():
    assert set().union(*kinfold.detect("karate", "greedy").communities) == set(map(str, KARATE))


@settings(max_examples=20)
@given(st.lists(st.tuples(*[st.integers(0, 4)] * 3), min_size=1, max_size=8))
def test_table_gives_the_network_of_its_csv_file(rows):
    frame = pd.DataFrame(rows, columns=["source", "target", "weight"])
    expected = kinfold.read_network(kinfold.Upload.from_text(frame.to_csv(index=False)))
    assert kinfold.read_network(frame).digest == expected.digest


def test_table_keeps_typed_attributes_and_nodes_without_edges():
    frame = pl.DataFrame(
        {"kind": ["x", "y", "x"], "from": [2**60 + 1, 2, 7], "to": [2, 3, None]},
        schema_overrides={"kind": pl.Categorical},
    )
    graph = kinfold.read_network(frame, directed=True).to_networkx()
    assert set(graph) == {2, 3, 7, 2**60 + 1}
    assert set(graph.edges(data="kind")) == {(2**60 + 1, 2, "x"), (2, 3, "y")}


def test_small_unlabeled_table_lists_edges():
    assert list_edges(pd.DataFrame([(5, 6), (6, 7)])) == {(5, 6): 1, (6, 7): 1}
    assert list_edges(pl.DataFrame({"u": ["a"], "v": ["b"], "tags": [["x"]]})) == {("a", "b"): 1}


def test_two_mode_table_separates_colliding_ids():
    frame = pd.DataFrame({"user_id": [1, 2], "movie_id": [1, 1]})
    assert set(kinfold.read_network(frame).to_networkx()) == {"user 1", "user 2", "movie 1"}
    network = kinfold.read_network(frame.assign(movie_id=9))
    assert (network.node_objects, network.modes.tolist()) == ((1, 2, 9), [False, False, True])


def test_options_apply_to_objects():
    graph = nx.Graph([(1, 2, {"weight": -2, "cost": 5}), (2, 3, {"weight": 1, "cost": 7})])
    assert list_edges(graph, weight="cost", min_weight=6) == {(2, 3): 7}
    assert list_edges(graph, negative="signed") == {(1, 2): -2, (2, 3): 1}
    assert list_edges(graph, negative="drop", directed=True) == {(2, 3): 1, (3, 2): 1}
    assert list_edges(graph, weight="none") == {(1, 2): 1, (2, 3): 1}
    papers = pd.DataFrame({"title": ["a", "b"], "authors": [["Al", "Bo", "Cy"], ["Al", "Bo"]]})
    assert list_edges(papers, co_occurrence="authors")["Al", "Bo"] == 2
    teams = pd.Series({1: "x", 2: "y", 3: "y"}, name="team")
    network = kinfold.read_network([(1, 2), (2, 3)], attributes=teams)
    assert network.attributes["team"].tolist() == ["x", "y", "y"]


def test_matrix_gives_direction_modes_and_no_unit_diagonal():
    assert list_edges(np.array([[0, 2], [3, 0]])) == {(0, 1): 2, (1, 0): 3}
    assert list_edges(np.array([[1, 0.5], [0.5, 1]])) == {(0, 1): 0.5}
    assert list_edges(sparse.csr_matrix([[1, 0, 4], [0, 2, 0]])) == {
        (0, 2): 1,
        (0, 4): 4,
        (1, 3): 2,
    }


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (42, "got int"),
        ({"a": ["b"]}, "got dict"),
        ([(1, 2), (3,)], "at index 1"),
        ([[0, 1, 1], [1, 0, 1], [1, 1, 0]], "edges or a matrix"),
        ([([1], [2])], "hashable"),
        ([(1, "1")], "same string"),
        ([(1, 2, "heavy"), (2, 3, 1)], "not a number"),
        ([(1, 2, -1)], r"negative=\.\.\."),
        (np.zeros((2, 9)), r"shape \(2, 9\)"),
        (np.array([[0, np.inf], [1, 0]]), "finite"),
        (pd.DataFrame({"a": [1]}), "one column"),
        (pd.DataFrame(columns=["source", "target"]), "no nodes"),
        ([nx.path_graph(2), 5], "Snapshot '1'"),
    ],
)
def test_invalid_input_raises_input_error(data, message):
    with pytest.raises(InputError, match=message):
        kinfold.detect(data)


def test_converted_graphs_carry_communities_attributes_and_positions():
    graph = nx.Graph()
    graph.add_nodes_from("fedcba", community="old")
    graph.add_edges_from(["ab", "bc", "ca", "de", "ef", "fd", "cd"], kind="road")
    detection = kinfold.detect(graph, "greedy")
    converted, vertices = detection.to_networkx(), detection.to_igraph().vs
    assert list(converted) == vertices["name"] == list("fedcba")
    assert detection.labels.tolist() == [1, 1, 1, 0, 0, 0]
    assert [x for _, x in converted.nodes(data="community")] == vertices["community"]
    assert vertices["community"] == [2, 2, 2, 1, 1, 1]
    assert converted.nodes["a"]["community (original)"] == "old"
    assert converted.edges["c", "d"] == {"weight": 1, "kind": "road"}
    np.testing.assert_array_equal(np.c_[vertices["x"], vertices["y"]], kinfold.layout(graph)[::-1])
    assert vertices.graph.modularity(detection.labels) == pytest.approx(detection.modularity)
    assert kinfold.detect(vertices.graph, "greedy").communities == detection.communities
    assert kinfold.detect(graph, "cpm").to_networkx(False).nodes["a"]["community"] == [1]


SNAPSHOTS = {2021: nx.complete_graph(8), 2020: nx.disjoint_union(*[nx.complete_graph(4)] * 2)}
TIMED_EDGES = pd.concat(nx.to_pandas_edgelist(x).assign(year=y) for y, x in SNAPSHOTS.items())
DATES = pd.to_datetime(TIMED_EDGES["year"].astype(str), format="%Y")
SEASONS = pd.Categorical.from_codes(TIMED_EDGES["year"] - 2020, ["spring", "autumn"], True)


@pytest.mark.parametrize(
    ("data", "labels"),
    [
        (SNAPSHOTS, ("2020", "2021")),
        ([SNAPSHOTS[2020], igraph.Graph.Full(8)], ("0", "1")),
        (dict(list(TIMED_EDGES.groupby("year"))), ("2020", "2021")),
        (TIMED_EDGES, ("2020", "2021")),
        (list(TIMED_EDGES.itertuples(index=False)), ("2020", "2021")),
        (pl.from_pandas(TIMED_EDGES.assign(year=DATES.dt.tz_localize("UTC"))), ("2020", "2021")),
        (TIMED_EDGES.drop(columns="year").set_index(DATES.rename(None)), ("2020", "2021")),
        (
            TIMED_EDGES.drop(columns="year").assign(period=SEASONS, time=SEASONS),
            tuple(SEASONS.categories),
        ),
    ],
)
def test_evolve_accepts_tables_and_graphs(data, labels):
    from kinfold.evolution.tables import build_member_table

    evolution = kinfold.evolve(data, "cpm")
    assert evolution.snapshots.labels == labels
    assert (evolution.events["merging"], evolution.events["splitting"]) == (2, 0)
    assert set(build_member_table(evolution)["node"]) == set(range(8))
    assert evolution.search(member=0).counts == {2: 2}


def test_evolve_rejects_graph_without_times():
    with pytest.raises(InputError, match="list or dict of graphs"):
        kinfold.evolve(KARATE)


def test_cluster_accepts_wide_and_long_tables():
    rng = np.random.default_rng(0)
    values = np.repeat(rng.normal(size=(2, 40)), [4, 3], axis=0) + rng.normal(0, 0.1, (7, 40))
    wide = pd.DataFrame(values.T, pd.date_range("2020-01-01", periods=40, name="date"))
    long = wide.reset_index().melt("date", var_name="name")
    long["name"] = "s" + long["name"].astype(str)
    for data in (values, wide, wide.reset_index(drop=True)):
        assert kinfold.cluster(data).clusters() == [[0, 1, 2, 3], [4, 5, 6]]
    assert kinfold.cluster(pl.from_pandas(long)).clusters()[1] == ["s4", "s5", "s6"]
    network = kinfold.correlation_network(wide, neighbours=2)
    assert kinfold.detect(network, "greedy").communities[-1] == {4, 5, 6}
    assert (
        kinfold.cluster(pd.DataFrame(EDGES.to_numpy())).clusters()
        == kinfold.cluster(KARATE).clusters()
    )
