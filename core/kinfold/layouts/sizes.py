"""Node radii, in layout coordinates."""

import numpy as np
from numpy.typing import ArrayLike

from kinfold.model.arrays import FloatArray

MIN_RADIUS, MEAN_VALUE_RADIUS, BASE_MAX_RADIUS = 6.0, 10.0, 26.0


def node_radii(values: ArrayLike) -> FloatArray:
    """Map a non-negative node measure to radii, independent of its unit.

    Area increases with the value: zero has radius 6 and the mean has radius 10. Radii approach an
    upper limit, which is 26 for up to 100 nodes and increases with the node count.

    Parameters
    ----------
    values : array-like of shape (n_nodes,)
        The measure, such as the degree. Negative and non-finite values are treated as zero.

    Returns
    -------
    ndarray of shape (n_nodes,)
        The radii, in the units of `kinfold.layout`. All are 10 if the values are equal.

    Examples
    --------
    >>> from kinfold.layouts.sizes import node_radii
    >>> node_radii([0, 1, 2]).round(1).tolist()
    [6.0, 10.0, 12.3]
    """
    clipped_values = np.nan_to_num(np.asarray(values, np.float64), posinf=0).clip(0)
    if not clipped_values.any():
        return np.full(len(clipped_values), MEAN_VALUE_RADIUS)
    max_radius = BASE_MAX_RADIUS * max(1.0, len(clipped_values) / 100) ** 0.15
    min_area, area_range = MIN_RADIUS**2, max_radius**2 - MIN_RADIUS**2
    half_saturation = area_range / (MEAN_VALUE_RADIUS**2 - min_area) - 1
    relative_values = clipped_values / clipped_values.mean()
    return np.sqrt(min_area + area_range * relative_values / (relative_values + half_saturation))
