"""Find the pair of columns that holds the start and the end of each edge."""

import numpy as np
import pyarrow as pa

from kinfold.io.parsing import column_names
from kinfold.io.parsing.numbers import parse_float_literals, parse_numbers, sample_non_missing
from kinfold.io.parsing.times import has_times_of_day, is_date_like
from kinfold.io.tabular.tables import Table
from kinfold.model.arrays import FloatArray

_TIME_ONLY_WORDS = {*column_names.UNAMBIGUOUS_TIME_WORDS, "onset", "since", "valid", "seen", "at"}


def find_interval_columns(
    table: Table, candidates: list[int], has_endpoints: bool
) -> tuple[int, int] | None:
    """Return the start and end among `candidates`. Names such as start and end can be nodes too."""
    if not table.has_header or len(table.names) < 4:
        return None
    for start, end in column_names.iter_interval_pairs(table.names):
        if start not in candidates or end not in candidates:
            continue
        tokens = set(column_names.tokenize_name(table.names[start]))
        cells = sample_non_missing(table.columns[start], 300)
        numbers = parse_numbers(cells, "point").values
        numbers = numbers[np.isfinite(numbers)]
        if tokens & _TIME_ONLY_WORDS or _has_date_text(cells, len(numbers)):
            return start, end
        other_names = [name for index, name in enumerate(table.names) if index not in (start, end)]
        has_other_endpoints = (
            has_endpoints
            or column_names.find_named_endpoints(other_names)
            or column_names.find_numbered_endpoints(other_names)
        )
        is_numeric = len(numbers) > len(cells) / 2
        is_calendar = is_numeric and (_has_years(numbers) or is_date_like(cells))
        # Numbers under from and to, or start_node and end_node, are more often node ids.
        is_plain_name = len(tokens) == 1 and tokens <= {"start", "begin"}
        if is_numeric and has_other_endpoints and (is_plain_name or is_calendar):
            return start, end
        is_plausible = is_numeric and is_plain_name and (is_calendar or start >= 2)
        if is_plausible and _count_id_names(other_names) >= 2 and _is_ordered(table, start, end):
            return start, end
    return None


def _has_date_text(cells: pa.Array, number_count: int) -> bool:
    return number_count < len(cells) / 2 and (is_date_like(cells) or has_times_of_day(cells))


def _has_years(numbers: FloatArray) -> bool:
    return bool(np.mean((numbers >= 1000) & (numbers <= 2100)) > 0.8)


def _count_id_names(names: list[str]) -> int:
    """Count the columns that can be endpoints, judging by their names."""
    excluded = {*column_names.WEIGHT_WORDS, *column_names.NON_WEIGHT_WORDS}
    return sum("".join(column_names.tokenize_name(name)) not in excluded for name in names)


def _is_ordered(table: Table, start: int, end: int) -> bool:
    """Whether the ends follow the starts, which node ids do only by chance."""
    starts, ends = (parse_float_literals(table.columns[index][:1000]) for index in (start, end))
    return bool(np.mean(ends < starts) < 0.05)
