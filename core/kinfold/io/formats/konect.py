"""KONECT edge lists: source, target, weight and time, with the graph type in a comment."""

import re
from dataclasses import replace

import numpy as np

from kinfold.io.edge_records import EdgeRecords, build_edge_table
from kinfold.io.formats.common import Interval, build_spells
from kinfold.io.tabular.tables import Table

HEADER = re.compile(r"%\s*(sym|asym|bip)\b\s*(\w*)")


def read_konect(table: Table, graph_type: str, weight_type: str) -> EdgeRecords:
    names = ("source", "target", "weight", "time", *table.names[4:])[: len(table.names)]
    records = EdgeRecords(
        replace(table, names=names, has_header=True),
        directed=graph_type == "asym",
        is_two_mode=graph_type == "bip",
        mode_names=("left", "right") if graph_type == "bip" else None,
    )
    if weight_type != "dynamic" or len(names) < 4:
        return records
    # A weight of +1 adds the edge, and -1 removes it.
    (signs, times), _ = table.parse_numeric_columns([2, 3], "point")
    if np.isnan(times).any():
        raise table.build_cell_error(int(np.isnan(times).argmax()), 3, "is not a time")
    sources, targets, time_cells = (table.columns[index].to_pylist() for index in (0, 1, 3))
    histories: dict[object, tuple[int, list[Interval]]] = {}
    for row in np.argsort(times, stable=True).tolist():
        pair = (sources[row], targets[row])
        _, spells = histories.setdefault(
            frozenset(pair) if graph_type == "sym" else pair, (row, [])
        )
        is_present = bool(spells) and spells[-1][1] is None
        if signs[row] > 0 and not is_present:
            spells.append((time_cells[row], None))
        elif signs[row] < 0 and (is_present or not spells):
            start = spells.pop()[0] if spells else None
            end = max(times[row] - 1, float(start or "-inf"))  # absent from the time of removal
            spells.append((start, f"{end:.15g}"))
    rows = [row for row, _ in histories.values()]
    notes = [*table.notes, "Read each edge as lasting from its addition until its removal."]
    return replace(
        records,
        edges=build_edge_table({names[i]: table.columns[i].take(rows) for i in (0, 1)}, notes),
        edge_spells=build_spells([spells for _, spells in histories.values()], False),
    )
