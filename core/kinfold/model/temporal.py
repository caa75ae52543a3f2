"""Networks of timestamped interactions."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from kinfold.display import format_html
from kinfold.model.arrays import Edges, FloatArray
from kinfold.model.network import Network

# The unit of `times`: Unix seconds (UTC), plain numbers such as years, or indices into `labels`.
Clock = Literal["date", "number", "label"]


@dataclass(frozen=True, eq=False)
class TemporalNetwork:
    """Timestamped interactions, as returned by `kinfold.read_temporal`.

    Attributes
    ----------
    network : Network
        The network aggregated over all times, with the ids, direction, attributes and import log.
    interactions : Edges
        Unsorted interactions, as indices into `network.nodes`. Weights are negative only in a
        signed network.
    times : ndarray of float, shape (n_interactions,)
        The time of each interaction.
    clock : {"date", "number", "label"}
        The unit of `times`: Unix seconds (UTC), plain numbers, or indices into `labels`.
    labels : tuple of str
        The ordered snapshot names, if `clock` is "label".
    end_times : ndarray of float or None
        For edges with a duration, the inclusive end of each interaction; `times` holds its start.
        Both are finite: an open bound is the first or last time in the data.
    """

    network: Network
    interactions: Edges
    times: FloatArray
    clock: Clock
    labels: tuple[str, ...] = ()
    end_times: FloatArray | None = None

    _repr_html_ = format_html

    @cached_property
    def digest(self) -> str:
        """A SHA-256 hash of the content in storage order, used as the cache key."""
        hasher = hashlib.sha256(repr((self.network.digest, self.clock, self.labels)).encode())
        end_times = () if self.end_times is None else (self.end_times,)
        for array in (*self.interactions, self.times, *end_times):
            hasher.update(np.ascontiguousarray(array).data)
        return hasher.hexdigest()
