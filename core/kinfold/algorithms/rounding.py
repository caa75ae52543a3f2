"""Rounding that makes tie-breaking independent of the scale of the weights."""

import numpy as np

from kinfold.model import FloatArray, IntArray

_SIGNIFICANT_DIGITS = 12
_MANTISSA_BITS = 32


def sort_nodes_by_score(scores: FloatArray) -> IntArray:
    """Return nodes by descending score, rounded to 12 significant digits, then by index."""
    magnitudes = 10.0 ** np.floor(np.log10(np.where(scores > 0, scores, 1.0)))
    rounded_scores = np.round(scores / magnitudes, _SIGNIFICANT_DIGITS - 1) * magnitudes
    nodes = np.argsort(-rounded_scores)
    return sort_nodes_by_key(np.cumsum(np.diff(rounded_scores[nodes], prepend=0) != 0), nodes)


def sort_nodes_by_key(keys: IntArray, nodes: IntArray) -> IntArray:
    """Return `nodes` sorted by key, then by index; several times faster than a stable sort."""
    return np.sort(keys.astype(np.int64) << 32 | nodes).astype(np.uint32)


def normalize_weights(weights: FloatArray) -> FloatArray:
    """Scale `weights` to mean 1, rounded so that the result is bitwise scale-invariant."""
    mantissas, exponents = np.frexp(weights * len(weights) / weights.sum())
    return np.ldexp(np.round(np.ldexp(mantissas, _MANTISSA_BITS)), exponents - _MANTISSA_BITS)
