import itertools
import math
from collections import Counter

import networkx as nx
import numpy as np
import pytest
from networkx.algorithms import bipartite

from kinfold import InputError, Upload, read_dataset
from kinfold.export.tables import to_csv_bytes
from kinfold.graph import projection
from support.uploads import get_edge_weights, join_notes, parse_dataset

PAPERS = "title,authors,year\nP1,a;b;c,2019\nP2,a;b,2021\nP3,d,2020\nP4,,2020\n"


def list_dated_pairs(dataset):
    temporal, nodes = dataset.temporal, dataset.network.nodes
    return sorted(
        ("-".join(sorted((nodes[source], nodes[target]))), time)
        for source, target, time in zip(*temporal.interactions[:2], temporal.times, strict=True)
    )


def generate_records(seed):
    rng = np.random.default_rng(seed)
    return [[f"n{index}" for index in rng.integers(25, size=rng.integers(1, 8))] for _ in range(60)]


def format_records(records):
    return "year,tags\n" + "\n".join(f"{2000 + len(row)},{';'.join(row)}" for row in records)


@pytest.mark.parametrize("weighting", ["count", "fractional", "jaccard", "cosine", "association"])
@pytest.mark.parametrize("seed", range(2))
def test_weighting_matches_networkx_in_any_row_order(weighting, seed, monkeypatch):
    monkeypatch.setattr(projection, "_BLOCK_PAIRS", 100)
    records = generate_records(seed)
    graph = nx.Graph((index, value) for index, row in enumerate(records) for value in row)
    values = {value for row in records for value in row}

    def build_ratio(denominator):
        def compute_weight(graph, u, v):
            return len(set(graph[u]) & set(graph[v])) / denominator(len(graph[u]) * len(graph[v]))

        return bipartite.generic_weighted_projected_graph(graph, values, compute_weight)

    expected = {
        "count": bipartite.weighted_projected_graph(graph, values),
        "fractional": bipartite.collaboration_weighted_projected_graph(graph, values),
        "jaccard": bipartite.overlap_weighted_projected_graph(graph, values),
        "cosine": build_ratio(math.sqrt),
        "association": build_ratio(float),
    }[weighting]
    dataset, reordered = (
        parse_dataset(format_records(rows), co_occurrence="tags", weighting=weighting)
        for rows in (records, records[::-1])
    )
    nodes = dataset.network.nodes
    expected_matrix = nx.to_numpy_array(expected, nodes)
    np.testing.assert_allclose(dataset.network.arcs.matrix().toarray(), expected_matrix)
    assert dataset.network.digest == reordered.network.digest
    summed = np.zeros_like(expected_matrix)
    sources, targets, weights = dataset.temporal.interactions
    np.add.at(summed, (sources, targets), weights)
    np.testing.assert_allclose(summed + summed.T, expected_matrix)


def test_dates_and_counts_carry_over():
    dataset = parse_dataset(PAPERS, co_occurrence="authors")
    assert dataset.network.attributes.to_dict("list") == {
        "occurrences": [2, 2, 1, 1],
        "first_date": [2019, 2019, 2019, 2020],
        "last_date": [2021, 2021, 2019, 2020],
    }
    assert list_dated_pairs(dataset) == [("a-b", 2019), ("a-b", 2021), ("a-c", 2019), ("b-c", 2019)]


def test_undated_record_is_only_in_the_static_network():
    dataset = parse_dataset("tags,posted\na;b,2024-03-05 10:00\nb;c,\n", co_occurrence="tags")
    assert get_edge_weights(dataset.network) == {"a-b": 1, "b-c": 1}
    assert list_dated_pairs(dataset) == [("a-b", 1709632800)]
    assert dataset.network.attributes["first_date"].dropna().tolist() == ["2024-03-05"] * 2


def test_ambiguous_dates_are_a_stored_error():
    dataset = parse_dataset("tags,date\na;b,01/02/2024\nb;c,03/04/2024\n", co_occurrence="tags")
    assert (dataset.network.n_edges, dataset.time_error.option) == (2, "day_first")


