"""Networks, interactions and series in a workspace."""

import sys
from typing import Any

import numpy as np
import pyarrow as pa

from kinfold.errors import InputError
from kinfold.io import limits
from kinfold.model import Edges, FloatArray, IntArray, Network, TemporalNetwork
from kinfold.model.arcs import WEIGHT_LIMITS, sum_repeated_arcs
from kinfold.model.dataset import Dataset
from kinfold.model.series import Series
from kinfold.workspace.integrity import check_indices, check_integrity, check_range
from kinfold.workspace.manifest import DataEntry, TimesEntry
from kinfold.workspace.tables import INDEX, NUMBER, TEXT, ArchiveDirectory

_NODES = {"id": TEXT}
_EDGES = {"source": INDEX, "target": INDEX, "weight": NUMBER}
_INTERACTIONS = _EDGES | {"time": NUMBER}
_VALUES = {"value": NUMBER}
_MODES = {"mode": pa.bool_()}
_END_TIMES = {"end": NUMBER}
_MAX_TIMESTAMP = 1e12  # seconds from 1970


def write_data(directory: ArchiveDirectory, data: Dataset | Series) -> dict[str, Any]:
    network = data.network
    directory.write_columns("nodes", _NODES, network.nodes)
    directory.write_columns("edges", _EDGES, *network.signed_edges)
    entry: dict[str, Any] = {
        "kind": "series" if isinstance(data, Series) else "network",
        "name": data.name,
        "directed": network.directed,
        "receipt": network.notes,
        "attributes": directory.write_frame("attributes", network.attributes),
        "edge_attributes": directory.write_frame("edge-attributes", network.edge_attributes),
        "signed": _has_negative_weights(data),
        "modes": network.modes is not None,
    }
    if network.modes is not None:
        directory.write_columns("modes", _MODES, network.modes)
    if isinstance(data, Series):
        directory.write_columns("values", _VALUES, data.values.ravel())
    elif temporal := data.temporal:
        directory.write_columns("ties", _INTERACTIONS, *temporal.interactions, temporal.times)
        entry["times"] = {"clock": temporal.clock, "labels": temporal.labels}
        if temporal.end_times is not None:
            directory.write_columns("end-times", _END_TIMES, temporal.end_times)
            entry["times"]["end_times"] = True
    elif data.time_error:
        entry["time_problem"] = str(data.time_error)
    return entry


def read_data(directory: ArchiveDirectory, entry: DataEntry) -> Dataset | Series:
    network = _read_network(directory, entry)
    if entry.kind == "series":
        (values,) = directory.read_columns("values", _VALUES)
        check_integrity(not np.isinf(values).any(), "some values are infinite")
        return Series(entry.name, network, values.reshape(network.n_nodes, -1))
    temporal = (
        _read_interactions(directory, entry.times, network, entry.signed) if entry.times else None
    )
    time_error = InputError(entry.time_error) if entry.time_error else None
    return Dataset(entry.name, network, temporal, time_error=time_error)


def _read_network(directory: ArchiveDirectory, entry: DataEntry) -> Network:
    """The nodes stay in their saved order, since every result refers to them by index."""
    ids = tuple(directory.read_columns("nodes", _NODES)[0].tolist())
    limits.check_count(len(ids), limits.MAX_NODES, "nodes")
    check_integrity(0 < len(ids) == len(set(ids)), "nodes is empty or has duplicate ids")
    attributes = directory.read_frame("attributes", entry.attributes)
    has_all_rows = attributes.columns.empty or len(attributes) == len(ids)
    check_integrity(has_all_rows, f"attributes does not have {len(ids):,} rows")
    edges = _check_edges(len(ids), entry.signed, *directory.read_columns("edges", _EDGES))
    arcs, negative_arcs = (
        sum_repeated_arcs(
            Edges(edges.sources[mask], edges.targets[mask], np.abs(edges.weights[mask])),
            len(ids),
            entry.directed,
        )
        for mask in (edges.weights > 0, edges.weights < 0)
    )
    modes = directory.read_columns("modes", _MODES)[0] if entry.modes else None
    check_integrity(modes is None or len(modes) == len(ids), "modes does not list every node")
    network = Network(
        ids,
        arcs,
        entry.directed,
        attributes.reindex(range(len(ids))),
        entry.import_log,
        negative_arcs=negative_arcs if len(negative_arcs.indices) else None,
        modes=modes,
        edge_attributes=directory.read_frame("edge-attributes", entry.edge_attributes),
    )
    has_all_rows = not entry.edge_attributes or len(network.edge_attributes) == network.n_edges
    check_integrity(has_all_rows, "edge-attributes does not list every edge")
    return network


def _read_interactions(
    directory: ArchiveDirectory, entry: TimesEntry, network: Network, is_signed: bool
) -> TemporalNetwork:
    sources, targets, weights, times = directory.read_columns("ties", _INTERACTIONS)
    time_ranges = {
        "date": (-_MAX_TIMESTAMP, _MAX_TIMESTAMP),
        "number": (-sys.float_info.max, sys.float_info.max),
        "label": (0, len(entry.labels) - 1),
    }
    check_integrity(len(times), "a study has times but no interactions")
    check_range(times, *time_ranges[entry.clock], "times")
    interactions = _check_edges(network.n_nodes, is_signed, sources, targets, weights)
    end_times = None
    if entry.end_times:
        (end_times,) = directory.read_columns("end-times", _END_TIMES)
        check_integrity(len(end_times) == len(times), "end-times does not list every interaction")
        check_range(end_times, *time_ranges[entry.clock], "end times")
    return TemporalNetwork(network, interactions, times, entry.clock, entry.labels, end_times)


def _has_negative_weights(data: Dataset | Series) -> bool:
    """An interaction may be negative although the sum for its pair is positive."""
    if (
        isinstance(data, Dataset)
        and data.temporal
        and (data.temporal.interactions.weights < 0).any()
    ):
        return True
    return data.network.negative_arcs is not None


def _check_edges(
    n_nodes: int, is_signed: bool, sources: IntArray, targets: IntArray, weights: FloatArray
) -> Edges:
    limits.check_count(len(sources), limits.MAX_ROWS, "edges")
    low, high = WEIGHT_LIMITS
    # An edge is a sum of rows, so it may exceed the limit of one row.
    check_range(np.abs(weights) if is_signed else weights, low, high * limits.MAX_ROWS, "weights")
    return Edges(
        check_indices(sources, n_nodes, "nodes"), check_indices(targets, n_nodes, "nodes"), weights
    )
