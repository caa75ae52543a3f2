"""Time intervals: Gephi's timeset syntax, and the intersection of spells."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kinfold.io.edge_records import Spells
from kinfold.io.parsing.rows import match_regex
from kinfold.model.arrays import FloatArray, IntArray, compute_offsets, concatenate_ranges

_TIMESET = r"^<(empty|\s*[\[(].*[\])]\s*)>$"


class Intervals(NamedTuple):
    """Closed intervals. An open bound is infinite."""

    owners: IntArray
    starts: FloatArray
    ends: FloatArray

    def select_rows(self, rows: np.ndarray) -> Intervals:
        return Intervals(*(array[rows] for array in self))


def is_timeset(cells: pa.Array) -> bool:
    sample = cells.drop_null()[:100]
    return len(sample) > 0 and bool(match_regex(sample, _TIMESET).all())


def parse_timesets(cells: pa.Array, column_name: str) -> Spells:
    """Split intervals, `<[1, 3]; [5, 6]>`, or timestamps, `<[1, 3, 5]>`, into spells."""
    text = pc.utf8_trim(pc.replace_substring(cells, "<empty>", ""), "<> ")
    group_lists = pc.split_pattern(text, ";")
    groups = pc.utf8_trim(group_lists.flatten(), "[]() ")
    is_nonempty = match_regex(groups, ".")
    owners = pc.list_parent_indices(group_lists).to_numpy()[is_nonempty]
    bound_lists = pc.split_pattern(groups.filter(is_nonempty), ",")
    bounds = pc.utf8_trim(bound_lists.flatten(), " \"'")
    bound_counts = pc.list_value_length(bound_lists).to_numpy()
    if "timestamp" in column_name.lower() or (bound_counts != 2).any():
        return Spells(np.repeat(owners, bound_counts), bounds, bounds)
    return Spells(owners, bounds[::2], bounds[1::2])


def add_unbounded_intervals(intervals: Intervals, owner_count: int) -> Intervals:
    """Give each owner without an interval an unbounded one."""
    owners = np.flatnonzero(np.bincount(intervals.owners, minlength=owner_count) == 0)
    unbounded = (owners, np.full(len(owners), -np.inf), np.full(len(owners), np.inf))
    return Intervals(*map(np.concatenate, zip(intervals, unbounded, strict=True)))


def match_owners(owners: IntArray, keys: IntArray, owner_count: int) -> tuple[IntArray, IntArray]:
    """Return all index pairs (i, j) with `keys[i] == owners[j]`, in ascending order of i."""
    counts = np.bincount(owners, minlength=owner_count)
    positions = concatenate_ranges(compute_offsets(counts)[keys], counts[keys])
    key_indices = np.repeat(np.arange(len(keys)), counts[keys])
    return key_indices, np.argsort(owners, kind="stable")[positions]


def intersect_intervals(
    intervals: Intervals, keys: IntArray, others: Intervals, key_count: int
) -> Intervals:
    """Intersect interval i with each interval of `others` whose owner is `keys[i]`."""
    rows, other_rows = match_owners(others.owners, keys, key_count)
    starts = np.maximum(intervals.starts[rows], others.starts[other_rows])
    ends = np.minimum(intervals.ends[rows], others.ends[other_rows])
    return Intervals(intervals.owners[rows], starts, ends).select_rows(starts <= ends)
