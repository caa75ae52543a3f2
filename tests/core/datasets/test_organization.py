import numpy as np
import pandas as pd

from kinfold.datasets.organization import generate_organization
from kinfold.evolution.diagnostics import suggest_settings
from kinfold.evolution.events import EVENTS
from kinfold.evolution.result import evolve
from kinfold.io.reading import read_temporal
from kinfold.runtime.paths import SAMPLE_DIRECTORY


def test_generate_organization_reproduces_bundled_sample():
    assert pd.read_csv(SAMPLE_DIRECTORY / "organisation.csv.gz").equals(
        generate_organization(seed=2)
    )


def test_organization_sample_has_all_event_types_and_long_chains():
    evolution = evolve(read_temporal("organisation"), "cpm")
    assert (evolution.snapshots.window, len(evolution.snapshots)) == ("1 month", 36)
    assert min(count for name, count in evolution.events.items() if name in EVENTS[:7]) >= 15
    assert max(evolution.chains.counts) == 36
    assert len(evolution.history.links.sources) > 400
    assert np.ptp(evolution.communities.sizes) > 15
    assert np.ptp(evolution.communities.densities) > 0.6
    assert evolution.notes == () and suggest_settings(evolution.history) is None
