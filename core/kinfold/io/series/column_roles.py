"""Infer the time, name and value columns of a time series table."""

import calendar
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kinfold.errors import InputError
from kinfold.io.errors import AmbiguousInputError
from kinfold.io.files import Source
from kinfold.io.options import NO_COLUMN
from kinfold.io.parsing.column_names import ID_WORDS, TIME_WORDS, find_column, tokenize_name
from kinfold.io.parsing.headers import is_number_like
from kinfold.io.parsing.numbers import parse_float_literals, sample_non_missing
from kinfold.io.parsing.times import is_date_like
from kinfold.io.tabular.tables import Table, TableOptions
from kinfold.messages import format_quoted_list

_NAME_WORDS = ["symbol", "ticker", "series", "stock", "code", "代码", "variable", *ID_WORDS]
_VALUE_WORDS = ["adjclose", "adjusted", "close", "收盘价", "收盘", "price", "value", "return"]
_MONTHS = {name.lower() for name in (*calendar.month_name, *calendar.month_abbr)}


@dataclass(frozen=True, kw_only=True)
class SeriesOptions(TableOptions):
    """Options of `read_series`. A column is specified by its name or its 1-based number."""

    time: str | int | None = None  # or "none"
    name: str | int | None = None  # the column of series names, in the row and long layouts
    value: str | int | None = None  # a column in the long layout, or a field such as Close
    day_first: bool | None = None
    attributes: Source | None = None  # a table of series attributes


def find_time_column(table: Table, options: SeriesOptions) -> int | None:
    """Find the time column by values first, then by name. T and DAY can be ticker symbols."""
    if options.time is not None:
        return (
            None
            if str(options.time).lower() == NO_COLUMN
            else table.find_column_index(options.time)
        )
    integer_columns, text_columns = [], []
    for index, cells in enumerate(table.columns):
        numbers = parse_float_literals(_sample_cells(cells))
        if np.isnan(numbers).sum() > len(numbers) / 2:
            if is_date_like(_sample_cells(cells)):
                return index
            text_columns += [] if is_mostly_numeric(cells) else [index]
        elif len(numbers) and (numbers % 1 == 0).all():
            is_candidate = (
                len(table.names[index]) > 3 or not index or is_evenly_spaced(pc.unique(cells))
            )
            integer_columns += [index] if is_candidate else []
    first_column = table.columns[0]
    if (
        name_match := find_column(table.names, TIME_WORDS, sorted(integer_columns + text_columns))
    ) is not None:
        return name_match
    if 0 in text_columns:
        return (
            0
            if {cell.lower() for cell in _sample_cells(first_column).to_pylist()} <= _MONTHS
            else None
        )
    return (
        0
        if 0 in integer_columns and (is_evenly_spaced(first_column) or is_date_like(first_column))
        else None
    )


def find_name_column(table: Table, options: SeriesOptions, time_column: int | None) -> int | None:
    """Find the column of series names, or None if there is one column per series."""
    if options.name is not None:
        return table.find_column_index(options.name)
    candidates = [index for index in range(len(table.columns)) if index != time_column][:30]
    if time_column is not None and _has_distinct_times(table, time_column):
        return None
    text_columns = [index for index in candidates if not is_mostly_numeric(table.columns[index])]
    if time_column is None:
        unique_columns = [
            index
            for index in text_columns
            if _count_distinct(table.columns[index]) > 0.9 * len(table)
        ]
        return unique_columns[0] if unique_columns else None
    # In the long layout, (time, name) is the key of a row.
    name_match = find_column(table.names, _NAME_WORDS, candidates)
    for index in [
        *([] if name_match is None else [name_match]),
        *text_columns,
        *(candidates if len(candidates) == 2 else []),
    ]:
        row_keys = pc.binary_join_element_wise(
            table.columns[time_column], table.columns[index], "\0"
        )
        if _count_distinct(table.columns[index]) < 0.7 * len(table) < _count_distinct(row_keys):
            return index
    return None


def _has_distinct_times(table: Table, time_column: int) -> bool:
    """Whether most rows have their own time. Daily series may differ in the hour alone."""
    times = table.columns[time_column]
    days = pc.replace_substring_regex(times, r"[ T]\d\d?:\d\d.*", "")
    is_daily = _count_distinct(days) > len(table) / 30
    has_names = find_column(table.names, _NAME_WORDS, range(len(table.names))) is not None
    return _count_distinct(days if is_daily and has_names else times) > 0.7 * len(table)


def find_value_column(table: Table, options: SeriesOptions, assigned_columns: Sequence[int]) -> int:
    """Find the value column of a table in the long layout."""
    if options.value is not None:
        return table.find_column_index(options.value)
    numeric_columns = [
        index for index in find_numeric_columns(table) if index not in assigned_columns
    ]
    if not numeric_columns:
        raise InputError(
            f"No numeric value column among the columns {format_quoted_list(table.names, 12)}."
        )
    return numeric_columns[select_value_field([table.names[index] for index in numeric_columns])]


def select_value_field(names: list[str]) -> int:
    """Select the only name or the best match in _VALUE_WORDS, else raise AmbiguousInputError."""
    name_match = 0 if len(names) == 1 else find_column(names, _VALUE_WORDS, range(len(names)))
    if name_match is None:
        message = f"The value column is ambiguous: {format_quoted_list(names[:12], 12)}."
        raise AmbiguousInputError(message, "value", {name: name for name in names[:12]}, "--value")
    return name_match


def find_numeric_columns(table: Table) -> list[int]:
    """Return the indices of the numeric columns, excluding row indices."""
    numeric_columns = [
        index for index, cells in enumerate(table.columns) if is_mostly_numeric(cells)
    ]
    numeric_columns = [
        index for index in numeric_columns if index > 2 or not table.is_row_index(index)
    ]
    is_first_unnamed = tokenize_name(table.names[0])[:1] in (
        [],
        ["column"],
        ["unnamed"],
        ["index"],
        ["no"],
    )
    return (
        numeric_columns[1:]
        if numeric_columns[:1] == [0] and is_first_unnamed and is_evenly_spaced(table.columns[0])
        else numeric_columns
    )


def is_mostly_numeric(cells: pa.Array) -> bool:
    """Whether at least half of the cells are numeric. True for an empty column."""
    sample = _sample_cells(cells).to_pylist()
    return sum(map(is_number_like, sample)) >= len(sample) / 2


def is_evenly_spaced(cells: pa.Array) -> bool:
    """Whether the sorted values have a constant step of at least 1, as years do."""
    steps = np.diff(np.sort(parse_float_literals(cells.drop_null())))
    return len(steps) > 1 and bool(steps[0] >= 1 and (steps == steps[0]).all())


def _sample_cells(cells: pa.Array) -> pa.Array:
    return sample_non_missing(cells, 20)


def _count_distinct(cells: pa.Array) -> int:
    return int(pc.count_distinct(cells).as_py())
