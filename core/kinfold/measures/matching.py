"""Matching of communities between two results, by overlap."""

import numpy as np
from scipy import sparse

from kinfold.model import BoolArray, Communities, IntArray


def count_overlaps(first: Communities, second: Communities) -> sparse.coo_array:
    """Return the intersection size of each community of `first` with each of `second`."""
    return (first.membership.T @ second.membership).tocoo()


def match_communities(first: Communities, second: Communities) -> IntArray:
    """Map each community of `first` to one of `second` or -1: one-to-one, greedily by overlap."""
    overlaps = count_overlaps(first, second)
    order = np.lexsort((overlaps.col, overlaps.row, -overlaps.data))
    matches, matched_indices = [-1] * overlaps.shape[0], set()
    for first_index, second_index in zip(
        overlaps.row[order].tolist(), overlaps.col[order].tolist(), strict=True
    ):
        if matches[first_index] < 0 and second_index not in matched_indices:
            matches[first_index] = second_index
            matched_indices.add(second_index)
    return np.array(matches, dtype=np.int64)


def find_mismatched_nodes(
    first: Communities, second: Communities, node_mask: BoolArray | None = None
) -> IntArray:
    """Return the nodes in `node_mask` whose communities in `first` and `second` do not match."""
    matches = match_communities(first, second)
    matched_indices = np.flatnonzero(matches >= 0)
    common_membership = first.membership[:, matched_indices].multiply(
        second.membership[:, matches[matched_indices]]
    )
    membership_counts = np.maximum(
        np.diff(first.membership.indptr), np.diff(second.membership.indptr)
    )
    return np.flatnonzero(
        (common_membership.sum(axis=1) < membership_counts)
        & (True if node_mask is None else node_mask)
    )
