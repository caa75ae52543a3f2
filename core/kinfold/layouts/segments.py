"""Segmented reductions, which process all segments of a layout in one vectorized operation."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from kinfold.model.arrays import FloatArray, IntArray, compute_offsets

Points = NDArray[np.complexfloating[Any, Any]]


def as_columns(points: Points) -> FloatArray:
    """Return an (n_points, 2) view of `points`."""
    return points.view(np.float64).reshape(-1, 2)


def sum_by_segment(points: Points, segment_ids: IntArray, segment_count: int = 0) -> Points:
    return np.bincount(segment_ids, points.real, segment_count) + 1j * np.bincount(
        segment_ids, points.imag, segment_count
    )


def compute_segment_maxima(values: FloatArray, segment_ids: IntArray) -> FloatArray:
    maxima = np.full(segment_ids.max() + 1, -np.inf)
    np.maximum.at(maxima, segment_ids, values)
    return maxima


def compute_segment_quantiles(
    values: FloatArray, segment_ids: IntArray, quantile: float
) -> FloatArray:
    sizes = np.bincount(segment_ids)
    order = np.argsort(values)
    order = order[np.argsort(segment_ids[order], kind="stable")]
    return values[order[compute_offsets(sizes)[:-1] + (quantile * sizes).astype(int)]]


def center_segments(points: Points, segment_ids: IntArray) -> Points:
    return points - (sum_by_segment(points, segment_ids) / np.bincount(segment_ids))[segment_ids]
