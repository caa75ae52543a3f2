"""Barnes–Hut queries compared with brute-force sums over all pairs."""

import numpy as np
import pytest

from kinfold.layouts.quadtree import BarnesHutTree


@pytest.fixture
def point_cloud():
    """Clustered points in three overlapping segments, one of which is a single node."""
    rng = np.random.default_rng(1)
    cluster_centers = rng.normal(0, 100, 24).view(complex)
    points = rng.choice(cluster_centers, 900) + rng.normal(0, 20, 1800).view(complex)
    segment_ids = np.append(rng.integers(0, 2, 899), 2)
    differences = points[:, None] - points
    is_interacting = (segment_ids[:, None] == segment_ids) & ~np.eye(900, dtype=bool)
    return (
        points,
        segment_ids,
        rng.uniform(1, 6, 900),
        differences,
        np.where(is_interacting, abs(differences), np.inf),
    )


def test_repulsion_approximates_exact_sum_per_segment(point_cloud):
    points, segment_ids, masses, differences, distances = point_cloud
    repulsion, stiffness = BarnesHutTree.from_points(points, segment_ids).compute_repulsion(
        points, masses
    )
    expected = (masses * differences / distances**2).sum(axis=1)
    assert abs(repulsion - expected).mean() < 0.02 * abs(expected).mean()
    assert stiffness == pytest.approx((masses / distances**2).sum(axis=1), rel=0.15)
    assert repulsion[-1] == 0


@pytest.mark.parametrize("is_stale", [False, True])
def test_collision_depths_match_brute_force(point_cloud, is_stale):
    points, segment_ids, radii, _, distances = point_cloud
    tree = BarnesHutTree.from_points(points[::-1].copy() if is_stale else points, segment_ids)
    expected = (radii[:, None] + radii - distances).clip(0).sum(axis=1)
    assert tree.compute_collisions(points, radii)[1] == pytest.approx(expected, abs=1e-3)


def test_collision_displaces_smaller_disk_more():
    points = np.array([0, 2 + 0j])
    displacement, _ = BarnesHutTree.from_points(points, np.zeros(2, int)).compute_collisions(
        points, np.array([3.0, 1.0])
    )
    assert displacement == pytest.approx([-0.5, 1.5])
