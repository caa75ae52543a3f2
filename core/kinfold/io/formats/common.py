"""Steps that several graph formats share: layers, group boxes and spells."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from kinfold.io.edge_records import Record, Spells
from kinfold.io.tabular.tables import resolve_index
from kinfold.messages import format_count, format_quoted, format_quoted_list

Interval = tuple[str | None, str | None]  # inclusive bounds; None is unbounded


def select_layer(
    names: Sequence[str], requested: str | int | None
) -> tuple[int, tuple[str, ...], list[str]]:
    """Select a network or relation. Return its index, the names with it first, and notes."""
    if len(names) == 1:
        return 0, (), []
    index = 0 if requested is None else resolve_index(requested, names, "sheet")
    others = (*names[:index], *names[index + 1 :])
    note = f"Read {format_quoted(names[index])}. Set sheet to read {format_quoted_list(others)}."
    return index, (names[index], *others), [note]


def convert_groups(
    nodes: dict[str, Record], edges: Sequence[Record], parents: dict[str, str], groups: set[str]
) -> list[str]:
    """Replace the group boxes that have members and no edges by a "group" attribute, in place."""
    if not groups:
        return []
    for key, parent in parents.items():
        if key in nodes and parent in groups:
            nodes[key].setdefault("group", nodes[parent].get("label") or parent)
    boxes = (groups & set(parents.values())) - {
        str(edge[endpoint]) for edge in edges for endpoint in ("source", "target")
    }
    for key in boxes:
        del nodes[key]
    formatted_count = format_count(len(boxes), "group box", "group boxes")
    return [f"Read {formatted_count} as the attribute 'group'."] if boxes else []


def build_spells(intervals: Sequence[Sequence[Interval]], is_numeric: bool) -> Spells | None:
    """Flatten the intervals of each edge or node. Return None if there are none."""
    if not any(intervals):
        return None
    owners = np.repeat(np.arange(len(intervals)), [len(items) for items in intervals])
    starts, ends = zip(*(interval for items in intervals for interval in items), strict=True)
    return Spells(owners, pa.array(starts, pa.string()), pa.array(ends, pa.string()), is_numeric)
