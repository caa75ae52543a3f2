import io
import json
import zipfile
from dataclasses import fields, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import kinfold
from kinfold.errors import InputError
from kinfold.evolution import communities as evolving
from kinfold.io import limits
from kinfold.io.files import Upload
from kinfold.model import Detection, Edges, Network, TemporalNetwork
from kinfold.model.dataset import Dataset
from kinfold.model.series import Series
from kinfold.report.page import build_report
from kinfold.workspace.archive import (
    is_workspace,
    open_workspace,
    save_workspace,
    serialize_workspace,
)
from kinfold.workspace.contents import CheckResult, Origin, Run, Sources, Study, Workspace

VERSION_1_PATH = Path(__file__).parent / "version-1.kinfold"
MANIFEST = "kinfold-workspace.json"
EDGE_CASE_IDS = ["007", "7", "NA", "", " a ", "张伟", "=SUM(A1)", "</script>", "a\nb", "😀", "null"]


def open_bytes(content):
    return open_workspace(Upload("saved.kinfold", content))


def generate_attributes(rng, count):
    def mask_values(values, dtype):
        return pd.Series(values, dtype=dtype).mask(rng.random(count) < 0.3)

    columns = {
        "id": mask_values(rng.choice(EDGE_CASE_IDS, count), "str"),
        "部门": pd.Series(rng.integers(-(2**62), 2**62, count)),
        "a.b": mask_values(rng.integers(-(2**62), 2**62, count), "Int64"),
        "share": mask_values(rng.normal(size=count), float),
        "flag": pd.Series(rng.random(count) < 0.5),
        "maybe": mask_values(rng.random(count) < 0.5, "boolean"),
        "mixed": pd.Series([[1, "1", 1.5, None, [2]][i % 5] for i in range(count)], dtype=object),
    }
    selected_columns = {name: column for name, column in columns.items() if rng.random() < 0.6}
    return pd.DataFrame(selected_columns, index=range(count))


