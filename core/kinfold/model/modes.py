"""Recognize the two modes of a network from a node attribute."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from kinfold.model.arrays import BoolArray, IntArray

MODE_ATTRIBUTE = "mode"
MODE_ATTRIBUTE_NAMES = (MODE_ATTRIBUTE, "bipartite")  # Kinfold's and NetworkX's conventions


def find_modes(
    attributes: pd.DataFrame,
    sources: IntArray,
    targets: IntArray,
    names: Collection[str] = MODE_ATTRIBUTE_NAMES,
) -> BoolArray | None:
    """Return the modes from the first of `names` that has two values and differs on every edge."""
    for name in names:
        if name in attributes and len(sources) and attributes[name].notna().all():
            codes, values = pd.factorize(attributes[name].astype("str"), sort=True)
            if len(values) == 2 and (codes[sources] != codes[targets]).all():
                return np.asarray(codes == 1)
    return None
