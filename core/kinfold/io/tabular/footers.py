"""Detect and drop the totals and footnotes that spreadsheets and reports append to a table."""

import re

import numpy as np
import pyarrow.compute as pc

from kinfold.io.parsing.headers import Row, is_number_like
from kinfold.io.parsing.numbers import MISSING_VALUES
from kinfold.io.parsing.rows import Rows, to_mask
from kinfold.messages import format_count, format_quoted
from kinfold.model.arrays import FloatArray

_TOTAL = r"(?:grand )?totals?|sum|summe|gesamt|合计|总计|合計|итого"
_SUMMARY = rf"(?:{_TOTAL}|average|avg|mean|median|mittelwert|平均值?):?"
# These can also be node ids, so they match only below a summary row.
_STATISTIC = r"(?:(?:min|max)(?:imum)?|count|n|sd|st(?:d|andard)?\.? ?(?:dev\w*)?|variance):?"
_FOOTNOTE = r"(?:sources?|notes?|quelle|数据来源|来源|备?注)[:：].*|\(\d+ rows?(?: affected)?\)"
_MAX_FOOTER_ROWS = 30


def drop_footer(body: Rows, first_rows: list[Row]) -> Rows:
    """Drop footer and subtotal rows. `first_rows` provides examples of valid node ids."""
    footer_start = len(body)
    for index in range(len(body) - 1, max(len(body) - _MAX_FOOTER_ROWS, 0), -1):
        row = body.get_row(index)
        has_gap_above = body.line_numbers[index] > body.line_numbers[index - 1] + 1
        if _is_footer_start(row, first_rows) or (has_gap_above and _is_sentence(row, first_rows)):
            footer_start = index
        elif not _is_footer_continuation(row):
            break
    notes = [
        f"Skipped {body.unit} {body.line_numbers[index]}, below the data: "
        f"{format_quoted(' '.join(body.get_row(index)))}."
        for index in range(footer_start, len(body))
    ]
    return _drop_subtotals(body.select_rows(slice(footer_start)).with_notes(*notes))


def is_total(label: str, values: FloatArray) -> bool:
    """Whether `label` denotes a total and the last row of `values` is the sum of the others."""
    if len(values) < 3 or not _is_full_match(rf"(?:(?:row|column) )?(?:{_TOTAL}|all):?", label):
        return False
    return np.allclose(np.nansum(values[:-1], axis=0), np.nan_to_num(values[-1]), rtol=1e-3)


def _is_footer_start(row: Row, first_rows: list[Row]) -> bool:
    label, *trailing_cells = [cell for cell in row if cell]
    if sum(label in other_row for other_row in first_rows) > (
        row in first_rows
    ):  # the label is a node id
        return False
    if _is_full_match(_FOOTNOTE, label):
        return not trailing_cells or label.endswith((":", "："))
    is_summary = _is_full_match(_SUMMARY, label) or (
        "" in row and _is_full_match(r"total \w+:?", label)
    )
    return is_summary and _is_numeric_or_missing(trailing_cells)


def _is_sentence(row: Row, first_rows: list[Row]) -> bool:
    """Whether the row is a single cell with too many words to be the id of an isolated node."""
    max_word_count = max(
        [
            2,
            *(
                len(cell.split())
                for other_row in first_rows
                if other_row[1:]
                for cell in other_row[:2]
            ),
        ]
    )
    return len(row) == 1 and len(row[0].split()) > max_word_count + 1


def _is_footer_continuation(row: Row) -> bool:
    label, *trailing_cells = [cell for cell in row if cell]
    return not trailing_cells or (
        _is_full_match(_STATISTIC, label) and _is_numeric_or_missing(trailing_cells)
    )


def _drop_subtotals(body: Rows) -> Rows:
    """Drop Excel's subtotal rows, such as "Ann Total" after the rows for "Ann"."""
    labels = body.get_column(0)
    if not to_mask(pc.ends_with(labels, " Total")).any():
        return body
    subtotal_labels = pc.binary_join_element_wise(labels[:-1], "Total", " ")
    is_subtotal = np.append(False, to_mask(pc.equal(labels[1:], subtotal_labels)))
    note = f"Skipped {format_count(is_subtotal.sum(), 'subtotal')}."
    return body.select_rows(~is_subtotal).with_notes(note) if is_subtotal.any() else body


def _is_numeric_or_missing(cells: Row) -> bool:
    return all(is_number_like(cell) or cell.lower() in MISSING_VALUES for cell in cells)


def _is_full_match(pattern: str, cell: str) -> bool:
    return bool(re.fullmatch(pattern, cell, re.IGNORECASE | re.DOTALL))
