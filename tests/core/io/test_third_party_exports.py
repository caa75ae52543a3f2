"""Networks exported by pandas, R, Excel, igraph and other tools."""

import csv
import json
from io import BytesIO, StringIO

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kinfold import InputError, Network
from kinfold.io.tabular.delimited import split_text
from support.uploads import build_workbook, get_edge_weights, join_notes, make_upload, parse_network

NUMBERED = nx.relabel_nodes(nx.karate_club_graph(), lambda node: node + 1)
NAMED = nx.relabel_nodes(NUMBERED, lambda node: f"Member {node}")
EDGE_FRAME = nx.to_pandas_edgelist(NAMED)
ROWS = [list(EDGE_FRAME.columns), *EDGE_FRAME.values.tolist()]
MATRIX, NUMBERED_MATRIX = (nx.to_pandas_adjacency(graph, dtype=int) for graph in (NAMED, NUMBERED))


def assert_reads_as(content, graph, **options):
    network, expected = parse_network(content, **options), Network.from_networkx(graph)
    assert (network.nodes, get_edge_weights(network)) == (
        expected.nodes,
        get_edge_weights(expected),
    )


def write_r_table(frame):
    """Format like R's write.table, without a header cell above the row names."""
    return frame.to_csv(sep="\t", index_label=False, quoting=csv.QUOTE_NONNUMERIC)


def build_subtotal_rows():
    rows_by_source = EDGE_FRAME.groupby("source")
    return [
        row
        for name, source_rows in rows_by_source
        for row in (*source_rows.values.tolist(), [f"{name} Total", "", 9])
    ]


def add_margins(matrix, label):
    with_row_totals = matrix.assign(**{label: matrix.sum(axis=1)})
    return pd.concat([with_row_totals, with_row_totals.sum().to_frame(label).T])


def write_csv_twice(frame):
    return pd.read_csv(StringIO(frame.to_csv())).to_csv()


NAMED_EXPORTS = {
    "unnamed columns": EDGE_FRAME.set_axis(range(3), axis=1).to_csv(),
    "unnamed columns, no index": EDGE_FRAME.set_axis(range(3), axis=1).to_csv(index=False),
    "stacked": EDGE_FRAME.set_axis(["level_0", "level_1", 0], axis=1).to_csv(index=False),
    "two indexes": write_csv_twice(EDGE_FRAME.set_axis(["p", "q", "weight"], axis=1)),
    "R table with permuted row names": write_r_table(EDGE_FRAME.sort_values("weight")),
    **{
        orient: EDGE_FRAME.to_json(orient=orient)
        for orient in ("columns", "index", "split", "table")
    },
    "lists": json.dumps(EDGE_FRAME.to_dict("list")),
    "summaries": build_workbook(
        a=[*ROWS, ["Total weight", "", 231], ["Mean", "", 3], ["Max", "", 7]]
    ),
    "notes": build_workbook(a=[*ROWS, ["Notes:"], ["1. Counts"], ["Source:", "the club"]]),
    "a sentence": build_workbook(a=[*ROWS, [], ["Collected over two years"]]),
    "subtotals": build_workbook(a=[ROWS[0], *build_subtotal_rows(), ["Grand Total", "", 231]]),
    "psql": EDGE_FRAME.to_csv(sep="|", index=False).replace("\n", "\n----+----+---\n", 1)
    + "(78 rows)",
    "Cytoscape's edges": "SUID,interaction,name,weight\n"
    + "".join(
        f"{index},pp,{source} (pp) {target},{weight}\n"
        for index, (source, target, weight) in enumerate(ROWS[1:])
    ),
    "R make.names columns": MATRIX.rename(columns=lambda label: label.replace(" ", ".")).to_csv(),
    "uppercase columns": MATRIX.rename(columns=str.upper).to_csv(),
    "row numbers": MATRIX.reset_index(drop=True).to_csv(),
    "labels on rows only": MATRIX.to_csv(header=False),
    "labels on the right": MATRIX.assign(name=MATRIX.index).to_csv(index=False),
    "a text column": MATRIX.assign(Remarks="checked").to_csv(),
    "margins": add_margins(MATRIX, "All").to_csv(),
    "a column of totals": MATRIX.assign(Total=MATRIX.sum(axis=1)).to_csv(),
    "X on the diagonal": MATRIX.astype(str).mask(np.eye(34, dtype=bool), "X").to_csv(),
    "a row of dashes": MATRIX.to_csv().replace("\n", "\n" + ",-" * 34 + "\n", 1),
}
NUMBERED_EXPORTS = {
    "X1": NUMBERED_MATRIX.add_prefix("X").to_csv(),
    "V1": NUMBERED_MATRIX.add_prefix("V").to_csv(),
    "no index": NUMBERED_MATRIX.to_csv(index=False),
    "a size row": "\n".join(["34 78", *nx.generate_edgelist(NUMBERED, data=["weight"])]),
    "one percent sign": "%MatrixMarket matrix coordinate integer symmetric\n34 34 78\n"
    + "".join(
        f"{target} {source} {weight}\n" for source, target, weight in NUMBERED.edges(data="weight")
    ),
}


