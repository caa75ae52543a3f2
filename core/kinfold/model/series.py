"""Time series with a shared time axis."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kinfold.display import format_html
from kinfold.model.arrays import FloatArray
from kinfold.model.network import Network


@dataclass(frozen=True, eq=False, repr=False)
class Series:
    """A table of time series, as returned by `kinfold.read_series`.

    Attributes
    ----------
    name : str
        The display name.
    network : Network
        An edgeless network that stores the series ids, their attributes and the import log.
    values : ndarray of float, shape (n_series, n_times)
        The values in ascending time order, NaN where missing.
    """

    name: str
    network: Network
    values: FloatArray

    _repr_html_ = format_html

    @cached_property
    def digest(self) -> str:
        """A SHA-256 hash of the ids, attributes and values, used as the cache key."""
        hasher = hashlib.sha256(self.network.digest.encode())
        hasher.update(np.ascontiguousarray(self.values).data)
        return hasher.hexdigest()

    def __repr__(self) -> str:
        return f"<Series: {len(self.values):,} series at {self.values.shape[1]:,} times>"
