from itertools import combinations, pairwise

import numpy as np
import pytest

from kinfold.evolution import lanes
from kinfold.evolution.alluvial import MAX_LANES, compute_alluvial_layout
from kinfold.evolution.chain_layout import MAX_DRAWN_MEMBERS, compute_chain_layout
from kinfold.evolution.lineages import extend_chain
from kinfold.evolution.result import evolve
from kinfold.io.reading import read_temporal
from support.timelines import build_clique_timeline, generate_random_timeline


@pytest.fixture(scope="module")
def evolution():
    return evolve(read_temporal("organisation"), "cpm")


def count_crossings(evolution, layout):
    snapshots = evolution.communities.snapshot[evolution.history.links.sources[layout.links]]
    source_y, target_y = layout.source_extents.mean(axis=1), layout.target_extents.mean(axis=1)
    return sum(
        snapshots[i] == snapshots[j]
        and (source_y[i] - source_y[j]) * (target_y[i] - target_y[j]) < 0
        for i, j in combinations(range(len(snapshots)), 2)
    )


@pytest.mark.parametrize("seed", range(5))
def test_alluvial_bars_are_disjoint_and_contain_their_ribbons(seed):
    evolution = evolve(generate_random_timeline(seed, n_nodes=40, n_snapshots=8), "cpm")
    layout, links = compute_alluvial_layout(evolution), evolution.history.links
    snapshot_indices = evolution.communities.snapshot[layout.communities]
    for snapshot in np.unique(snapshot_indices):
        bars = sorted(layout.bars[snapshot_indices == snapshot].tolist())
        assert all(upper[1] < lower[0] for upper, lower in pairwise(bars))
    for extents, endpoints in (
        (layout.source_extents, links.sources),
        (layout.target_extents, links.targets),
    ):
        bars = layout.bars[np.searchsorted(layout.communities, endpoints[layout.links])]
        assert ((extents[:, 0] >= bars[:, 0] - 1e-9) & (extents[:, 1] <= bars[:, 1] + 1e-9)).all()


def test_lane_ordering_removes_most_crossings(evolution, monkeypatch):
    ordered_crossings = count_crossings(evolution, compute_alluvial_layout(evolution))
    monkeypatch.setattr(lanes, "_order_lanes", lambda *arguments: np.arange(arguments[-1].shape[1]))
    assert 3 * ordered_crossings < count_crossings(evolution, compute_alluvial_layout(evolution))


def test_linked_lineages_have_distinct_hues(evolution):
    source_lineages, target_lineages = (
        evolution.lineage[endpoints] for endpoints in evolution.history.links[:2]
    )
    hues = evolution.lineage_hues
    assert (source_lineages != target_lineages).any()
    assert (
        (hues[source_lineages] == hues[target_lineages]) == (source_lineages == target_lineages)
    ).all()


def test_alluvial_filters_select_entire_lineages():
    evolution = evolve(
        build_clique_timeline(["abcdefgh", "uvw", "xyz"], ["abcd", "efgh", "uvw"]), "cpm"
    )
    assert compute_alluvial_layout(evolution, member="u").communities.tolist() == [1, 5]
    assert compute_alluvial_layout(evolution, event="splitting").communities.tolist() == [0, 3, 4]
    assert compute_alluvial_layout(evolution, event="dissolving").communities.tolist() == [2]
    assert compute_alluvial_layout(evolution, min_size=5).communities.tolist() == [0, 3]
    assert compute_alluvial_layout(evolution, member="u", min_size=5) is None


def test_alluvial_layout_limits_lanes_and_counts_all_matches():
    cliques = [range(10 * index, 10 * index + 3) for index in range(100)]
    layout = compute_alluvial_layout(evolve(build_clique_timeline(cliques, cliques[-2:]), "cpm"))
    assert (layout.matching_count, layout.visible_count, len(layout.links)) == (100, MAX_LANES, 2)


def test_chain_layout_positions_are_stable_and_distinct(evolution):
    communities = evolution.communities
    chain = extend_chain(evolution.history, 0)
    previous_positions = {}
    for community, layout in zip(
        chain, compute_chain_layout(evolution.history, chain), strict=True
    ):
        positions = dict(zip(layout.nodes.tolist(), map(tuple, layout.positions), strict=True))
        members = set(communities.get_members(community).tolist())
        assert len(set(positions.values())) == len(positions)
        assert all(positions[node] == position for node, position in previous_positions.items())
        assert set(layout.nodes[layout.roles == 2]) == set(previous_positions) - members
        assert set(layout.nodes[layout.roles == 1]) == members - set(previous_positions or members)
        n_pairs = len(members) * (len(members) - 1) / 2
        assert len(layout.edges) == pytest.approx(communities.densities[community] * n_pairs)
        previous_positions = {node: positions[node] for node in members}


def test_chain_layout_limits_member_count():
    evolution = evolve(build_clique_timeline([range(100)], [range(20, 130)]), "cpm")
    layouts = list(compute_chain_layout(evolution.history, [0, 1]))
    assert [np.count_nonzero(layout.roles < 2) for layout in layouts] == [MAX_DRAWN_MEMBERS] * 2
