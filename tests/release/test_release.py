"""Fixtures written by release 0.1.0. Never regenerate them: every later release must match."""

import json

import numpy as np
import pytest

import kinfold
from kinfold.algorithms import registry
from release.recording import RELEASE_DIRECTORY, run_command, run_python, write_input_files
from release.upgrades import apply_upgrade_steps, find_row_key, is_corrected

EXAMPLES_TEXT = (RELEASE_DIRECTORY / "examples-0.1.0.jsonl").read_text("utf-8")
EXAMPLES = [json.loads(line) for line in EXAMPLES_TEXT.splitlines()]
EXPECTED_WORKSPACE = json.loads((RELEASE_DIRECTORY / "workspace-0.1.0.json").read_text("utf-8"))


def align_rows(actual, expected):
    """Put the rows of ranked tables in the released order, and drop rows that were added since."""
    if isinstance(expected, dict) and (key := find_row_key(expected)):
        rows = [actual[key].index(value) for value in expected[key] if value in actual[key]]
        return {name: [column[row] for row in rows] for name, column in actual.items()}
    if isinstance(expected, dict):
        return {key: align_rows(value, expected.get(key)) for key, value in actual.items()}
    first_row = expected[0] if isinstance(expected, list) and expected else None
    if (key := find_row_key(first_row)) and not isinstance(first_row[key], list):
        return [row for old in expected for row in actual if row[key] == old[key]]
    if isinstance(expected, list) and len(actual) == len(expected):
        return list(map(align_rows, actual, expected, strict=False))
    return actual


def iter_differences(actual, expected, path=""):
    """A later release may add keys and columns, but may not change or remove one."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert key in actual, f"{path}.{key} is missing"
            yield from iter_differences(actual[key], value, f"{path}.{key}")
    elif isinstance(expected, list) and len(actual) == len(expected):
        for index, pair in enumerate(zip(actual, expected, strict=True)):
            yield from iter_differences(*pair, f"{path}[{index}]")
    elif isinstance(expected, float) and actual is not None:
        if actual != pytest.approx(expected, rel=1e-5, abs=1e-9):
            yield path
    elif actual != expected:
        yield path


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda entry: entry.get("shell", entry["page"]))
def test_documented_example_gives_released_output(example, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(registry, "_registry", kinfold.methods())  # one example adds a method
    source = apply_upgrade_steps(example.get("shell") or example["python"])
    if "shell" in example:
        write_input_files(source)
    actual = run_command(source) if "shell" in example else run_python(source)
    differences = iter_differences(align_rows(actual, example["expected"]), example["expected"])
    assert [path for path in differences if not is_corrected(source, path)] == []


@pytest.fixture(scope="module")
def workspace():
    return kinfold.open_workspace(RELEASE_DIRECTORY / "workspace-0.1.0.kinfold")


def test_released_workspace_opens_with_every_result(workspace):
    karate, organization, series = (
        workspace.studies[name] for name in ("karate", "data", "series")
    )
    detections = karate.detections
    communities = {name: list(map(sorted, entry.communities)) for name, entry in detections.items()}
    assert communities == EXPECTED_WORKSPACE["detections"]
    modularities = {name: entry.modularity for name, entry in detections.items()}
    assert modularities == EXPECTED_WORKSPACE["modularity"]
    assert len(kinfold.recut(detections["hierarchy"], karate.cut).communities) == 3
    np.testing.assert_array_equal(karate.positions, EXPECTED_WORKSPACE["positions"])
    summaries = {name: check.summary for name, check in karate.trials.items()}
    assert summaries == EXPECTED_WORKSPACE["findings"]
    assert (karate.clustering, karate.clusters_shown) == ({"k_max": 5}, 3)
    assert organization.evolution.evolution.events.items() >= EXPECTED_WORKSPACE["events"].items()
    assert organization.intervention == {"target": "density", "states": 3}
    assert list(series.data.network.nodes) == EXPECTED_WORKSPACE["series"]
    assert workspace.settings == {"explore.method": "leiden", "explore.leiden.resolution": 1.0}


def test_released_methods_give_released_communities(workspace):
    detections = workspace.studies["karate"].detections.values()
    assert len({detection.method for detection in detections}) == 23
    for saved in detections:
        detection = kinfold.detect(saved.network, saved.method, **saved.parameters)
        assert detection.communities == saved.communities, saved.method
