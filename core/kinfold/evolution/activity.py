"""Histogram of interactions over time."""

from dataclasses import dataclass

import numpy as np

from kinfold.model import FloatArray, IntArray, TemporalNetwork


@dataclass(frozen=True, eq=False)
class ActivityHistogram:
    bin_starts: FloatArray  # non-empty bins only
    bin_width: float
    interaction_counts: IntArray


def compute_activity_histogram(times: FloatArray, max_bins: int) -> ActivityHistogram:
    """Bin `times`. The bin width is a multiple of the smallest time step, to avoid aliasing."""
    unique_times, counts = np.unique(times, return_counts=True)
    min_step = float(np.diff(unique_times).min()) if len(unique_times) > 1 else 1.0
    if (
        len(unique_times) <= max_bins
        and min_step * max_bins * 2 > unique_times[-1] - unique_times[0]
    ):
        return ActivityHistogram(unique_times, min_step, counts)
    bin_width = (
        float(np.ceil((unique_times[-1] - unique_times[0]) / max_bins / min_step)) * min_step
    )
    bin_counts = np.bincount(
        ((unique_times - unique_times[0]) // bin_width).astype(np.int64), counts
    )
    nonempty_bins = np.flatnonzero(bin_counts)
    return ActivityHistogram(
        unique_times[0] + nonempty_bins * bin_width,
        bin_width,
        bin_counts[nonempty_bins].astype(np.int64),
    )


def compute_temporal_histogram(
    temporal: TemporalNetwork, rows: IntArray, time_range: tuple[float, float], max_bins: int
) -> ActivityHistogram:
    """Bin the interactions `rows` in `time_range`. A duration counts in each bin it overlaps."""
    starts = temporal.times[rows]
    ends = starts if temporal.end_times is None else temporal.end_times[rows]
    is_kept = (ends >= time_range[0]) & (starts <= time_range[1])
    if temporal.end_times is None:
        return compute_activity_histogram(starts[is_kept], max_bins)
    bounds = np.clip([starts[is_kept], ends[is_kept]], *time_range)
    origin, extent = bounds.min(), np.ptp(bounds)
    is_integral = bool((bounds == np.rint(bounds)).all())
    bin_width = float(np.ceil(extent / max_bins) if is_integral else extent / max_bins) or 1.0
    first_bins, last_bins = ((bounds - origin) // bin_width).astype(np.int64)
    changes = np.bincount(first_bins, minlength=last_bins.max() + 2) - np.bincount(last_bins + 1)
    counts = changes.cumsum()
    return ActivityHistogram(
        origin + np.flatnonzero(counts) * bin_width, bin_width, counts[counts > 0]
    )
