"""Lineage names that survive a change of settings, which renumbers the lineages."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from kinfold.evolution.lineages import rank_members
from kinfold.evolution.result import Evolution

_MAX_MEMBERS = 30
_MIN_SHARED_FRACTION = 1 / 3


class NameAnchor(NamedTuple):
    """A name for the lineage that holds `members` at `time`."""

    name: str
    time: float
    members: list[int]  # node indices in the full network


def build_name_anchor(evolution: Evolution, lineage: int, name: str) -> NameAnchor:
    """Anchor `name` to the most important members of the lineage's median-sized community.

    Its largest community would often be a merge with another lineage.
    """
    communities, candidates = evolution.communities, np.flatnonzero(evolution.lineage == lineage)
    order = np.argsort(communities.sizes[candidates], kind="stable")
    community = candidates[order[(len(order) - 1) // 2]]
    members = communities.members[rank_members(evolution.history, community)[:_MAX_MEMBERS]]
    time = evolution.snapshots.starts[communities.snapshot[community]]
    return NameAnchor(name, float(time), members.tolist())


def find_anchored_lineages(evolution: Evolution, anchors: Sequence[NameAnchor]) -> list[int | None]:
    """Return for each anchor the lineage nearest in time that has a third of its members."""
    communities, snapshots = evolution.communities, evolution.snapshots
    membership = sparse.csr_array(
        (np.ones(len(communities.members)), (communities.members, communities.entry_to_community)),
        (len(snapshots.ids), len(communities)),
    )
    lineages: list[int | None] = []
    for _, time, members in anchors:
        candidates, shared_counts = np.unique(membership[members].indices, return_counts=True)
        order = np.lexsort(
            (
                communities.sizes[candidates],
                -shared_counts,
                np.abs(snapshots.starts[communities.snapshot[candidates]] - time),
            )
        )
        matches = candidates[order[shared_counts[order] >= _MIN_SHARED_FRACTION * len(members)]]
        lineages.append(int(evolution.lineage[matches[0]]) if len(matches) else None)
    return lineages


def apply_name_anchors(
    evolution: Evolution, anchors: Sequence[NameAnchor], attribute: str | None = None
) -> Evolution:
    """Name lineages by `anchors`, of which the last takes precedence, or else by `attribute`."""
    pairs = zip(find_anchored_lineages(evolution, anchors), anchors, strict=True)
    names = {lineage: anchor.name for lineage, anchor in pairs if lineage is not None}
    return evolution.rename_lineages(names, attribute=attribute)
