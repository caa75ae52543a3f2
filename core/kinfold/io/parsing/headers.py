"""Locate the title rows, the header row and the first data row of a table."""

import re
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from kinfold.io.parsing.column_names import (
    NODE_WORDS,
    find_named_endpoints,
    find_numbered_endpoints,
    tokenize_name,
)
from kinfold.io.parsing.numbers import MISSING_VALUES

_MAX_TITLE_ROWS = 30
_NUMBER_LIKE = re.compile(r"[-+−(]?[$€£¥]?[.,]?\d[\d\s.,:/'+TZeE年月日-]*(?:[%€)]|[AP]M)?")
_UNIT = re.compile(r"[-–]|[(\[].*[)\]]")

Row = list[str]


class HeaderLocation(NamedTuple):
    header_row: int | None
    first_data_row: int


def locate_header(rows: list[Row], header: bool | None, is_space_separated: bool) -> HeaderLocation:
    """Locate the header. `header` states whether there is one; None infers it from `rows`.

    If `is_space_separated`, a title is split into more cells than the data rows have.
    """
    if header is not False:
        for index, row in enumerate(rows[:_MAX_TITLE_ROWS]):
            rows_below = rows[index + 1 :]
            is_title = (
                is_space_separated and len(row) > max(map(len, rows_below), default=len(row)) + 1
            )
            if (find_named_endpoints(row) and not is_title) or _is_matrix_header(row, rows_below):
                return _locate_first_data_row(index, rows)
    first_row = _count_title_rows(rows, is_space_separated)
    if header is False:
        return HeaderLocation(None, first_row)
    # A two-row header: sparse group names above the column names.
    has_groups = (
        "" in rows[first_row]
        and len(rows) > first_row + 2
        and not _is_unit_row(rows[first_row + 1])
    )
    has_single_group = (
        len(rows[first_row]) > 3 and len(set(rows[first_row][1:])) == 1 and not rows[first_row][0]
    )
    if has_groups and (has_single_group or _has_header_row(rows[first_row + 1 :])):
        return _locate_first_data_row(first_row + 1, rows)
    if header or _has_header_row(rows[first_row:]):
        return _locate_first_data_row(first_row, rows)
    return HeaderLocation(None, first_row)


def is_number_like(cell: str) -> bool:
    """Whether `cell` has the form of a number or a date."""
    return len(cell) < 50 and bool(_NUMBER_LIKE.fullmatch(cell))


def _is_matrix_header(row: Row, rows_below: list[Row]) -> bool:
    """Whether the column names in `row` match the row labels in `rows_below`."""
    labels = [other_row[0] for other_row in rows_below]
    names = row[1:] if len(row) >= max(map(len, rows_below), default=0) else row
    unique_count = len(set(labels))
    if (
        len(names) < 2
        or unique_count < max(len(labels), min(len(names), 7))
        or set(labels) - {"", *names}
    ):
        return False
    values = [
        cell
        for other_row in rows_below[:20]
        for cell in other_row[1:]
        if cell.lower() not in MISSING_VALUES
    ]
    return all(map(is_number_like, values)) and (names is row or not is_number_like(row[0]))


