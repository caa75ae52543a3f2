"""Partitions and covers. Both index their communities in order of decreasing size."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from kinfold.display import format_html
from kinfold.model.arrays import IntArray, compute_offsets, concatenate_ranges


@dataclass(frozen=True, eq=False)
class Partition:
    """Disjoint communities: each node belongs to exactly one.

    Attributes
    ----------
    labels : ndarray of int, shape (n_nodes,)
        The community index of each node, from 0, in the order of `Network.nodes`.
    sizes : ndarray of int, shape (n_communities,)
        The number of nodes in each community.
    membership : scipy.sparse.csr_array of shape (n_nodes, n_communities)
        1 where the node belongs to the community.

    Examples
    --------
    >>> import kinfold
    >>> partition = kinfold.Partition.from_labels([0, 0, 1])
    >>> partition.sizes.tolist()
    [2, 1]
    >>> partition.membership.toarray().tolist()
    [[1.0, 0.0], [1.0, 0.0], [0.0, 1.0]]
    """

    labels: IntArray

    _repr_html_ = format_html

    @classmethod
    def from_labels(cls, labels: ArrayLike) -> Partition:
        """Build a partition from arbitrary labels.

        Parameters
        ----------
        labels : array-like of shape (n_nodes,)
            One label per node, of any sortable type.

        Returns
        -------
        Partition
            Communities are renumbered by decreasing size, then by lowest node index.

        Examples
        --------
        >>> import kinfold
        >>> kinfold.Partition.from_labels(["x", "y", "y"]).labels.tolist()
        [1, 0, 0]
        """
        codes = np.asarray(labels)
        if codes.dtype.kind not in "iu" or ((codes < 0) | (codes > 4 * len(codes))).any():
            codes = np.unique(codes, return_inverse=True)[1]
        codes = codes.astype(np.int64, copy=False)
        sizes = np.bincount(codes)
        first_members = np.full(len(sizes), len(codes))
        np.minimum.at(first_members, codes, np.arange(len(codes)))
        used_codes = np.flatnonzero(sizes)
        code_to_label = np.empty(len(sizes), np.int32)
        code_to_label[used_codes[np.lexsort((first_members[used_codes], -sizes[used_codes]))]] = (
            np.arange(len(used_codes))
        )
        return cls(code_to_label[codes])

    @cached_property
    def sizes(self) -> IntArray:
        """The number of nodes in each community."""
        return np.bincount(self.labels)

    @cached_property
    def membership(self) -> sparse.csr_array:
        """The (n_nodes, n_communities) indicator matrix."""
        n_nodes = len(self.labels)
        csr_arrays = (np.ones(n_nodes), self.labels, np.arange(n_nodes + 1, dtype=np.int32))
        return sparse.csr_array(csr_arrays, shape=(n_nodes, len(self.sizes)))


@dataclass(frozen=True, eq=False)
class Cover:
    """Overlapping communities: a node belongs to any number of them, including none.

    Attributes
    ----------
    membership : scipy.sparse.csr_array of shape (n_nodes, n_communities)
        1 where the node belongs to the community.
    sizes : ndarray of int, shape (n_communities,)
        The number of nodes in each community.

    Examples
    --------
    >>> import kinfold
    >>> cover = kinfold.Cover.from_members([[0, 1, 2], [2, 3]], n_nodes=5)
    >>> cover.membership.sum(axis=1).tolist()
    [1.0, 1.0, 2.0, 1.0, 0.0]
    """

    membership: sparse.csr_array

    _repr_html_ = format_html

    @classmethod
    def from_members(cls, communities: Iterable[ArrayLike], n_nodes: int) -> Cover:
        """Build a cover from the members of each community.

        Parameters
        ----------
        communities : iterable of array-like of int
            The node indices of each community. Empty communities are dropped.
        n_nodes : int
            The number of nodes in the network.

        Returns
        -------
        Cover
            Communities are ordered by decreasing size, then lexicographically by members.

        Examples
        --------
        >>> import kinfold
        >>> kinfold.Cover.from_members([[2, 3], [0, 1, 2]], n_nodes=4).sizes.tolist()
        [3, 2]
        """
        member_arrays = [np.asarray(members, np.int32) for members in communities]
        labels = np.repeat(
            np.arange(len(member_arrays)), [len(members) for members in member_arrays]
        )
        return cls.from_pairs(
            labels, np.concatenate([np.empty(0, np.int32), *member_arrays]), n_nodes
        )

    @classmethod
    def from_pairs(cls, labels: IntArray, nodes: IntArray, n_nodes: int) -> Cover:
        """Build a cover from parallel arrays, ignoring duplicates; ordered as in `from_members`."""
        pairs = np.sort(labels.astype(np.int64) << 32 | nodes)
        pairs = pairs[np.diff(pairs, prepend=-1) > 0]
        starts = np.append(np.flatnonzero(np.diff(pairs >> 32, prepend=-1)), len(pairs))
        nodes, sizes = pairs.astype(np.int32), np.diff(starts)
        # Big-endian byte strings sort in the same order as integer lists, and much faster.
        encoded_nodes = nodes.astype(">i4").tobytes()
        sort_keys = [encoded_nodes[start:end] for start, end in pairwise((4 * starts).tolist())]
        order = np.array(sorted(range(len(sort_keys)), key=sort_keys.__getitem__), np.int64)
        order = order[np.argsort(-sizes[order], stable=True)]
        indptr = compute_offsets(sizes[order])
        entry_indices = concatenate_ranges(starts[order], sizes[order])
        csc_arrays = (np.ones(len(nodes)), nodes[entry_indices], indptr)
        return cls(sparse.csc_array(csc_arrays, shape=(n_nodes, len(order))).tocsr())

    @cached_property
    def sizes(self) -> IntArray:
        """The number of nodes in each community."""
        return np.bincount(self.membership.indices, minlength=self.membership.shape[1])


Communities = Partition | Cover


def list_members(communities: Communities) -> list[IntArray]:
    """Return the node indices of each community, in ascending order."""
    membership_csc = communities.membership.tocsc()
    return np.split(membership_csc.indices, membership_csc.indptr[1:])[:-1]
