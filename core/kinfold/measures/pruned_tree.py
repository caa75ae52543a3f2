"""Pruning of a dendrogram to a limited number of leaves, for display."""

from typing import NamedTuple

import numpy as np

from kinfold.messages import truncate_text
from kinfold.model import Hierarchy, IntArray, Network

_MAX_NAME_LENGTH = 16


class Branch(NamedTuple):
    """A slice of `Hierarchy.leaves`: a cluster, or the collapsed side branches of a cluster."""

    start: int
    end: int
    cluster: int | None  # None for collapsed side branches
    parent: int | None  # index into the list of branches
    is_leaf: bool


def prune_hierarchy(hierarchy: Hierarchy, max_leaves: int) -> list[Branch]:
    """Expand only the most balanced merges; return the branches in depth-first preorder.

    Expanding the highest merges instead would use all `max_leaves` on single outlying nodes.
    """
    merge_indices = np.arange(hierarchy.n_nodes - hierarchy.max_communities, hierarchy.n_nodes - 1)
    min_child_sizes = hierarchy.sizes[hierarchy.merges[merge_indices]].min(axis=1)
    expanded_clusters = (
        hierarchy.n_nodes
        + merge_indices[np.lexsort((-merge_indices, -min_child_sizes))][: max_leaves - 1]
    )
    while True:
        branches = _expand_merges(hierarchy, expanded_clusters)
        excess_count = sum(branch.is_leaf for branch in branches) - max_leaves
        if excess_count <= 0:
            return branches
        expanded_clusters = expanded_clusters[: -max(excess_count // 2, 1)]


def _expand_merges(hierarchy: Hierarchy, expanded_clusters: IntArray) -> list[Branch]:
    sizes, offsets = hierarchy.sizes, hierarchy.leaf_offsets
    branches: list[Branch] = []

    def append_branch(cluster: int, parent: int | None) -> None:
        start, end, branch_index = (
            int(offsets[cluster]),
            int(offsets[cluster] + sizes[cluster]),
            len(branches),
        )
        # The larger child comes first, so merges on the cluster's heavy path share its offset.
        heavy_path = expanded_clusters[
            (offsets[expanded_clusters] == start) & (expanded_clusters <= cluster)
        ]
        branches.append(Branch(start, end, cluster, parent, is_leaf=len(heavy_path) == 0))
        if len(heavy_path) == 0:
            return
        top_cluster = int(heavy_path.max())
        if top_cluster == cluster:
            children = hierarchy.merges[cluster - hierarchy.n_nodes].tolist()
            for child in sorted(children, key=offsets.__getitem__):
                append_branch(child, branch_index)
        else:
            append_branch(top_cluster, branch_index)
            branches.append(
                Branch(start + int(sizes[top_cluster]), end, None, branch_index, is_leaf=True)
            )

    append_branch(len(sizes) - 1, None)
    return branches


def format_branch_name(network: Network, nodes: IntArray) -> str:
    """Name a branch by its highest-degree member and its size, omitting a numeric member id."""
    indptr = network.ties.indptr
    top_member = network.nodes[nodes[np.argmax(indptr[nodes + 1] - indptr[nodes])]]
    if len(nodes) == 1:
        return top_member
    if top_member.isdecimal():
        return f"{len(nodes):,} nodes"
    return f"{truncate_text(top_member, _MAX_NAME_LENGTH)} +{len(nodes) - 1:,}"
