"""Starting labels, from static partitions of the snapshots aggregated over time windows."""

import numpy as np
from scipy import sparse

from kinfold.algorithms.propagation.multilevel import Level, move_nodes, optimize_partition
from kinfold.algorithms.rounding import sort_nodes_by_score
from kinfold.evolution.multislice.graph import SliceGraph
from kinfold.model import Adjacency, IntArray
from kinfold.model.arrays import divide_where_positive

_FRAGMENT_RESOLUTION = 2.0  # errs toward small communities, which `merge_blocks` can repair


def propose_fragments(graph: SliceGraph, window_count: int) -> IntArray:
    """Label small communities in each window. Local moving alone has no resolution limit."""
    level, copy_to_vertex = _build_level(
        graph, _assign_windows(graph, window_count), _FRAGMENT_RESOLUTION
    )
    labels = np.arange(len(level.importance), dtype=np.uint32)
    move_nodes(level, labels, 0.5)
    return labels[copy_to_vertex].astype(np.int64)


def propose_splits(graph: SliceGraph, labels: IntArray, window_count: int) -> IntArray:
    """Subdivide each community in each window. Its largest part keeps the label."""
    parents = np.unique(
        labels * window_count + _assign_windows(graph, window_count), return_inverse=True
    )[1]
    level, copy_to_vertex = _build_level(graph, parents, 0.8)
    singletons = np.arange(len(level.importance), dtype=np.uint32)
    parts = optimize_partition(level, singletons, 0.5)[copy_to_vertex].astype(np.int64)
    part_to_parent, sizes = np.zeros(parts.max() + 1, np.int64), np.bincount(parts)
    part_to_parent[parts] = parents
    order = np.argsort(-sizes, kind="stable")
    keeps_label = np.bincount(parts, level.importance[copy_to_vertex]) == 0
    keeps_label[order[np.unique(part_to_parent[order], return_index=True)[1]]] = True
    return np.where(keeps_label[parts], labels, labels.max() + 1 + parts)


def _assign_windows(graph: SliceGraph, window_count: int) -> IntArray:
    return graph.snapshot * window_count // len(graph.volumes)


def _build_level(graph: SliceGraph, parents: IntArray, resolution: float) -> tuple[Level, IntArray]:
    """Aggregate each node's copies within a parent, which has its own null model and edges."""
    keys, copy_to_vertex = np.unique(
        parents * len(graph.node_offsets) + graph.node, return_inverse=True
    )
    rows, (_, columns, weights) = graph.adjacency.compute_row_indices(), graph.adjacency
    is_internal = parents[rows] == parents[columns]
    endpoints = copy_to_vertex[rows[is_internal]], copy_to_vertex[columns[is_internal]]
    adjacency = Adjacency.from_matrix(
        sparse.coo_array((weights[is_internal], endpoints), (len(keys), len(keys)))
    )
    strengths, vertex_parents = adjacency.compute_strengths(), keys // len(graph.node_offsets)
    volumes = np.bincount(vertex_parents, strengths)[vertex_parents]
    scaled = divide_where_positive(strengths, np.sqrt(2 * volumes / resolution))
    level = Level(
        adjacency.as_unsigned(),
        np.column_stack([scaled, scaled]),
        strengths,
        sort_nodes_by_score(strengths),
    )
    return level, copy_to_vertex
