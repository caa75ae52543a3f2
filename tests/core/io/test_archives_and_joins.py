import bz2
from io import BytesIO
from pathlib import Path

import pandas as pd
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

import kinfold
from kinfold.export.figures import plot_network
from kinfold.export.graphs import to_gexf_bytes, to_graphml_bytes
from kinfold.export.tables import to_csv_bytes, to_excel_bytes
from support.uploads import build_zip, get_edge_weights, make_upload, parse_dataset, parse_network

MATRIX = "%%MatrixMarket matrix coordinate pattern symmetric\n2 2 1\n2 1\n"
DESCRIPTION = "The file is a network of games in the season of 2000,\nas compiled by the authors.\n"


@pytest.mark.parametrize(
    "members",
    [
        {"g.mtx": MATRIX, "g_coord.mtx": "%%MatrixMarket matrix array real general\n2 1\n1\n2\n"},
        {"g.mtx": MATRIX, "g.txt": "Ein Netz\n", "g_README.txt": "a b\n", "plot.png": "x"},
        {"g.csv": "1,2\n", "about.txt": DESCRIPTION},
        {"g.net": "*Vertices 2\n*Edges\n1 2\n", "g.clu": "*Vertices 2\n1\n2\n"},
    ],
)
def test_archive_with_companion_files_is_one_network(members):
    dataset = parse_dataset(build_zip(members))
    assert (get_edge_weights(dataset.network), dataset.temporal) == ({"1-2": 1}, None)


def test_bzip2_is_recognized_at_every_level():
    for level in range(1, 10):
        assert parse_network(bz2.compress(b"a,b\n", level)).nodes == ("a", "b")


def test_attribute_join_prefers_name_to_reference_column():
    table = make_upload("manager,name\nb,a\nc,x\nd,y\n")
    network = parse_network("a,b\nb,c\nc,d\n", attributes=table)
    assert network.attributes["manager"].dropna().to_dict() == {0: "b"}


def test_attribute_tables_add_up():
    tables = [make_upload("id,team\na,red\nb,red\n"), make_upload("id,team\nc,blue\n")]
    network = parse_network("a,b\nb,c\n", attributes=tables)
    assert network.attributes.to_dict("list") == {"team": ["red", "red", "blue"]}


def test_attribute_join_uses_file_ids_of_the_named_mode():
    table = make_upload("movie_id,genre\n1,drama\n")
    network = parse_network("user_id,movie_id\n1,1\n2,1\n", attributes=table)
    assert network.attributes["genre"].dropna().index.tolist() == [network.node_to_index["movie 1"]]


@pytest.mark.parametrize("serialize", [to_csv_bytes, to_excel_bytes])
@settings(derandomize=True, max_examples=15, deadline=None)
@given(
    st.lists(
        st.from_regex(r"[@=+]?[a-z]{1,3}|[1-9][0-9]{18}", fullmatch=True),
        min_size=2,
        max_size=5,
        unique=True,
    )
)
def test_exported_table_joins_back(serialize, ids):
    table = pd.DataFrame({"node": ids, "code": [10**18 + index for index in range(len(ids))]})
    edges = "source,target\n" + "".join(f"{node},{ids[0]}\n" for node in ids[1:])
    network = parse_network(edges, attributes=make_upload(serialize(table)))
    codes = dict(zip(network.nodes, network.attributes["code"], strict=True))
    assert codes == dict(zip(ids, table["code"].astype(str), strict=True))


@pytest.mark.parametrize("serialize", [to_gexf_bytes, to_graphml_bytes])
@settings(derandomize=True, max_examples=8, deadline=None)
@given(st.lists(st.sampled_from([-2.5, -1, 0.5, 3]), min_size=3, max_size=3))
def test_graph_export_round_trips_signs_modes_and_attributes(serialize, weights):
    rows = "".join(f"{i},{9 - i % 2},{weight},e{i}\n" for i, weight in enumerate(weights))
    names = make_upload("id,name\n0,Ann\n1,Bo\n")
    network = parse_network(
        "user_id,movie_id,weight,evidence\n" + rows, negative="signed", attributes=names
    )
    detection = kinfold.detect(network, "signed")
    positions = pd.DataFrame(0.0, range(network.n_nodes), range(2)).to_numpy()
    scene = plot_network(network, detection, positions=positions).scene
    restored = parse_network(serialize(scene), negative="signed")
    assert restored.nodes == ("0", "1", "2", "8", "9")
    assert sorted(restored.signed_edges.weights) == sorted(weights)
    assert restored.modes.tolist() in ([True] * 3 + [False] * 2, [False] * 3 + [True] * 2)
    assert restored.attributes["name"].dropna().tolist() == ["Ann", "Bo"]
    assert (
        restored.edge_attributes["evidence"].tolist()
        == network.edge_attributes["evidence"].tolist()
    )


def test_read_workbook_ignores_distant_styled_cell():
    stream = BytesIO()
    with xlsxwriter.Workbook(stream, {"in_memory": True}) as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_row(2, 1, ["a", "b", 2])
        sheet.write_blank(20_000, 16_000, None, workbook.add_format({"bold": True}))
    assert get_edge_weights(parse_network(stream.getvalue())) == {"a-b": 2}


def test_read_series_aligns_daily_prices_with_different_hours():
    path = Path(__file__).parents[2] / "inputs" / "daily_prices_mixed_hours.csv"
    assert kinfold.read_series(path).values.shape == (4, 60)
