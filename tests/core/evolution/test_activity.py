from dataclasses import replace

import numpy as np
import pytest

from kinfold.evolution.activity import compute_activity_histogram, compute_temporal_histogram
from support.timelines import build_timeline


@pytest.mark.parametrize("origin", [0, -1000, 1_700_000_000])
@pytest.mark.parametrize(
    ("times", "expected_starts", "expected_width", "expected_counts"),
    [
        ([0, 1, 1, 15], [0, 1, 15], 1, [1, 2, 1]),  # a short range keeps one bin per time
        ([0, 1, 1, 95], [0, 90], 10, [3, 1]),
    ],
)
def test_histogram_is_translation_invariant(
    origin, times, expected_starts, expected_width, expected_counts
):
    histogram = compute_activity_histogram(origin + np.array(times, float), max_bins=10)
    assert (histogram.bin_starts - origin).tolist() == expected_starts
    assert histogram.bin_width == expected_width
    assert histogram.interaction_counts.tolist() == expected_counts


def test_temporal_histogram_counts_duration_in_each_bin():
    timeline = build_timeline([("a", "b", 2001), ("b", "c", 2002), ("a", "c", 2005)])
    temporal = replace(timeline, end_times=np.array([2003.0, 2002, 2009]))
    histogram = compute_temporal_histogram(temporal, np.arange(3), (2001, 2006), 70)
    assert histogram.bin_starts.tolist() == [2001, 2002, 2003, 2005, 2006]
    assert histogram.interaction_counts.tolist() == [1, 2, 1, 1, 1]