def _count_title_rows(rows: list[Row], is_space_separated: bool) -> int:
    """Count the leading rows that share neither the width nor any id with the data rows."""
    body = rows[min(len(rows) // 2, _MAX_TITLE_ROWS) :]
    modal_width = Counter(map(_count_nonempty, body)).most_common(1)[0][0]
    value_counts = Counter(cell for row in rows for cell in set(row))
    has_numeric_ids = all(is_number_like(cell) for row in body for cell in row[:2] if cell)
    for index, row in enumerate(rows[: min(_MAX_TITLE_ROWS, len(rows) - 1)]):
        label = next(cell for cell in row if cell)
        if is_number_like(label) or (value_counts[label] > 1 and not label.endswith(":")):
            return index
        is_short = _count_nonempty(row) < modal_width - (row[0] == "" and modal_width > 2)
        is_sentence = " " in label and _count_nonempty(row) == 1
        precedes_header = is_short and any(
            _count_nonempty(rows[later_index]) >= modal_width - 1
            and _has_header_row(rows[later_index:])
            for later_index in range(index + 1, min(index + 10, len(rows) - 1))
        )
        precedes_numeric_data = has_numeric_ids and (
            (not is_number_like(next(cell for cell in rows[index + 1] if cell)) and is_short)
            or (is_space_separated and len(row) > max(map(len, body)))
        )
        if not (
            label.endswith(":")
            or (is_short and is_sentence)
            or precedes_header
            or precedes_numeric_data
        ):
            return index
    return min(_MAX_TITLE_ROWS, len(rows) - 1)


def _has_header_row(rows: list[Row]) -> bool:
    """Whether the first row differs from the others in the ways that a header does."""
    row, rows_below = rows[0], rows[1:]
    if not rows_below:
        return False
    if _is_numeric_header(row, rows_below):
        return True
    if _has_text_over_numbers(row, rows_below) or (
        row[0] == "" and len(row) > 2 and all(other_row[0] for other_row in rows_below)
    ):
        return True
    value_counts = Counter(cell for other_row in rows_below for cell in other_row[:2])
    if len(row) > 1 and row[0].lower() == "id" and row[0] not in value_counts:
        return True
    if len(row) < 2 or any(
        cell in value_counts or is_number_like(cell) or not cell for cell in row
    ):
        return False
    if all(tokenize_name(cell) and set(tokenize_name(cell)) <= NODE_WORDS for cell in row[:2]):
        return True
    if endpoints := find_numbered_endpoints(row):
        prefix_tokens = tokenize_name(row[endpoints[0]])[:-1]
        if prefix_tokens and not any(
            tokenize_name(cell)[: len(prefix_tokens)] == prefix_tokens for cell in value_counts
        ):
            return True
    # Infer a header from two names that never recur, if almost no data row is an isolated edge.
    isolated_count = sum(
        all(value_counts[cell] == 1 for cell in other_row[:2]) for other_row in rows_below
    )
    has_numbers = any(map(is_number_like, rows_below[0]))
    has_no_digits = not re.search(r"\d", "".join(row))
    return (
        len(rows_below) >= 8
        and isolated_count <= len(rows_below) // 200
        and has_no_digits
        and not has_numbers
    )


def _is_numeric_header(row: Row, rows_below: list[Row]) -> bool:
    """Whether `row` is pandas' default header, or a name followed by increasing years or ids."""
    if row[:2] == ["level_0", "level_1"]:
        return not any("level_0" in other_row or "level_1" in other_row for other_row in rows_below)
    increments = _compute_increments(row)
    if not increments or is_number_like(row[0]) or any(map(_compute_increments, rows_below[:5])):
        return False
    return increments == {1} or is_number_like(rows_below[0][0])


def _compute_increments(row: Row) -> set[int]:
    """Return the differences between the last cells if they are strictly increasing integers."""
    last_cells = row[1:][-12:]
    if len(last_cells) < 5 or not all(cell.isdecimal() and len(cell) < 19 for cell in last_cells):
        return set()
    increments = {int(current) - int(previous) for previous, current in pairwise(last_cells)}
    return increments if min(increments) > 0 else set()


def _has_text_over_numbers(row: Row, rows_below: list[Row]) -> bool:
    """Whether there are numeric columns, and `row` has text above all of them."""
    body = rows_below[:60]
    numeric_column_names = []
    for index, cell in enumerate(row[:60]):
        cells = [
            other_row[index]
            for other_row in body
            if index < len(other_row) and other_row[index].lower() not in MISSING_VALUES
        ]
        non_numeric_count = len(cells) - sum(map(is_number_like, cells))
        if (
            cell.lower() not in MISSING_VALUES
            and non_numeric_count <= 1 + len(cells) // 20
            and 2 * non_numeric_count < len(cells)
        ):
            numeric_column_names.append(cell)
    has_recurring_name = any(
        cell in other_row for cell in row[:2] if cell for other_row in rows_below
    )
    # The column names of a matrix recur as its row labels.
    return (
        bool(numeric_column_names)
        and not any(map(is_number_like, numeric_column_names))
        and (not has_recurring_name or len(numeric_column_names) > 4)
    )


def _locate_first_data_row(header_row: int, rows: list[Row]) -> HeaderLocation:
    """Skip a row of units, or the index name row that pandas writes below a two-level header."""
    rows_below = rows[header_row + 1 :]
    if len(rows_below) < 2:
        return HeaderLocation(header_row, header_row + 1)
    has_extra_row = _is_unit_row(rows_below[0]) and not any(
        rows_below[0][-1] in row for row in rows_below[1:]
    )
    has_extra_row |= _is_unit_row(rows_below[0][:1]) and _has_text_over_numbers(
        rows_below[0], rows_below[1:]
    )
    if header_row and len(rows_below[0]) == 1 and rows[header_row - 1][0] == "":
        has_extra_row |= rows_below[0][0] not in rows[header_row] and not find_named_endpoints(
            rows[header_row]
        )
    return HeaderLocation(header_row, header_row + 1 + has_extra_row)


def _is_unit_row(row: Row) -> bool:
    return all(not cell or _UNIT.fullmatch(cell) for cell in row)


def _count_nonempty(row: Row) -> int:
    return len(row) - row.count("")