@pytest.mark.parametrize("export", NAMED_EXPORTS)
def test_read_network_parses_exports_with_text_ids(export):
    assert_reads_as(NAMED_EXPORTS[export], NAMED)


@pytest.mark.parametrize("export", NUMBERED_EXPORTS)
def test_read_network_parses_exports_with_integer_ids(export):
    assert_reads_as(NUMBERED_EXPORTS[export], NUMBERED)


@pytest.mark.parametrize("graph", [NAMED, NUMBERED], ids=["named", "numbered"])
def test_read_network_parses_pivot_tables(graph):
    edge_frame = nx.to_pandas_edgelist(graph)
    for values in ("weight", ["weight"]):
        assert_reads_as(
            edge_frame.pivot_table(values, "source", "target").to_csv(), graph, directed=False
        )


def test_read_network_parses_unweighted_exports():
    stream, unweighted_graph = BytesIO(), nx.Graph(NUMBERED.edges)
    nx.write_adjlist(unweighted_graph, stream)
    boolean_matrix = NUMBERED_MATRIX > 0
    for content in (
        stream.getvalue(),
        boolean_matrix.to_csv(),
        boolean_matrix.map(lambda has_edge: "x" * has_edge).to_csv(),
    ):
        assert_reads_as(content, unweighted_graph)


def test_read_network_parses_two_mode_matrix_with_index_name():
    graph = nx.davis_southern_women_graph()
    table = nx.to_pandas_adjacency(graph, dtype=int).loc[graph.graph["top"], graph.graph["bottom"]]
    assert_reads_as(table.rename_axis("Name").to_csv(), graph)
    assert_reads_as(write_r_table(table), graph)


def test_edge_list_is_not_misread_as_matrix_or_footer():
    for size in (6, 20):
        star = "".join(f"{leaf},0,2,0,1,0,1\n" for leaf in range(1, size + 1))
        assert parse_network("p,q,weight,kin,met,work,near\n" + star).n_edges == size
    assert parse_network("from,to\na,b\nb,c\nBank of the West\n\nMax\n").n_nodes == 5


def test_read_gml_parses_weights_in_scientific_notation():
    text = (
        'graph [ node [ id 0 label "1e5" ] node [ id 1 ] edge [ source 0 target 1 weight 1e-05 ] ]'
    )
    assert get_edge_weights(parse_network(text)) == {"1-1e5": 1e-5}


def test_read_graphml_skips_empty_yed_label():
    labels = '<NodeLabel hasText="false"/><NodeLabel>Ann</NodeLabel>'
    text = f'<graphml><graph><node id="n0"><data key="d">{labels}</data></node></graph></graphml>'
    assert parse_network(text).nodes == ("Ann",)


@pytest.mark.parametrize(
    ("file_format", "name"), [("lgl", "LGL"), ("leda", "LEDA"), ("dot", "Graphviz")]
)
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_read_network_names_unsupported_igraph_format(file_format, name, tmp_path):
    igraph.Graph.Famous("Zachary").write(str(tmp_path / "graph"), file_format)
    with pytest.raises(InputError, match=f"{name}.* not supported"):
        parse_network((tmp_path / "graph").read_bytes())


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("c created by igraph\np max 3 2\na 1 2 1\na 2 3 1\n", "DIMACS"),
        ("1 Ann\n2 Bo\n#\n1 2\n", "TGF"),
        ("*node data\nID\na\nb\n*tie data\nfrom to\na b\n", "VNA"),
        ("\n".join(nx.generate_multiline_adjlist(NUMBERED)), "multiline"),
    ],
    ids=lambda value: value[:9],
)
def test_read_network_rejects_unsupported_formats_similar_to_edge_lists(text, name):
    with pytest.raises(InputError, match=f"{name}.* not supported"):
        parse_network(text)


def test_read_matrix_rejects_table_without_rows():
    with pytest.raises(InputError, match="must be square"):
        parse_network("from,to,weight\n", shape="matrix")


def test_shape_option_overrides_format_detection():
    assert parse_network("# 2020\n1 2\n# 2021\n2 3\n# 2022\n3 4\n", shape="edges").n_edges == 3


def test_attribute_join_ignores_row_index():
    members = pd.DataFrame({"member": [3, 1, 2], "club": list("cab")}, index=[1, 2, 3])
    network = parse_network("1,2\n2,3\n", attributes=make_upload(members.to_csv()))
    assert network.attributes.to_dict("list") == {"club": list("abc")}
    assert "by 'member'" in join_notes(network)


CELLS = st.text('ab é,"', min_size=1).filter(str.strip)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.lists(CELLS, min_size=1, max_size=4), min_size=1, max_size=4))
def test_split_text_round_trips_quoted_cells(rows):
    stream = StringIO()
    csv.writer(stream, lineterminator="\n").writerows(rows)
    parsed_rows = split_text("# a comment\n" + stream.getvalue(), ",")
    assert parsed_rows.get_first_rows() == [[cell.strip() for cell in row] for row in rows]
    assert parsed_rows.line_numbers.tolist() == list(range(2, len(rows) + 2))
