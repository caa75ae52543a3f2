"""Add a detection's communities and positions to its network, for conversion to a graph."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from kinfold.errors import InputError
from kinfold.layouts.neutral import layout
from kinfold.model import Detection, FloatArray, Network, Partition


def annotate_network(detection: Detection, positions: bool | FloatArray) -> Network:
    network = detection.network
    columns = {
        "community": _list_memberships(detection, range(1, len(detection.grouping.sizes) + 1))
    }
    if names := getattr(detection, "names", None):
        columns["community_name"] = _list_memberships(detection, names)
    if positions is not False:
        coordinates = layout(network) if positions is True else np.asarray(positions)
        if coordinates.shape != (network.n_nodes, 2):
            raise InputError(
                f"positions must be True, False or an array of shape ({network.n_nodes}, 2), "
                f"got shape {coordinates.shape}."
            )
        columns |= {"x": pd.Series(coordinates[:, 0]), "y": pd.Series(coordinates[:, 1])}
    attributes = network.attributes.rename(columns={name: f"{name} (original)" for name in columns})
    return replace(network, attributes=attributes.assign(**columns))


def _list_memberships(detection: Detection, values: Any) -> pd.Series:
    """Return each node's entry of `values`, or for a cover the list of its entries."""
    if isinstance(detection.grouping, Partition):
        return pd.Series(values).take(detection.grouping.labels).reset_index(drop=True)
    rows = detection.grouping.membership.tolil().rows
    return pd.Series([[values[community] for community in row] for row in rows], dtype=object)
