"""Choose among the competing readings of a table: edge list or matrix, with or without header."""

import math
from dataclasses import replace
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from kinfold.io.column_values import has_row_numbers
from kinfold.io.formats import matrix
from kinfold.io.options import ReadOptions
from kinfold.io.tabular.tables import Table

_HEADER_PRIOR = 0.02  # the share of tables without column names that start with pandas' 0,1,2
_SAMPLE_ROWS = 200_000


class Reading(NamedTuple):
    table: Table
    is_matrix: bool
    has_promoted_header: bool = False  # the first row of a table without a header became one


def select_reading(table: Table, options: ReadOptions) -> tuple[Table, bool]:
    """Return the table of the best reading that `options` allow, and whether it is a matrix."""
    has_endpoints = options.source is not None or options.target is not None
    readings = [] if options.shape == "matrix" else [Reading(table, False)]
    if options.shape == "matrix" or not (options.shape or has_endpoints):
        readings.append(Reading(matrix.move_labels_first(table), True))
    if options.header is None and not table.has_header and len(table) > 2 and len(table.names) > 1:
        names = _get_first_row(table)
        body = replace(
            table,
            columns=tuple(cells[1:] for cells in table.columns),
            line_numbers=table.line_numbers[1:],
            notes=(*table.notes, f"Read {table.format_location(0)} as the header."),
        )
        if all(names) and len(set(names)) == len(names):
            # The numbers 0,1,2 name no roles, so an edge list still infers them from its values.
            labeled = replace(body, names=tuple(names), has_header=True)
            readings += [
                Reading(labeled if reading.is_matrix else body, reading.is_matrix, True)
                for reading in readings
            ]
    best = max(readings, key=lambda reading: score_reading(reading, table))
    return best.table, best.is_matrix


def score_reading(reading: Reading, original: Table) -> float:
    """Return the plausibility of `reading`. Only the order among one table's readings matters."""
    table = reading.table
    is_numbered = not original.has_header and _get_first_row(original) == [
        str(index) for index in range(len(original.names))
    ]
    match reading.is_matrix, reading.has_promoted_header:
        case True, False:
            return 2 if matrix.is_matrix(table) else -1
        case True, True:
            is_square = len(table) == len(table.names) > 2
            is_wide_pandas = is_numbered and len(table) > 5
            is_adjacency = is_square and (is_wide_pandas or matrix.is_adjacency_like(table.columns))
            return 3 if is_adjacency else -2
        case False, True:
            return _HEADER_PRIOR * (0.1 if table.separator == " " else 1) if is_numbered else -2
        case _:
            return _estimate_first_row_probability(table) if is_numbered else 1


def _get_first_row(table: Table) -> list[str]:
    return [cells[0].as_py() or "" for cells in table.columns] if len(table) else []


def _estimate_first_row_probability(table: Table) -> float:
    """Estimate the probability that an edge list like the other rows starts with 0,1,2."""
    if len(table) < 3 or len(table.columns) < 2 or (table.columns[2:] and has_row_numbers(table)):
        return 1
    sources, targets, *other_columns = (cells[1:_SAMPLE_ROWS] for cells in table.columns)
    ids = set(pc.unique(pa.concat_arrays([sources, targets])).to_pylist())
    pairs = pc.binary_join_element_wise(sources, targets, ",")
    if _count_value(pairs, "0,1"):
        probability = (len(pairs) - pc.count_distinct(pairs).as_py() - 0.5) / len(pairs) / 2
    elif "0" in ids:
        probability = 0.5
    else:  # node 0 would have no other edge
        probability = max(0.05, 2 / len(ids)) if ids & {"1", "2"} else 0.001
    return probability * math.prod(
        (_count_value(cells, str(index)) + 0.5 * _has_integers(cells) + 0.001) / (len(cells) + 1)
        for index, cells in enumerate(other_columns[:10], 2)
    )


def _count_value(cells: pa.Array, value: str) -> int:
    return pc.sum(pc.equal(cells, value)).as_py() or 0


def _has_integers(cells: pa.Array) -> bool:
    return bool(pc.any(pc.match_substring_regex(cells, r"^\d{1,3}$")).as_py())
