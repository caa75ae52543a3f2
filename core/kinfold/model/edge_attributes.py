"""Merge the attributes of repeated node pairs into one row per edge."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from kinfold.model.arrays import FloatArray, IntArray, compute_offsets
from kinfold.model.ordering import argsort_natural

MULTI_VALUE_SEPARATOR = " | "


def merge_edge_rows(rows: pd.DataFrame, edge_indices: IntArray, n_edges: int) -> pd.DataFrame:
    """Return one row per edge, independent of the order of `rows`. Index -1 discards a row.

    Numbers are averaged; other values that differ are joined. Empty columns are dropped.
    """
    is_retained = edge_indices >= 0
    merged_columns = {}
    for name, column in rows.items():
        has_value = is_retained & column.notna().to_numpy()
        if has_value.any():
            merged_columns[name] = _merge_column(
                column[has_value], edge_indices[has_value], n_edges
            )
    return pd.DataFrame(merged_columns)


def join_distinct_values(cells: pa.Array, group_indices: IntArray, group_count: int) -> pa.Array:
    """Join the distinct strings of each group in natural order. An empty group gives null."""
    encoded = pc.dictionary_encode(cells)
    codes, values = encoded.indices.fill_null(-1).to_numpy(), encoded.dictionary
    order, value_count = argsort_natural(values), max(len(values), 1)
    is_valid = (group_indices >= 0) & (codes >= 0)
    keys = np.sort(
        group_indices[is_valid].astype(np.int64) * value_count + np.argsort(order)[codes[is_valid]]
    )
    keys = keys[np.diff(keys, prepend=-1) != 0]
    counts = np.bincount(keys // value_count, minlength=group_count)
    value_lists = pa.ListArray.from_arrays(
        compute_offsets(counts), values.take(order[keys % value_count]), mask=pa.array(counts == 0)
    )
    return pc.binary_join(value_lists, pa.scalar(MULTI_VALUE_SEPARATOR, values.type))


def _merge_column(column: pd.Series, edge_indices: IntArray, n_edges: int) -> pd.Series:
    column = column.infer_objects()
    if column.dtype.kind in "biuf":
        values = column.to_numpy()
        edge_values = np.zeros(n_edges, values.dtype)
        edge_values[edge_indices] = values
        counts = np.bincount(edge_indices, minlength=n_edges)
        is_conflict = edge_values[edge_indices] != values
        if not is_conflict.any():
            merged = pd.Series(edge_values)
            if not counts.all() and values.dtype.kind != "f":
                merged = merged.convert_dtypes()
            return merged.where(counts > 0)
        if values.dtype.kind != "b":
            has_conflict = np.bincount(edge_indices[is_conflict], minlength=n_edges) > 0
            rows = has_conflict[edge_indices]
            means = _sum_sorted(values[rows], edge_indices[rows], n_edges) / counts.clip(1)
            return pd.Series(np.where(has_conflict, means, edge_values)).where(counts > 0)
    text = pa.chunked_array(pa.array(column.astype("str"))).combine_chunks()
    return join_distinct_values(text, edge_indices, n_edges).to_pandas().astype("str")


def _sum_sorted(values: FloatArray, edge_indices: IntArray, n_edges: int) -> FloatArray:
    """Sum in ascending order, so that the rounding does not depend on the row order."""
    order = np.argsort(values)
    return np.bincount(edge_indices[order], values[order], n_edges)
