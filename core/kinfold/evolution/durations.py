"""Assign edges with a duration to every snapshot that they overlap."""

import numpy as np

from kinfold.errors import InputError
from kinfold.model import FloatArray, IntArray, TemporalNetwork
from kinfold.model.arrays import compute_offsets, concatenate_ranges

MAX_TOTAL_INTERACTIONS = 50_000_000  # summed over snapshots, so overlap counts repeatedly


def check_interaction_count(total: int, limit: int) -> None:
    if total > limit:
        raise InputError(
            f"The snapshots would contain {total:,} interactions in total; the limit is "
            f"{limit:,}. Use a longer window or less overlap (span, cumulative)."
        )


def list_covered_windows(
    first_windows: IntArray, last_windows: IntArray
) -> tuple[IntArray, IntArray]:
    """Return the start and length of each maximal run in the union of inclusive ranges."""
    order = np.argsort(first_windows, kind="stable")
    firsts, reach = first_windows[order], np.maximum.accumulate(last_windows[order])
    run_starts = np.flatnonzero(np.append(True, firsts[1:] > reach[:-1]))
    run_ends = reach[np.append(run_starts[1:], len(firsts)) - 1]
    return firsts[run_starts], run_ends - firsts[run_starts] + 1


def index_overlaps(
    temporal: TemporalNetwork,
    starts: FloatArray,
    ends: FloatArray,
    cumulative: bool = False,
    time_range: tuple[float, float] = (-np.inf, np.inf),
) -> tuple[IntArray, IntArray]:
    """Return `Snapshots.order` and `Snapshots.ranges` for the periods [`starts`, `ends`).

    An interaction is listed once for each snapshot, if it also overlaps `time_range`.
    """
    assert temporal.end_times is not None
    is_kept = (temporal.end_times >= time_range[0]) & (temporal.times <= time_range[1])
    is_kept &= temporal.end_times >= starts[0]
    rows = np.flatnonzero(is_kept)
    rows = rows[np.argsort(temporal.times[rows], kind="stable")]
    margin = 1e-9 * np.diff(starts).min()  # a boundary such as 3 × 0.1 exceeds 0.3
    first = np.searchsorted(ends, temporal.times[rows] + margin, side="right")
    stop = np.searchsorted(starts, temporal.end_times[rows] + margin, side="right")
    counts = np.maximum((len(starts) if cumulative else stop) - first, 0)
    check_interaction_count(int(counts.sum()), max(MAX_TOTAL_INTERACTIONS, len(rows)))
    snapshot = concatenate_ranges(first, counts)
    offsets = compute_offsets(np.bincount(snapshot, minlength=len(starts))).astype(np.int64)
    order = np.repeat(rows, counts)[np.argsort(snapshot, kind="stable")]
    return order, np.column_stack([offsets[:-1], offsets[1:]])