@pytest.mark.parametrize(
    ("cells", "expected_nodes"),
    [
        (["Ash, A.; Elm, E.", "Elm, E.;Oak, O.;"], {"Ash, A.", "Elm, E.", "Oak, O."}),
        (["Ash, A., Elm, E.", "Elm, E., Oak, O."], {"Ash A.", "Elm E.", "Oak O."}),
        (["Ash, Al and Elm, Ed", "Elm, Ed and Oak, Oz"], {"Ash, Al", "Elm, Ed", "Oak, Oz"}),
        (["Al, Bo and Cy", "Bo and Cy"], {"Al", "Bo", "Cy"}),
        (["a b|c", "c|NA", "NA"], {"a b", "c", "NA"}),
        (["a, b,,,c", "b,c"], {"a", "b", "c"}),
        (["['a, b', 'c']", "['c', \"d's\"]", "[]"], {"a, b", "c", "d's"}),
        (["[1, 2]", "[2, 3]"], {"1", "2", "3"}),
        (["<c#><r>", "<r>"], {"c#", "r"}),
        (["#a #B", "#b#c"], {"#a", "#b", "#c"}),
        (["Hi, #a and #b!", "No. #1 is #b, see x.org/#top", "none"], {"#a", "#b"}),
        (["a\nb", "b\nc"], {"a", "b", "c"}),
        (["甲；乙", "乙；丙"], {"甲", "乙", "丙"}),
    ],
)
def test_list_separator_is_detected(cells, expected_nodes):
    rows = [f'{index},"{cell.replace('"', '""')}"' for index, cell in enumerate(cells)]
    network = parse_dataset("\n".join(["id,values", *rows]), co_occurrence="values").network
    assert set(network.nodes) == expected_nodes


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("id,v\n1,a b c\n2,a b\n", {"co_occurrence": "v", "list_separator": "space"}),
        ("id,v\n1,a+b+c\n2,a+b\n", {"co_occurrence": 2, "list_separator": "+"}),
        ("v\na;b;c\na;b\n", {"co_occurrence": "v"}),
        ("a,b,c\na,b\n", {"co_occurrence": "all"}),
        ("x1,x2,x3\na,b,c\nb,,a\n", {"co_occurrence": ["x1", "x2", "x3"]}),
        ("x1,x2,x3\na,b,c\nb,,a\n", {"co_occurrence": "x1,x2,x3"}),
        ("a,b,c\n1,1,1\n1,1,0\n", {"co_occurrence": ["a", "b", "c"]}),
    ],
)
def test_table_layouts_give_the_same_network(text, options):
    assert get_edge_weights(parse_dataset(text, **options).network) == {
        "a-b": 2,
        "a-c": 1,
        "b-c": 1,
    }


def test_names_with_a_comma_are_not_split_across_columns():
    text = 'first,second\n"Ash, Al","Elm, Ed"\n"Elm, Ed","Oak, Oz"\n'
    assert parse_dataset(text, co_occurrence=["first", "second"]).network.n_nodes == 3


def test_min_occurrences_keeps_the_fractional_weights():
    options = {"co_occurrence": "authors", "weighting": "fractional", "min_occurrences": 2}
    network = parse_dataset(PAPERS, **options).network
    assert (network.nodes, get_edge_weights(network)) == (("a", "b"), {"a-b": 1.5})


def test_oversized_record_makes_no_edges():
    text = f"id,v\n1,{';'.join(map(str, range(5_000)))}\n2,1;2\n"
    network = parse_dataset(text, co_occurrence="v").network
    assert (network.n_nodes, network.n_edges) == (5_000, 1)
    assert "more than 1,000 values (max_members); the largest has 5,000" in join_notes(network)


def test_edge_limit_is_an_error_and_interaction_limit_is_stored(monkeypatch):
    monkeypatch.setattr(projection, "MAX_EDGES", 3)
    assert "3 dated pairs" in str(parse_dataset(PAPERS, co_occurrence="authors").time_error)
    monkeypatch.setattr(projection, "MAX_EDGES", 2)
    with pytest.raises(InputError, match="more than 2 edges"):
        parse_dataset(PAPERS, co_occurrence="authors")


