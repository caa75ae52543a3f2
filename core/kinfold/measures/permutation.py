"""Permutation tests."""

import numpy as np

from kinfold.model import FloatArray


def compute_p_value(null_distribution: FloatArray, observed: float | FloatArray) -> float:
    """Return the one-sided p-value. The observation counts as a draw, so it is never 0."""
    exceedance_count = int(np.count_nonzero(null_distribution >= observed))
    return (1 + exceedance_count) / (1 + len(null_distribution))
