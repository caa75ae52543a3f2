import pandas as pd
import pytest

import kinfold
from kinfold.evolution.snapshots import build_snapshots


def read_daily_interactions(day_count):
    days = pd.date_range("2024-01-01", periods=day_count).repeat(10)  # from a Monday
    rows = [f"n{index % 10},n{index % 7 + 10},{day.date()}" for index, day in enumerate(days)]
    return kinfold.read_temporal(kinfold.Upload.from_text("\n".join(["source,target,date", *rows])))


def test_end_that_labels_a_week_includes_the_whole_week():
    temporal = read_daily_interactions(70)
    labels = build_snapshots(temporal, window="1w").labels
    snapshots = build_snapshots(temporal, window="1w", start=labels[1], end=labels[3])
    assert snapshots.labels == labels[1:4]
    assert len(snapshots.order) == 3 * 7 * 10


@pytest.mark.parametrize(
    ("end", "window", "count"), [("2024-04", "1 month", 3), ("2024-02", "1 day", 29)]
)
def test_labels_keep_automatic_window_unless_they_select_one_snapshot(end, window, count):
    temporal = read_daily_interactions(900)
    assert build_snapshots(temporal).window == "1 month"
    snapshots = build_snapshots(temporal, start="2024-02", end=end)
    assert (snapshots.window, len(snapshots)) == (window, count)
