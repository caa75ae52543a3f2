"""An evolution in a workspace: its snapshots and communities, from which the events follow."""

from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from kinfold import progress
from kinfold.evolution.communities import (
    TemporalCommunities,
    build_snapshot_communities,
    combine_snapshot_communities,
)
from kinfold.evolution.methods import list_temporal_methods
from kinfold.evolution.result import SETTINGS, build_evolution
from kinfold.evolution.snapshots import MAX_SNAPSHOTS, MAX_TOTAL_INTERACTIONS, Snapshots
from kinfold.io import limits
from kinfold.model import TemporalNetwork
from kinfold.workspace.contents import Run
from kinfold.workspace.integrity import check_indices, check_integrity
from kinfold.workspace.manifest import EvolutionEntry
from kinfold.workspace.tables import INDEX, NUMBER, TEXT, ArchiveDirectory

_SNAPSHOTS = {
    "label": TEXT,
    "start": NUMBER,
    "end": NUMBER,
    "step": pa.int64(),
    "first_tie": INDEX,
    "after_last_tie": INDEX,
}
_ESTIMATE_PREFIX = "estimated_"
_ORDER = {"tie": INDEX}
_MEMBERS = {"snapshot": INDEX, "community": INDEX, "node": INDEX}


def write_evolution(directory: ArchiveDirectory, run: Run) -> dict[str, Any]:
    communities, snapshots = run.evolution.communities, run.evolution.snapshots
    directory.write_cached(communities, _write_communities)
    return {
        "method": communities.method,
        "parameters": dict(communities.parameters)
        | {_ESTIMATE_PREFIX + name: value for name, value in communities.estimates.items()},
        "settings": run.settings,
        "window": snapshots.window,
        "notes": snapshots.notes,
        "unsettled": communities.unconverged_count,
        "lineage_names": dict(run.evolution.custom_names),
    }


def _write_communities(directory: ArchiveDirectory, communities: TemporalCommunities) -> None:
    snapshots = communities.snapshots
    times, ranges = snapshots.temporal.times, snapshots.ranges
    if snapshots.temporal.end_times is None:
        ranges = ranges + np.count_nonzero(times < times[snapshots.order[0]])
    else:  # an edge with a duration is in several snapshots, so `order` is no slice of the times
        directory.write_columns("order", _ORDER, snapshots.order)
    time_columns = (snapshots.labels, snapshots.starts, snapshots.ends, snapshots.steps)
    directory.write_columns("snapshots", _SNAPSHOTS, *time_columns, *ranges.T)
    community_ids = communities.entry_to_community
    directory.write_columns(
        "members", _MEMBERS, communities.snapshot[community_ids], community_ids, communities.members
    )


def read_evolution(
    directory: ArchiveDirectory, entry: EvolutionEntry, temporal: TemporalNetwork
) -> Run:
    settings = {p.name: p.validate_value(entry.settings.get(p.name, p.default)) for p in SETTINGS}
    communities = _read_communities(directory, entry, _read_snapshots(directory, entry, temporal))
    evolution = build_evolution(communities, settings)
    if entry.lineage_names:
        evolution = evolution.rename_lineages(entry.lineage_names)
    return Run(evolution, settings)


def _read_snapshots(
    directory: ArchiveDirectory, entry: EvolutionEntry, temporal: TemporalNetwork
) -> Snapshots:
    labels, starts, ends, steps, range_starts, range_stops = directory.read_columns(
        "snapshots", _SNAPSHOTS
    )
    limits.check_count(len(labels), MAX_SNAPSHOTS, "snapshots")
    ranges = np.column_stack([range_starts, range_stops]).astype(np.int64)
    if temporal.end_times is None:
        order = np.argsort(temporal.times, kind="stable")
    else:
        (order,) = directory.read_columns("order", _ORDER)
        order = check_indices(order, len(temporal.times), "interactions").astype(np.int64)
    check_indices(ranges, len(order) + 1, "interactions")
    check_integrity(
        len(labels) > 1
        and (range_starts < range_stops).all()
        and np.isfinite([starts, ends]).all()
        and steps[0] == 0
        and (steps[:-1] < steps[1:]).all(),
        "the snapshots are out of order",
    )
    interaction_count = int(np.diff(ranges).sum())
    limits.check_count(interaction_count, MAX_TOTAL_INTERACTIONS, "interactions in the snapshots")
    order = order[ranges.min() : ranges.max()]
    window, notes = entry.window, entry.notes
    ranges -= ranges.min()
    return Snapshots(temporal, window, tuple(labels), starts, ends, steps, order, ranges, notes)


def _read_communities(
    directory: ArchiveDirectory, entry: EvolutionEntry, snapshots: Snapshots
) -> TemporalCommunities:
    snapshot_ids, community_ids, members = directory.read_columns("members", _MEMBERS)
    check_indices(snapshot_ids, len(snapshots), "snapshots")
    check_indices(members, len(snapshots.ids), "nodes")
    is_first_member = np.diff(community_ids, prepend=-1) != 0
    check_integrity(
        np.array_equal(community_ids, np.cumsum(is_first_member) - 1)
        and np.array_equal(snapshot_ids, np.sort(snapshot_ids[is_first_member])[community_ids])
        and (is_first_member[1:] | (members[:-1] < members[1:])).all(),
        "the communities are out of order",
    )
    per_snapshot = []
    for index, (start, stop) in enumerate(
        pairwise(snapshot_ids.searchsorted(range(len(snapshots) + 1)))
    ):
        progress.report(index / len(snapshots), "Reading the snapshots")
        active_nodes, network = snapshots.build_network(index)
        check_integrity(
            np.isin(members[start:stop], active_nodes).all(), "a member is not in its snapshot"
        )
        nodes = active_nodes.searchsorted(members[start:stop])
        arc_count = int(network.arcs.degrees()[nodes].sum())
        limits.check_count(arc_count, limits.MAX_CELLS, "edges of community members")
        member_offsets = np.append(np.flatnonzero(is_first_member[start:stop]), stop - start)
        per_snapshot.append(
            build_snapshot_communities(active_nodes, network, member_offsets, nodes)
        )
    method = list_temporal_methods().get(entry.method)
    parameters = (method.validate_parameters({}) if method else {}) | entry.parameters
    estimates: dict[str, Any] = {
        name.removeprefix(_ESTIMATE_PREFIX): parameters.pop(name)
        for name in entry.parameters
        if name.startswith(_ESTIMATE_PREFIX)
    }
    check_integrity(
        all(isinstance(value, float) for value in estimates.values()), "an estimate is not a number"
    )
    communities = combine_snapshot_communities(
        snapshots, per_snapshot, entry.method, parameters, entry.unconverged_count
    )
    return replace(communities, estimates=estimates)
