"""Select the lineages of an alluvial diagram and compute its bar and ribbon coordinates."""

from dataclasses import dataclass

import numpy as np

from kinfold.evolution.events import LINK_EVENTS
from kinfold.evolution.lanes import compute_lane_centers
from kinfold.evolution.result import Evolution
from kinfold.model import FloatArray, IntArray

MAX_LINEAGES = 56
MAX_LANES = 20  # concurrent lanes between two snapshots
# Above this ratio of maximum to median size, thickness scales with the square root of size.
_MAX_LINEAR_SIZE_RATIO = 10


@dataclass(frozen=True, eq=False)
class AlluvialLayout:
    """Vertical coordinates, increasing downward, in units of the maximum bar thickness."""

    communities: IntArray  # indices of the visible communities, ascending
    bars: FloatArray  # (top, bottom) of each visible community
    links: IntArray  # indices of the visible links in `history.links`
    source_extents: FloatArray  # (top, bottom) of each ribbon at its source bar
    target_extents: FloatArray  # (top, bottom) of each ribbon at its target bar
    matching_count: int  # lineages that pass the filters
    visible_count: int  # matching lineages within MAX_LINEAGES and MAX_LANES
    is_proportional: bool  # True if thickness is linear in size, False for the square root


def compute_alluvial_layout(
    evolution: Evolution, member: str | None = None, event: str | None = None, min_size: int = 1
) -> AlluvialLayout | None:
    """Lay out the lineages that match `member`, `event` and `min_size`; None if none matches."""
    communities, links, lineage = evolution.communities, evolution.history.links, evolution.lineage
    matching_lineages = _filter_lineages(evolution, member, event, min_size)
    if len(matching_lineages) == 0:
        return None
    selected_lineages = _select_main_lineages(evolution, matching_lineages)
    visible = np.flatnonzero(np.isin(lineage, selected_lineages))
    lane = np.full(len(communities), -1)
    lane[visible] = np.searchsorted(selected_lineages, lineage[visible])
    visible_links = np.flatnonzero((lane[links.sources] >= 0) & (lane[links.targets] >= 0))
    sources, targets = links.sources[visible_links], links.targets[visible_links]

    sizes = communities.sizes
    is_proportional = bool(
        sizes[visible].max() <= _MAX_LINEAR_SIZE_RATIO * np.median(sizes[visible])
    )
    thickness = (sizes / sizes[visible].max()) ** (1 if is_proportional else 0.5)
    lane_thickness = np.zeros((len(selected_lineages), len(evolution.snapshots)))
    lane_thickness[lane[visible], communities.snapshot[visible]] = thickness[visible]
    for source, target in zip(*evolution.history.pauses[:2], strict=True):
        if lane[source] >= 0:  # reserve the lane for the line that spans the pause
            pause = slice(communities.snapshot[source] + 1, communities.snapshot[target])
            lane_thickness[lane[source], pause] = thickness[[source, target]].min()
    changes_lane = lane[sources] != lane[targets]
    lane_pairs = lane[sources[changes_lane]], lane[targets[changes_lane]]
    source_snapshots = communities.snapshot[sources[changes_lane]]
    centers = compute_lane_centers(lane_thickness, *lane_pairs, source_snapshots)[lane]

    def compute_ribbon_extents(endpoints: IntArray, opposite_endpoints: IntArray) -> FloatArray:
        return _stack_ribbons(
            endpoints,
            centers[opposite_endpoints],
            links.shared_counts[visible_links] / sizes[endpoints],
            centers,
            thickness,
        )

    return AlluvialLayout(
        visible,
        centers[visible, None] + thickness[visible, None] * np.array([-0.5, 0.5]),
        visible_links,
        compute_ribbon_extents(sources, targets),
        compute_ribbon_extents(targets, sources),
        len(matching_lineages),
        len(selected_lineages),
        is_proportional,
    )


def _filter_lineages(
    evolution: Evolution, member: str | None, event: str | None, min_size: int
) -> IntArray:
    history, lineage = evolution.history, evolution.lineage
    lineages = np.unique(lineage[history.communities.sizes >= min_size])
    if member is not None:
        lineages = np.intersect1d(lineages, lineage[history.communities.find_by_member(member)])
    if event in LINK_EVENTS:
        has_event = history.links.events == LINK_EVENTS.index(event)
        endpoints = np.concatenate(
            [history.links.sources[has_event], history.links.targets[has_event]]
        )
        lineages = np.intersect1d(lineages, lineage[endpoints])
    elif event is not None:
        lineages = np.intersect1d(lineages, lineage[getattr(history, event)])
    return lineages


def _select_main_lineages(evolution: Evolution, candidates: IntArray) -> IntArray:
    """Select `candidates` by descending link flow, subject to MAX_LANES and MAX_LINEAGES."""
    links, lineage = evolution.history.links, evolution.lineage
    n_lineages, snapshot = lineage.max() + 1, evolution.communities.snapshot
    flow = sum(
        np.bincount(lineage[endpoints], np.sqrt(links.shared_counts), n_lineages)
        for endpoints in links[:2]
    )
    first_snapshot, last_snapshot = (
        np.full(n_lineages, snapshot.max()),
        np.zeros(n_lineages, np.int64),
    )
    np.minimum.at(first_snapshot, lineage, snapshot)
    np.maximum.at(last_snapshot, lineage, snapshot)
    lane_counts = np.zeros(snapshot.max() + 2, np.int64)
    selected = []
    for candidate in candidates[np.argsort(-np.asarray(flow)[candidates], kind="stable")]:
        occupancy = lane_counts[first_snapshot[candidate] : last_snapshot[candidate] + 2]
        if occupancy.max() < MAX_LANES:
            occupancy += 1
            selected.append(candidate)
        if len(selected) == MAX_LINEAGES:
            break
    return np.sort(selected)


def _stack_ribbons(
    endpoints: IntArray,
    opposite_centers: FloatArray,
    fractions: FloatArray,
    centers: FloatArray,
    thickness: FloatArray,
) -> FloatArray:
    """Stack the ribbons on each community's bar, ordered by the center of the opposite bar."""
    # With overlapping communities, the fractions of one community can sum to more than 1.
    totals = np.bincount(endpoints, fractions, len(centers))[endpoints]
    scale = thickness[endpoints] / np.maximum(totals, 1)
    order = np.lexsort((opposite_centers, endpoints))
    prefix_sums = np.cumsum(fractions[order]) - fractions[order]
    offsets = np.empty(len(endpoints))
    offsets[order] = prefix_sums - prefix_sums[np.searchsorted(endpoints[order], endpoints[order])]
    tops = centers[endpoints] + (offsets - totals / 2) * scale
    return np.column_stack([tops, tops + fractions * scale])
