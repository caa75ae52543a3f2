"""Detections in a workspace. Opening one does not run its method again."""

import math
from typing import Any

import numpy as np
import pandas as pd

from kinfold.algorithms.hierarchies.cutting import LEVELS_TABLE
from kinfold.algorithms.hierarchies.girvan_newman import REMOVED_EDGES_TABLE
from kinfold.algorithms.registry import Family, methods
from kinfold.measures.levels import compute_level_modularity
from kinfold.model import Communities, Cover, Detection, Hierarchy, Network, Partition
from kinfold.workspace.integrity import (
    CorruptWorkspaceError,
    check_indices,
    check_integrity,
    check_range,
)
from kinfold.workspace.manifest import DetectionEntry, HierarchyEntry
from kinfold.workspace.tables import INDEX, NUMBER, ArchiveDirectory

_MEMBERS = {"node": INDEX, "community": INDEX}
_MERGES = {"left": INDEX, "right": INDEX, "height": NUMBER}


def write_detection(directory: ArchiveDirectory, detection: Detection) -> dict[str, Any]:
    directory.write_columns("members", _MEMBERS, *detection.grouping.membership.tocoo().coords)
    entry: dict[str, Any] = {
        "method": detection.method,
        "parameters": dict(detection.parameters),
        "overlapping": isinstance(detection.grouping, Cover),
        "modularity": None if math.isnan(detection.modularity) else float(detection.modularity),
        "seconds": float(detection.seconds),
        "converged": bool(detection.converged),
        "notes": detection.notes,
        "structure": detection.structure,
        "tables": {
            title: directory.write_frame(f"table-{index}", table)
            for index, (title, table) in enumerate(detection.tables.items())
        },
    }
    if hierarchy := detection.hierarchy:
        directory.write_columns("merges", _MERGES, *hierarchy.merges.T, hierarchy.heights)
        entry["hierarchy"] = {
            "scale": hierarchy.scale,
            "fewest": int(hierarchy.min_communities),
            "most": int(hierarchy.max_communities),
        }
    return entry


def read_detection(
    directory: ArchiveDirectory, entry: DetectionEntry, network: Network
) -> Detection:
    hierarchy = None
    if entry.hierarchy:
        hierarchy = _read_hierarchy(directory, entry.hierarchy, network.n_nodes)
    tables = {
        title: directory.read_frame(f"table-{index}", column_types)
        for index, (title, column_types) in enumerate(entry.tables.items())
    }
    method = methods().get(entry.method)
    if LEVELS_TABLE in tables or (method and method.family is Family.HIERARCHY):
        tables |= _compute_level_table(network, hierarchy)
    if REMOVED_EDGES_TABLE in tables:
        _check_removals(network, tables[REMOVED_EDGES_TABLE])
    return Detection(
        _read_communities(directory, entry.overlapping, network.n_nodes),
        hierarchy,
        entry.converged,
        entry.notes,
        tables,
        structure=entry.structure,
        network=network,
        method=entry.method,
        parameters=entry.parameters,
        modularity=math.nan if entry.modularity is None else entry.modularity,
        seconds=entry.seconds,
    )


def _read_communities(directory: ArchiveDirectory, overlapping: bool, n_nodes: int) -> Communities:
    nodes, communities = directory.read_columns("members", _MEMBERS)
    labels = check_indices(communities, len(nodes), "communities")
    if overlapping:
        return Cover.from_pairs(labels, check_indices(nodes, n_nodes, "nodes"), n_nodes)
    check_integrity(
        np.array_equal(nodes, np.arange(n_nodes)), "a partition does not list every node"
    )
    return Partition.from_labels(labels)


def _read_hierarchy(directory: ArchiveDirectory, entry: HierarchyEntry, n_nodes: int) -> Hierarchy:
    left, right, heights = directory.read_columns("merges", _MERGES)
    merges = np.column_stack([left, right]).astype(np.int64)
    check_integrity(
        np.array_equal(np.sort(merges, axis=None), np.arange(2 * n_nodes - 2))
        and (np.maximum(left, right) < np.arange(n_nodes, 2 * n_nodes - 1)).all()
        and 1 <= entry.min_communities <= entry.max_communities <= n_nodes,
        "a hierarchy is not a tree over the nodes",
    )
    heights = check_range(heights, -1e300, 1e300, "heights")
    return Hierarchy(merges, heights, entry.scale, entry.min_communities, entry.max_communities)


def _compute_level_table(network: Network, hierarchy: Hierarchy | None) -> dict[str, pd.DataFrame]:
    """Recompute the table from the tree, since the pages cut the tree at the table's levels."""
    if hierarchy is None:
        raise CorruptWorkspaceError("a hierarchical method has no tree")
    return {LEVELS_TABLE: compute_level_modularity(network, hierarchy).reset_index()}


def _check_removals(network: Network, table: pd.DataFrame) -> None:
    endpoints = pd.concat([table["source"], table["target"]])
    is_valid = endpoints.isin(network.nodes).all() and table["groups"].dtype == np.int64
    check_integrity(is_valid, "the table of removed edges does not match the network")
