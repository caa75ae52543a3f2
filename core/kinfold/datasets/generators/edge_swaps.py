"""Degree-preserving randomization by double edge swaps."""

from typing import NamedTuple

import numpy as np

from kinfold import progress
from kinfold.model import BoolArray, FloatArray, IntArray
from kinfold.runtime.compilation import kernel

_BATCH_SIZE = 1 << 18


class _EdgeHashTable(NamedTuple):
    """A hash table with separate chaining that maps a node pair to its edge index."""

    endpoints: IntArray
    bucket_heads: IntArray
    next_edge: IntArray


def swap_edges(
    endpoints: IntArray,
    edge_classes: IntArray,
    is_directed_class: BoolArray,
    swaps_per_edge: int,
    rng: np.random.Generator,
) -> IntArray:
    """Return `endpoints` (edges × 2, no duplicate pairs) after `swaps_per_edge` attempts per edge.

    Only edges of the same class are swapped (`edge_classes` is sorted and starts at 0), so each
    node keeps its degree per class. Classes with `is_directed_class` keep in- and out-degrees.
    The Markov chain is symmetric: a swap is as likely as its inverse.
    """
    edge_count = len(endpoints)
    bucket_heads = np.full(1 << (4 * edge_count).bit_length(), -1, np.int32)
    table = _EdgeHashTable(
        np.array(endpoints, np.int32, order="C"), bucket_heads, np.empty(edge_count, np.int32)
    )
    class_offsets = np.append(0, np.cumsum(np.bincount(edge_classes)))
    edge_classes = edge_classes.astype(np.int32)
    _populate_table(table)
    for batch_start in range(0, swaps_per_edge * edge_count, _BATCH_SIZE):
        progress.report(batch_start / (swaps_per_edge * edge_count), "Shuffling edges")
        draws = rng.random((min(_BATCH_SIZE, swaps_per_edge * edge_count - batch_start), 2))
        _apply_swaps(table, edge_classes, class_offsets, is_directed_class, draws)
    return table.endpoints


@kernel(error_model="numpy")
def _apply_swaps(
    table: _EdgeHashTable,
    edge_classes: IntArray,
    class_offsets: IntArray,
    is_directed_class: BoolArray,
    draws: FloatArray,
) -> None:
    """Replace a–b and c–d with a–d and c–b for each row of `draws` that selects a valid swap."""
    endpoints, bucket_heads, next_edge = table
    for draw_index in range(len(draws)):
        edge_ab, column_ab = divmod(int(draws[draw_index, 0] * 2 * len(endpoints)), 2)
        edge_class = edge_classes[edge_ab]
        edge_cd, column_cd = divmod(
            int(
                draws[draw_index, 1]
                * 2
                * (class_offsets[edge_class + 1] - class_offsets[edge_class])
            ),
            2,
        )
        edge_cd += class_offsets[edge_class]
        if is_directed_class[edge_class]:
            column_ab = column_cd = 1
        a, b = endpoints[edge_ab, 1 - column_ab], endpoints[edge_ab, column_ab]
        c, d = endpoints[edge_cd, 1 - column_cd], endpoints[edge_cd, column_cd]
        if a in (c, d) or b in (c, d):
            continue
        edge_ad, edge_cb = (
            _find_edge(endpoints, bucket_heads, next_edge, a, d),
            _find_edge(endpoints, bucket_heads, next_edge, c, b),
        )
        if (edge_ad < 0) != (edge_cb < 0):
            continue
        if edge_ad >= 0:
            # Both a–d and c–b exist. Swapping all four edges is what randomizes a dense network.
            column_ad, column_cb = int(endpoints[edge_ad, 1] == d), int(endpoints[edge_cb, 1] == b)
            has_direction_conflict = (
                is_directed_class[edge_classes[edge_ad]] and column_ad != column_cb
            )
            if edge_classes[edge_ad] != edge_classes[edge_cb] or has_direction_conflict:
                continue
            _replace_endpoint(endpoints, bucket_heads, next_edge, edge_ad, column_ad, b)
            _replace_endpoint(endpoints, bucket_heads, next_edge, edge_cb, column_cb, d)
        _replace_endpoint(endpoints, bucket_heads, next_edge, edge_ab, column_ab, d)
        _replace_endpoint(endpoints, bucket_heads, next_edge, edge_cd, column_cd, b)


@kernel
def _populate_table(table: _EdgeHashTable) -> None:
    endpoints, bucket_heads, next_edge = table
    for edge in range(len(endpoints)):
        bucket = _hash_edge(endpoints[edge, 0], endpoints[edge, 1], len(bucket_heads))
        next_edge[edge], bucket_heads[bucket] = bucket_heads[bucket], edge


@kernel(forceinline=True)
def _hash_edge(u: int, v: int, bucket_count: int) -> int:
    hash_value = (min(u, v) * 0x7FEB352D + max(u, v)) * 0x2545F4914F6CDD1D
    return (hash_value >> 32) & (bucket_count - 1)


@kernel(forceinline=True)
def _find_edge(
    endpoints: IntArray, bucket_heads: IntArray, next_edge: IntArray, u: int, v: int
) -> int:
    edge = bucket_heads[_hash_edge(u, v, len(bucket_heads))]
    while edge >= 0:
        source, target = endpoints[edge, 0], endpoints[edge, 1]
        if (source == u and target == v) or (source == v and target == u):
            break
        edge = next_edge[edge]
    return edge


@kernel(forceinline=True)
def _replace_endpoint(
    endpoints: IntArray,
    bucket_heads: IntArray,
    next_edge: IntArray,
    edge: int,
    column: int,
    node: int,
) -> None:
    bucket = _hash_edge(endpoints[edge, 0], endpoints[edge, 1], len(bucket_heads))
    previous_edge = bucket_heads[bucket]
    if previous_edge == edge:
        bucket_heads[bucket] = next_edge[edge]
    else:
        while next_edge[previous_edge] != edge:
            previous_edge = next_edge[previous_edge]
        next_edge[previous_edge] = next_edge[edge]
    endpoints[edge, column] = node
    bucket = _hash_edge(endpoints[edge, 0], endpoints[edge, 1], len(bucket_heads))
    next_edge[edge], bucket_heads[bucket] = bucket_heads[bucket], edge