def generate_workspace(seed):
    rng = np.random.default_rng(seed)
    ids = [*EDGE_CASE_IDS, *(f"n{number}" for number in range(rng.integers(12)))]
    count, row_count = len(ids), int(rng.integers(120, 240))
    endpoints = rng.integers(count - 1, size=(2, row_count))
    weights = rng.choice([np.ones(row_count), rng.random(row_count) * 10.0 ** rng.integers(-9, 9)])
    network = Network.from_edges(
        ids,
        *endpoints,
        weights,
        directed=bool(seed % 2),
        attributes=generate_attributes(rng, count),
        notes=EDGE_CASE_IDS,
    )
    node_indices = np.array([network.node_to_index[node] for node in ids], np.int32)
    clock = ("number", "label", "date")[seed % 3]
    times = rng.integers(6, size=row_count) * (86_400.0 if clock == "date" else 1.0)
    labels = tuple(EDGE_CASE_IDS[:6]) if clock == "label" else ()
    temporal = TemporalNetwork(
        network, Edges(*node_indices[endpoints], weights), times, clock, labels
    )
    settings = {"window": "1d" if clock == "date" else "1", "span": 1 + seed % 2, "alpha": 0.4}
    settings |= {"start": "1", "end": "4"} if clock == "number" else {}
    method = ("cpm", "lpa")[seed // 2 % 2]
    study = Study(
        Dataset("</b>数据", network, temporal),
        Origin(("it's.csv",), {"directed": True, "min_weight": 0.5}),
        {name: kinfold.detect(network, name) for name in ("lpa", "cpm", "girvan-newman")},
        cut=3,
        positions=rng.normal(size=(count, 2)),
        evolution=Run(kinfold.evolve(temporal, method, **settings), settings),
        intervention={"states": 2, "forbid": ["merging"], "costs": {"growing": 1.5}},
        trials={
            "significance": CheckResult("</p>", pd.DataFrame(), (), {}),
            "sweep": CheckResult("数据", generate_attributes(rng, 3), ("lpa",), {"seed": seed}),
        },
    )
    values = np.where(rng.random((count, 9)) < 0.1, np.nan, rng.normal(size=(count, 9)))
    series_network = Network.from_edges(ids, [], [], attributes=generate_attributes(rng, count))
    series = Study(
        Series("prices", series_network, values), clustering={"k_max": 3}, clusters_shown=2
    )
    return Workspace({"data": study, "series": series}, {"explore.method": "lpa", "x.y": [None]})


def assert_deep_equal(actual, expected):
    """Compare array dtypes too, since a kernel is compiled for one."""
    assert type(actual) is type(expected)
    if isinstance(actual, Run):
        assert_deep_equal(
            [actual.evolution, actual.settings], [expected.evolution, expected.settings]
        )
    elif hasattr(actual, "__dataclass_fields__"):
        for name in actual.__dataclass_fields__.keys() - {"preview"}:
            assert_deep_equal(getattr(actual, name), getattr(expected, name))
    elif isinstance(actual, pd.DataFrame):
        pd.testing.assert_frame_equal(actual, expected, check_exact=True, check_column_type=False)
    elif isinstance(actual, np.ndarray):
        np.testing.assert_array_equal(actual, expected, strict=True)
    elif hasattr(actual, "toarray"):
        assert_deep_equal(actual.toarray(), expected.toarray())
    elif isinstance(actual, dict):
        assert_deep_equal(list(actual.items()), list(expected.items()))
    elif isinstance(actual, list | tuple):
        for actual_item, expected_item in zip(actual, expected, strict=True):
            assert_deep_equal(actual_item, expected_item)
    else:
        assert actual == expected or (actual != actual and expected != expected)


@pytest.mark.parametrize("seed", range(12))
def test_workspace_round_trips(seed, monkeypatch):
    workspace = generate_workspace(seed)
    content = serialize_workspace(workspace)
    monkeypatch.setattr(evolving, "detect", None)
    reopened = open_bytes(content)
    assert_deep_equal(reopened, workspace)
    actual, expected = (
        candidate.studies["data"].data.temporal for candidate in (reopened, workspace)
    )
    assert actual.digest == expected.digest
    assert serialize_workspace(reopened) == content


def test_workspace_round_trips_result_of_every_method(tmp_path):
    karate = kinfold.read_dataset("karate")
    names = [name for name in kinfold.methods() if name != "bipartite"]  # karate has odd cycles
    detections = {name: kinfold.detect(karate.network, name) for name in names}
    workspace = Workspace({"data": Study(karate, detections=detections)})
    save_workspace(workspace, tmp_path / "renamed.zip")
    assert is_workspace(tmp_path / "renamed.zip")
    assert_deep_equal(open_workspace(tmp_path / "renamed.zip"), workspace)


def test_workspace_round_trips_network_without_edges():
    network = Network.from_edges(["a"], [], [])
    detections = {name: kinfold.detect(network, name) for name in ("cpm", "greedy")}
    workspace = Workspace({"data": Study(Dataset("one", network), detections=detections)})
    assert_deep_equal(open_bytes(serialize_workspace(workspace)), workspace)
    assert b"no edges" in build_report(workspace.studies)


def test_open_workspace_reads_version_1():
    """Never regenerate this file: every release must open it unchanged."""
    workspace = open_workspace(VERSION_1_PATH)
    study = workspace.studies["data"]
    network = study.data.network
    assert network.nodes == ("a", "b", "c", "d", "e", "张伟")
    assert (network.n_edges, network.total_weight, network.directed) == (7, 20, False)
    assert network.attributes["team"].tolist() == ["x", "x", "x", "y", "y", "y"]
    assert network.attributes["age"].tolist() == [30, 41, pd.NA, 25, 52, 38]
    assert study.origin == Origin(("ties.csv",), {"attributes": "people.csv"})
    teams = [{"a", "b", "c"}, {"d", "e", "张伟"}]
    assert study.detections["explore"].communities == study.detections["left"].communities == teams
    assert study.detections["hierarchy"].hierarchy.cut(2).labels.tolist() == [0, 0, 0, 1, 1, 1]
    assert study.positions.tolist()[5] == [100, 40]
    evolution = study.evolution.evolution
    assert evolution.snapshots.labels == ("2001", "2002", "2003")
    assert evolution.events["continuing"] == 4
    assert workspace.studies["series"].data.values.shape == (4, 6)
    assert workspace.settings == {"explore.method": "crj-lpa-plus"}


def test_workspace_round_trips_sources_parent_signs_modes_and_durations():
    rows = [f"p{i % 7},e{i % 5},{i % 4 - 1.5},{i % 6},{i % 6 + 2},k{i % 7}" for i in range(60)]
    upload = Upload.from_text("\n".join(["source,target,weight,start,end,kind", *rows]), "a.csv")
    options = {"negative": "signed", "two_mode": True, "time": "start", "end_time": "end"}
    options["attributes"] = [Upload("teams.csv", b"id,team\np1,x\np2,y\n")]
    dataset = kinfold.read_dataset(upload, **options)
    network = dataset.network
    assert network.negative_arcs and network.modes.any() and "kind" in network.edge_attributes
    assert dataset.temporal.end_times is not None
    evolution = kinfold.evolve(dataset.temporal, "lpa", window="2").rename_lineages({0: "First"})
    parent = Study(
        dataset,
        detections={"explore": replace(kinfold.detect(network, "lpa"), structure="weak")},
        evolution=Run(evolution, {"window": "2"}),
        sources=Sources((upload,), options),
    )
    karate = kinfold.read_dataset("karate")
    sources = Sources((), {"min_degree": 2}, karate, {"name": "lfr", "mixing": 0.2})
    json_fields = {name: ({name: ["1", 2]},) for name in ("applied_filters", "filters", "edits")}
    study = Study(karate, sources=sources, parent=parent, style={"size": 2}, **json_fields)
    workspace = Workspace({"data": study})
    assert_deep_equal(open_bytes(serialize_workspace(workspace)), workspace)


def test_workspace_covers_every_model_field():
    """A new field must be stored, and set in a round-trip test, or autosave loses it."""
    field_counts = {Network: 8, TemporalNetwork: 6, Dataset: 5, Series: 3, Detection: 11, Study: 17}
    python_only = {"node_objects", "input_indices"}  # a workspace holds the nodes' text ids
    names = {model: {field.name for field in fields(model)} for model in field_counts}
    assert {model: len(names[model] - python_only) for model in names} == field_counts


@pytest.mark.parametrize("sources", [Sources(("a.csv",)), Sources((), {"attributes": ["a.csv"]})])
def test_open_workspace_rejects_path_as_source(sources):
    study = Study(kinfold.read_dataset("karate"), sources=sources)
    with pytest.raises(InputError, match=r"damaged: .* file"):
        open_bytes(serialize_workspace(Workspace({"data": study})))


def test_open_workspace_detects_every_changed_table_by_checksum():
    members = read_zip_members(serialize_workspace(open_workspace(VERSION_1_PATH)))
    rng = np.random.default_rng(0)
    for name in sorted(members.keys() - {MANIFEST}):
        content = bytearray(members[name])
        content[rng.integers(len(content))] ^= 1
        with pytest.raises(InputError, match="does not match its checksum"):
            open_bytes(build_zip(members | {name: bytes(content)}))


def test_migration_removes_digests_from_version_1_settings():
    data = open_workspace(VERSION_1_PATH).studies["data"].data
    network_digest, temporal_digest = data.network.digest[:12], data.temporal.digest[:8]
    settings = {
        f"hierarchy.{network_digest}.walktrap.steps": 5,
        f"hierarchy.cut-{network_digest}-greedy-{{}}": 2,
        "hierarchy.0123456789ab.method": "greedy",
        f"evolution.{temporal_digest}.window": "1",
        f"evolution.member-{temporal_digest}": "a",
        "explore.girvan-newman.k": 2,
    }
    assert open_bytes(with_value(["settings"], settings)).settings == {
        "hierarchy.walktrap.steps": 5,
        "evolution.window": "1",
        "evolution.member": "a",
        "explore.girvan-newman.k": 2,
    }


def read_zip_members(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def build_zip(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def with_manifest(modify):
    members = read_zip_members(VERSION_1_PATH.read_bytes())
    manifest = json.loads(members[MANIFEST])
    modify(manifest)
    return build_zip(members | {MANIFEST: json.dumps(manifest)})


def with_table(name, modify, **options):
    members, buffer = read_zip_members(VERSION_1_PATH.read_bytes()), io.BytesIO()
    table = modify(pq.read_table(io.BytesIO(members[name])))
    pq.write_table(table, buffer, **{"compression": None} | options)
    return build_zip(members | {name: buffer.getvalue()})


def with_cell(name, column, value):
    def modify(table):
        cells = pa.array([value, *table[column].to_pylist()[1:]], table[column].type)
        return table.set_column(table.column_names.index(column), column, cells)

    return with_table(f"study-0/{name}.parquet", modify)


def test_open_workspace_rejects_newer_version():
    with pytest.raises(InputError, match=r"newer Kinfold saved this workspace, in format 3"):
        open_bytes(build_zip({MANIFEST: '{"version": 3}'}))


def test_open_workspace_rejects_other_files(tmp_path):
    other = build_zip({"edges.csv": "a,b"})
    assert not is_workspace(Upload("edges.zip", other)) and not is_workspace("karate")
    with pytest.raises(InputError, match="not a workspace"):
        open_bytes(other)
    with pytest.raises(InputError, match="Cannot open"):
        open_workspace(tmp_path / "missing.kinfold")


def test_serialize_workspace_rejects_result_of_other_data():
    study = open_workspace(VERSION_1_PATH).studies["data"]
    with pytest.raises(InputError, match="comes from other data"):
        serialize_workspace(
            Workspace({"data": replace(study, data=kinfold.read_dataset("karate"))})
        )


@pytest.mark.parametrize(
    ("name", "column", "value"),
    [
        ("nodes", "id", "b"),
        ("nodes", "id", None),
        ("edges", "source", 6),
        ("edges", "target", -1),
        ("edges", "weight", -1.0),
        ("edges", "weight", np.nan),
        ("ties", "target", 2**31 - 1),
        ("ties", "time", np.inf),
        ("positions", "x", np.nan),
        ("detection-0/members", "node", 1),
        ("detection-0/members", "community", 2**31 - 1),
        ("detection-1/members", "node", 6),
        ("detection-2/merges", "left", 10),
        ("detection-2/table-0", "source", "nobody"),
        ("evolution/snapshots", "after_last_tie", 10**6),
        ("evolution/snapshots", "step", 5),
        ("evolution/members", "node", 6),
        ("evolution/members", "snapshot", 2),
    ],
)
def test_open_workspace_rejects_out_of_range_value(name, column, value):
    with pytest.raises(InputError, match="damaged: "):
        open_bytes(with_cell(name, column, value))


def test_open_workspace_rejects_code_as_parameter_name():
    def modify(manifest):
        manifest["studies"]["data"]["detections"]["explore"]["parameters"]["a=print(1), b"] = 1

    with pytest.raises(InputError, match="not an identifier"):
        open_bytes(with_manifest(modify))


def test_open_workspace_rejects_code_as_check_name():
    def modify(manifest):
        trial = {"finding": "", "table": {}, "methods": [], "keywords": {}}
        manifest["studies"]["data"]["trials"] = {"print(1); sweep": trial}

    with pytest.raises(InputError, match=r"manifest is invalid at 'studies\.data\.trials\.print"):
        open_bytes(with_manifest(modify))


def test_open_workspace_limits_uncompressed_size(monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 1_000_000)
    nodes = "study-0/nodes.parquet"
    padded = build_zip(read_zip_members(VERSION_1_PATH.read_bytes()) | {nodes: bytes(1_000_001)})
    repeated = with_table(nodes, lambda _: pa.table({"id": ["x" * 10_000] * 200}))
    for content in (padded, repeated):
        assert len(content) < 30_000
        with pytest.raises(InputError, match="larger than the limit"):
            open_bytes(content)
    with pytest.raises(InputError, match="nodes is compressed"):
        open_bytes(with_table(nodes, lambda table: table, compression="gzip"))


def can_open(content):
    """Fail on any exception but InputError, and on a workspace that cannot be saved again."""
    try:
        workspace = open_bytes(content)
    except InputError:
        return False
    return bool(serialize_workspace(workspace))


def test_open_workspace_raises_only_input_error_on_corrupt_bytes():
    rng, original = np.random.default_rng(0), VERSION_1_PATH.read_bytes()
    members = read_zip_members(original)

    def corrupt_bytes(content):
        start = rng.integers(len(content))
        suffix = content[start + rng.choice([0, 1, 1, 1, 9, len(content)]) :]
        return content[:start] + rng.bytes(1) + suffix

    outcomes = [can_open(corrupt_bytes(original)) for _ in range(40)]
    # Zipped again, so that the corruption passes the zip's checksums.
    outcomes += [
        can_open(build_zip(members | {n: corrupt_bytes(members[n])})) for n in [*members] * 4
    ]
    assert set(outcomes) == {True, False}


@pytest.mark.parametrize(("offset", "mask"), [(117, 101), (139, 78)])
def test_open_workspace_rejects_footer_on_which_arrow_aborts(offset, mask):
    """An unknown codec, and a histogram of the wrong size."""
    members = read_zip_members(VERSION_1_PATH.read_bytes())
    table = bytearray(members[name := "study-0/nodes.parquet"])
    table[offset] ^= mask
    assert not can_open(build_zip(members | {name: bytes(table)}))


def iter_json_paths(value, path=()):
    children = value.items() if isinstance(value, dict) else ()
    for key, child in enumerate(value) if isinstance(value, list) else children:
        yield (*path, key)
        yield from iter_json_paths(child, (*path, key))


def with_value(path, value):
    def modify(entry):
        for key in path[:-1]:
            entry = entry[key]
        entry[path[-1]] = value

    return with_manifest(modify)


INVALID_VALUES = [
    None,
    -1,
    10**30,
    0.5,
    float("inf"),
    True,
    "",
    "x",
    "\ud800",
    [],
    [[]],
    {},
    {"a": {}},
]


def test_open_workspace_raises_only_input_error_on_invalid_manifest():
    rng = np.random.default_rng(0)
    paths = iter_json_paths(json.loads(read_zip_members(VERSION_1_PATH.read_bytes())[MANIFEST]))
    outcomes = {
        can_open(with_value(p, INVALID_VALUES[rng.integers(len(INVALID_VALUES))])) for p in paths
    }
    assert outcomes == {True, False}
