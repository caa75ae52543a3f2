"""Measure how far the data departs from the model's assumption of independent snapshots."""

import numpy as np

from kinfold.evolution.multislice.graph import SliceGraph
from kinfold.model import IntArray
from kinfold.runtime.compilation import kernel

_MAX_SMOOTHING = 6.0


@kernel
def estimate_redundancy(graph: SliceGraph, labels: IntArray) -> float:
    """Return the number of edges that carry one edge's worth of independent evidence.

    An edge that recurs more often than its community in `labels` explains is not new evidence.
    This covers lasting edges, overlapping windows and cumulative snapshots.
    """
    indptr, indices, _ = graph.adjacency
    degrees = np.zeros(len(labels))  # inside the community
    for copy, label in enumerate(labels):
        for edge in range(indptr[copy], indptr[copy + 1]):
            degrees[copy] += labels[indices[edge]] == label
    volumes, marked_by = np.bincount(labels, degrees), np.full(len(labels), -1)
    total, recurring, expected = 0, 0, 0.0
    for copy, previous in enumerate(graph.previous):
        if previous < 0:
            continue
        for edge in range(indptr[previous], indptr[previous + 1]):
            marked_by[indices[edge]] = copy
        for edge in range(indptr[copy], indptr[copy + 1]):
            neighbor = graph.previous[indices[edge]]
            if neighbor >= 0 and graph.snapshot[neighbor] == graph.snapshot[previous]:
                total += 1
                recurring += marked_by[neighbor] == copy
                if labels[neighbor] == labels[previous] and degrees[previous] and degrees[neighbor]:
                    other_volume = volumes[labels[previous]] - degrees[previous]
                    expected += min(degrees[previous] * degrees[neighbor] / other_volume, 1.0)
    repeated_fraction = max(recurring - expected, 0.0) / (total - expected + 1)
    return len(indices) / (len(indices) - repeated_fraction * total)


@kernel
def compute_repeats_per_pair(graph: SliceGraph) -> float:
    """Return the mean number of snapshots in which an adjacent pair of nodes has an edge."""
    indptr, indices, _ = graph.adjacency
    marked_by, pair_count = np.full(len(graph.node_offsets), -1), 0
    for copy in graph.node_copies:
        for edge in range(indptr[copy], indptr[copy + 1]):
            pair_count += marked_by[graph.node[indices[edge]]] != graph.node[copy]
            marked_by[graph.node[indices[edge]]] = graph.node[copy]
    return len(indices) / pair_count


def estimate_smoothing(graph: SliceGraph, labels: IntArray) -> float:
    """Return 1 plus the mean number of label changes per node that are later reversed.

    Excursions that end where they began, such as lunch breaks, are fluctuation around a stable
    structure. Lasting changes add nothing.
    """
    is_arrival = (graph.previous < 0) | (labels[graph.previous] != labels)
    visits = graph.node[is_arrival] * (labels.max() + 1) + labels[is_arrival]
    return_count = len(visits) - len(np.unique(visits))
    return min(1 + 2 * return_count / np.count_nonzero(graph.previous < 0), _MAX_SMOOTHING)
