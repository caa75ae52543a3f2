import numpy as np

from kinfold.layouts.spacing import _expand_dense_regions


def test_expansion_separates_an_isolated_pair_along_its_axis():
    # The potential flow vanishes with the overlap depth, so contact requires the collision term.
    points = np.array([-0.9, 0.9], np.complex128)
    expanded = _expand_dense_regions(points, np.ones(2), np.zeros(2, np.int64))
    assert 1.99 < abs(expanded[1] - expanded[0]) < 2.5  # unit disks touch at distance 2
    np.testing.assert_allclose([expanded.sum(), *expanded.imag], 0, atol=1e-4)
