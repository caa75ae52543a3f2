from dataclasses import replace

import pandas as pd
import pytest

import kinfold
from kinfold.evolution.tables import TABLES
from kinfold.io.files import Upload
from kinfold.model.dataset import Dataset
from kinfold.workspace.archive import open_workspace, serialize_workspace
from support.timelines import build_clique_timeline


@pytest.mark.parametrize("keywords", [{}, {"smoothing": 2.0, "start": "2"}, {"cumulative": True}])
def test_workspace_round_trips_named_multislice_evolution_with_durations(keywords):
    timeline = build_clique_timeline(["abcde", "fghij"], ["abcde"], ["abcde"], ["abcde", "fghij"])
    temporal = replace(timeline, end_times=timeline.times + (timeline.times > 1))
    saved = kinfold.evolve(temporal, **keywords).rename_lineages({1: "Night shift"})
    study = kinfold.Study(
        Dataset("spells", temporal.network, temporal), evolution=kinfold.Run(saved, keywords)
    )
    content = serialize_workspace(kinfold.Workspace({"data": study}))
    opened = open_workspace(Upload("a.kinfold", content)).studies["data"].evolution.evolution
    assert opened.lineage_names.tolist() == ["a", "Night shift"]
    assert opened.communities.parameters == {"smoothing": keywords.get("smoothing")}
    assert opened.communities.estimates == saved.communities.estimates
    for build_table in TABLES.values():
        pd.testing.assert_frame_equal(build_table(opened), build_table(saved))
