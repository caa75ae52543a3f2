"""Assign each lineage a horizontal lane, keeping linked lanes close and reducing crossings."""

import numpy as np

from kinfold.model import FloatArray, IntArray
from kinfold.model.arrays import label_components


def compute_lane_centers(
    lane_thickness: FloatArray, sources: IntArray, targets: IntArray, source_snapshots: IntArray
) -> FloatArray:
    """Return the vertical center of each lane.

    `lane_thickness` is lanes × snapshots. Link i joins lanes `sources[i]` and `targets[i]` and
    starts at snapshot `source_snapshots[i]`.
    """
    n_lanes = len(lane_thickness)
    component_labels = label_components(sources, targets, n_lanes)
    half_heights = _compute_half_heights(lane_thickness)
    crossing_costs = (
        np.isfinite(half_heights[:, 2 * source_snapshots + 2]).T + 0.05
    )  # links × lanes
    centers = np.zeros(n_lanes)
    placed_outlines: list[tuple[FloatArray, FloatArray]] = []
    for component in np.argsort(
        -np.bincount(component_labels, lane_thickness.sum(axis=1)), kind="stable"
    ):
        lanes, in_component = (
            np.flatnonzero(component_labels == component),
            component_labels[sources] == component,
        )
        endpoints = (
            np.searchsorted(lanes, sources[in_component]),
            np.searchsorted(lanes, targets[in_component]),
        )
        order = _order_lanes(*endpoints, crossing_costs[in_component][:, lanes])
        local_centers = _pack_lanes(half_heights[lanes], order, *endpoints)[:, None]
        top, bottom = (
            (local_centers - half_heights[lanes]).min(axis=0),
            (local_centers + half_heights[lanes]).max(axis=0),
        )
        shift = _find_component_shift(top, bottom, placed_outlines)
        placed_outlines.append((top + shift, bottom + shift))
        centers[lanes] = local_centers[:, 0] + shift
    return centers


def _compute_half_heights(lane_thickness: FloatArray) -> FloatArray:
    """Return the clearance on each side of each lane's center; -inf where the lane is absent.

    Odd columns are snapshots; even columns are the intervals for ribbons and end markers.
    """
    upsampled = np.pad(np.repeat(lane_thickness, 2, axis=1), ((0, 0), (1, 1)))
    thickness = np.maximum(upsampled[:, :-1], upsampled[:, 1:])
    gap = max(
        0.018 * lane_thickness.sum(axis=0).max(),
        0.3 * float(np.median(lane_thickness[lane_thickness > 0])),
    )
    return np.where(thickness > 0, (thickness + gap) / 2, -np.inf)


def _order_lanes(sources: IntArray, targets: IntArray, crossing_costs: FloatArray) -> IntArray:
    """Order one component's lanes from the top by sifting each to its minimum-cost position."""
    order = np.arange(crossing_costs.shape[1])
    for _ in range(5 if len(order) > 2 else 0):
        previous_order = order
        for lane in range(len(order)):
            other_lanes = order[order != lane]
            position = _count_crossings(
                lane, other_lanes, sources, targets, crossing_costs
            ).argmin()
            order = np.concatenate([other_lanes[:position], [lane], other_lanes[position:]])
        if np.array_equal(order, previous_order):
            break
    return order


def _count_crossings(
    lane: int,
    other_lanes: IntArray,
    sources: IntArray,
    targets: IntArray,
    crossing_costs: FloatArray,
) -> FloatArray:
    """Return the crossing cost of inserting `lane` at each position in `other_lanes`."""
    rank = np.zeros(len(other_lanes) + 1, np.int64)
    rank[other_lanes] = np.arange(len(other_lanes))
    positions = np.arange(len(rank))
    is_incident = (sources == lane) | (targets == lane)
    min_rank, max_rank = np.sort(
        [rank[sources[~is_incident]], rank[targets[~is_incident]]], axis=0
    )[:, :, None]
    nonincident_cost = crossing_costs[~is_incident, lane] @ (
        (min_rank < positions) & (positions <= max_rank)
    )
    neighbor_ranks = rank[(sources + targets - lane)[is_incident]][:, None]
    cumulative_cost = np.hstack(
        [np.zeros(neighbor_ranks.shape), crossing_costs[is_incident][:, other_lanes].cumsum(axis=1)]
    )
    cost_at_neighbor = np.take_along_axis(
        cumulative_cost, neighbor_ranks + (positions > neighbor_ranks), axis=1
    )
    return nonincident_cost + np.abs(cumulative_cost - cost_at_neighbor).sum(axis=0)


def _pack_lanes(
    half_heights: FloatArray, order: IntArray, sources: IntArray, targets: IntArray
) -> FloatArray:
    """Pack the lanes in `order`, then move each toward its neighbors' mean within its slack."""
    # Minimum distance between two lane centers; -inf if the lanes are never concurrent.
    min_distances = np.array([(half_heights + row).max(axis=1) for row in half_heights])

    def pack_from_top(lanes: IntArray) -> FloatArray:
        centers = np.full(len(lanes), -np.inf)
        for lane in lanes:
            centers[lane] = max(half_heights[lane].max(), (centers + min_distances[lane]).max())
        return centers

    centers = (pack_from_top(order) - pack_from_top(order[::-1])) / 2
    neighbor_lists = [
        np.append(targets[sources == lane], sources[targets == lane]) for lane in order
    ]
    for _ in range(12 if len(sources) else 0):
        for position, (lane, neighbors) in enumerate(zip(order, neighbor_lists, strict=True)):
            lanes_above, lanes_below = order[:position], order[position + 1 :]
            top = (centers[lanes_above] + min_distances[lane, lanes_above]).max(initial=-np.inf)
            bottom = (centers[lanes_below] - min_distances[lane, lanes_below]).min(initial=np.inf)
            centers[lane] = min(max(centers[neighbors].mean(), top), bottom)
    return centers


def _find_component_shift(
    top: FloatArray, bottom: FloatArray, placed_outlines: list[tuple[FloatArray, FloatArray]]
) -> float:
    """Return the shift that avoids all `placed_outlines` and minimizes the total height."""
    if not placed_outlines:
        return 0.0
    tops, bottoms = np.array(placed_outlines).transpose(1, 0, 2)
    shifts_above, shifts_below = (tops - bottom).min(axis=1), (bottoms - top).max(axis=1)
    shifts = np.concatenate(
        [[0], shifts_above[np.isfinite(shifts_above)], shifts_below[np.isfinite(shifts_below)]]
    )
    shifts = shifts[
        ((shifts[:, None] <= shifts_above) | (shifts[:, None] >= shifts_below)).all(axis=1)
    ]
    total_heights = np.maximum(bottoms.max(), bottom.max() + shifts)
    total_heights -= np.minimum(tops.min(), top.min() + shifts)
    return float(shifts[np.lexsort((np.abs(shifts), total_heights.round(9)))[0]])
