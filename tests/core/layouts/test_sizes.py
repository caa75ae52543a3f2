import numpy as np
import pytest

from kinfold.layouts.sizes import node_radii


def test_node_radii_increase_from_six_at_zero_to_ten_at_mean():
    radii = node_radii([0, 1, 2, 5])
    assert radii[[0, 2]] == pytest.approx([6, 10])
    assert (np.diff(radii) > 0).all()


def test_node_radii_are_scale_invariant():
    assert node_radii([1e-9, 3e-9, 8e-9]) == pytest.approx(node_radii([1, 3, 8]))
    # radius² = 36 + 640 x / (x + 9), where x = value / mean
    assert node_radii([1, 3, 8]) == pytest.approx([7.3005, 9.2321, 12.3436], abs=1e-4)


def test_node_radii_upper_limit_increases_with_node_count():
    values = [0] * 99 + [1e12]
    assert 20 < node_radii(values).max() < 26 < node_radii(values * 100).max()


@pytest.mark.parametrize("values", [[], [0, 0], [7, 7, 7], [np.nan, 0]])
def test_node_radii_are_ten_for_equal_values(values):
    assert node_radii(values) == pytest.approx([10] * len(values))