def test_files_without_dates_are_snapshots():
    files = [Upload.from_text(f"id,v\n1,{row}", f"{row[0]}.csv") for row in ("a;b", "b;c")]
    dataset = read_dataset(files, co_occurrence="v")
    assert dataset.temporal.labels == ("a", "b")
    assert list_dated_pairs(dataset) == [("a-b", 0), ("b-c", 1)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"co_occurrence": "title"}, "No row has several values"),
        ({"co_occurrence": "editors"}, "Unknown column 'editors'"),
        ({"co_occurrence": "authors", "min_occurrences": 9}, "the maximum is 2"),
        ({"co_occurrence": "authors", "max_members": 1}, "Raise max_members"),
        ({"co_occurrence": "authors", "project": "source"}, "project cannot be combined"),
        ({"source": 1, "target": 2, "weighting": "cosine"}, "Set co_occurrence or project"),
        ({"source": 1, "target": 2, "analysis": "keywords"}, "requires a Scopus"),
    ],
)
def test_invalid_options_are_named(options, message):
    with pytest.raises(InputError, match=message):
        parse_dataset(PAPERS, **options)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ("neural net;neural net;Neural-Nets;C;C#;C++", {"Neural-Nets": "neural net"}),
        ("visualisation;visualizations;web 1.2;web 12", {"visualizations": "visualisation"}),
        ("Jo Adams;Jo Adam;Al Muñoz;Munoz, Al", {"Munoz, Al": "Al Muñoz"}),
        ("@Ann;@ann;@bo", {"@ann": "@Ann"}),
    ],
)
def test_variants_are_suggested_and_merged_on_request(values, expected):
    text = f"id\tv\n1\t{values}\n"
    dataset = parse_dataset(text, co_occurrence="v")
    assert dict(dataset.preview.variants.to_numpy().tolist()) == expected
    thesaurus = Upload("thesaurus.csv", to_csv_bytes(dataset.preview.variants))
    for options in ({"merge_variants": True}, {"thesaurus": thesaurus}):
        merged = parse_dataset(text, co_occurrence="v", **options).network
        assert set(merged.nodes) == set(dataset.network.nodes) - set(expected)


def test_thesaurus_follows_chains_and_removes_labels():
    thesaurus = Upload.from_text("label\treplace by\nC\tx\nx\tb\nd\t\n")
    network = parse_dataset(PAPERS, co_occurrence="authors", thesaurus=thesaurus).network
    assert (network.nodes, get_edge_weights(network)) == (("a", "b"), {"a-b": 2})
    assert network.attributes["occurrences"].tolist() == [2, 2]


@pytest.mark.parametrize(
    ("text", "message"),
    [("a,b\nb,a", "cycle"), ("a,b\na,c", "two different"), ("a,b,c", "two col")],
)
def test_invalid_thesaurus_is_rejected(text, message):
    with pytest.raises(InputError, match=message):
        parse_dataset(PAPERS, co_occurrence="authors", thesaurus=Upload.from_text(text))


@pytest.mark.parametrize("side", ["source", "target"])
def test_projection_counts_shared_neighbors_with_colliding_ids(side):
    rows = np.random.default_rng(0).integers(12, size=(50, 2)).tolist()
    text = "user_id,movie_id\n" + "\n".join(f"{user},{movie}" for user, movie in rows)
    pairs = {tuple(row if side == "source" else row[::-1]) for row in rows}
    expected = Counter(
        f"{first[0]}-{second[0]}"
        for first, second in itertools.combinations(sorted(pairs), 2)
        if first[1] == second[1]
    )
    network = parse_dataset(text, project=side).network
    assert get_edge_weights(network) == expected
    assert network.modes is None


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("user,movie,year\na,m,2001\nb,m,2003\nc,m,\n", [("a-b", 2003)]),
        (
            "person,board,year\na,m,2001\nb,m,2001\na,m,2002\nb,m,2002\nc,m,2003\n",
            [("a-b", 2001), ("a-b", 2002)],
        ),
        ("person,board,start,end\na,m,2001,2005\nb,m,2004,2008\nc,m,2009,2010\n", [("a-b", 2004)]),
    ],
    ids=["later of two times", "panel", "intervals"],
)
def test_projection_dates_each_pair(text, expected):
    dataset = parse_dataset(text, project="source")
    assert list_dated_pairs(dataset) == expected
    assert get_edge_weights(dataset.network) == {"a-b": 1, "a-c": 1, "b-c": 1}


def test_projection_keeps_node_attributes_and_joins_every_table():
    tables = [Upload.from_text("id,age\n1,30\n2,40"), Upload.from_text("id,city\n1,x\n2,y")]
    network = parse_dataset(
        "user_id,movie_id\n1,1\n2,1", project="source", attributes=tables
    ).network
    assert network.attributes.to_dict("list") == {
        "occurrences": [1, 1],
        "age": [30, 40],
        "city": ["x", "y"],
    }
