"""The disparity filter of Serrano, Boguñá and Vespignani (2009)."""

import numpy as np

from kinfold.model import FloatArray
from kinfold.model.arrays import Edges


def compute_disparity(edges: Edges, directed: bool) -> FloatArray:
    """Return each edge's p-value (1 − w / s)^(k − 1), the smaller of those at its endpoints.

    Weights count by absolute value. A directed edge is tested among the outgoing edges of its
    source and the incoming edges of its target. A self-loop has p-value 1.
    """
    is_edge = edges.sources != edges.targets
    sources, targets, weights = (array[is_edge] for array in edges)
    target_offset = sources.max(initial=0) + 1 if directed else 0
    endpoints = np.concatenate([sources, targets + target_offset])
    weights = np.tile(np.abs(weights), 2)
    fractions = weights / np.bincount(endpoints, weights)[endpoints]
    endpoint_p_values = (1 - fractions) ** (np.bincount(endpoints)[endpoints] - 1)
    p_values = np.ones(len(is_edge))
    p_values[is_edge] = endpoint_p_values.reshape(2, -1).min(axis=0)
    return p_values
