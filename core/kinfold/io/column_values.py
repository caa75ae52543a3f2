"""Classify the columns of an edge table by their values."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kinfold.io.parsing.headers import is_number_like
from kinfold.io.parsing.numbers import parse_float_literals, sample_non_missing
from kinfold.io.parsing.rows import encode_values, is_unique, match_regex, to_mask
from kinfold.io.parsing.times import is_date_like
from kinfold.io.tabular.tables import Table

_DIRECTIONS = pa.array(["directed", "undirected", "mutual"])


def infer_endpoints_from_values(table: Table) -> tuple[int, int]:
    """Return the first two columns, unless the layout is `time a b` or `a relation b`."""
    if len(table.columns) < 3 or not len(table):
        return 0, 1
    if has_row_numbers(table):
        return 1, 2
    first_values, second_values, third_values = (
        pc.unique(cells.drop_null()) for cells in table.columns[:3]
    )
    if (
        _count_common_values(first_values, second_values) >= 0.2 * len(first_values)
        or min(map(len, (first_values, second_values, third_values))) == 0
    ):
        return 0, 1
    if (
        not is_numeric(second_values)
        and _count_common_values(first_values, third_values) > 0
        and _count_common_values(first_values, second_values) == 0
    ):
        has_few_relations = len(second_values) <= min(len(third_values) / 4, 10)
        is_same_domain = is_numeric(first_values) == is_numeric(third_values)
        return (
            (0, 2)
            if is_same_domain and (has_few_relations or not is_numeric(third_values))
            else (0, 1)
        )
    common_count = _count_common_values(second_values, third_values)
    if is_measurement(first_values) or (
        is_date_like(first_values) and (common_count or not is_numeric(third_values))
    ):
        return 1, 2
    has_no_loops = not to_mask(pc.equal(table.columns[1], table.columns[2])).any()
    is_same_domain = (
        common_count >= 0.5 * min(len(second_values), len(third_values)) and has_no_loops
    )
    is_text_pair = (
        not is_numeric(second_values) and not is_numeric(third_values) and common_count > 0
    )
    return (
        (1, 2)
        if is_numeric(first_values) and len(first_values) > 1 and (is_same_domain or is_text_pair)
        else (0, 1)
    )


def has_row_numbers(table: Table) -> bool:
    """Whether the first column counts the rows, and the next two are more alike than it is."""
    first_numbers = parse_float_literals(table.columns[0][:1000])
    if len(table) < 5 or first_numbers[0] not in (0, 1) or (np.diff(first_numbers) != 1).any():
        return False
    first, second, third = table.columns[:3]
    steps = parse_float_literals(second[:1000]) - first_numbers
    is_path = np.mean(steps == 1) > 0.8  # 1 2 w, 2 3 w, ...
    if is_path or to_mask(pc.equal(second, third)).any() or not is_unique(first):
        return False
    first_values, second_values, third_values = map(pc.unique, (first, second, third))
    return _compute_jaccard(second_values, third_values) > max(
        _compute_jaccard(first_values, second_values), 0.3
    )


def sample_cells(cells: pa.Array) -> pa.Array:
    return sample_non_missing(cells, 300)


def is_numeric(cells: pa.Array) -> bool:
    """Whether most cells are numeric. The remaining cells raise an error during parsing."""
    sample = sample_cells(cells).to_pylist()
    return sum(map(is_number_like, sample)) > len(sample) / 2


def is_date_text(cells: pa.Array) -> bool:
    return bool(np.isnan(parse_float_literals(sample_cells(cells))).all()) and is_date_like(cells)


def is_measurement(cells: pa.Array) -> bool:
    """Whether the cells are fractional numbers or dates, which cannot be node ids."""
    sample = sample_cells(cells)
    is_identifier = match_regex(sample, r"/|\..*\.")  # a DOI or an IP address
    fractional_count = int((match_regex(sample, r"^-?\d+[.,]\d*[1-9]") & ~is_identifier).sum())
    return fractional_count > len(sample) / 2 or is_date_text(cells)


def is_numeric_time(table: Table, index: int, endpoints: tuple[int, int]) -> bool:
    """Whether the column contains years, or large integers on repeated node pairs."""
    values = parse_float_literals(sample_cells(table.columns[index]))
    if not len(values) or (values != np.rint(values)).any():
        return False
    if values.min() >= 1800 and values.max() <= 2100:
        return True
    if np.median(values) < 1e5:
        return False
    (source_codes, _), (target_codes, target_ids) = (
        encode_values(table.columns[endpoint]) for endpoint in endpoints
    )
    return len(
        np.unique(source_codes.astype(np.int64) * (len(target_ids) + 1) + target_codes)
    ) < 0.75 * len(table)


def is_direction(cells: pa.Array) -> bool:
    sample = sample_cells(cells)
    return len(sample) > 0 and bool(to_mask(pc.is_in(pc.utf8_lower(sample), _DIRECTIONS)).all())


def _compute_jaccard(first_values: pa.Array, second_values: pa.Array) -> float:
    common_count = _count_common_values(first_values, second_values)
    return common_count / (len(first_values) + len(second_values) - common_count)


def _count_common_values(values: pa.Array, value_set: pa.Array) -> int:
    return int(to_mask(pc.is_in(values, value_set)).sum())
