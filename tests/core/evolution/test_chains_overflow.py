import numpy as np

from kinfold.evolution.chains import Chains


def test_path_counts_use_int64_until_they_could_overflow():
    # Each layer has 2 vertices, both linked to both vertices of the next layer.
    layer_count = 70
    vertices = np.arange(2 * layer_count)
    sources = np.repeat(vertices[:-2], 2)
    targets = 2 * (sources // 2 + 1) + np.arange(len(sources)) % 2
    chains = Chains(sources, targets, vertices < 2, vertices >= 0)
    dtypes = [counts.dtype for counts in chains.iter_prefix_counts()]
    assert dtypes[:40] == [np.int64] * 40 and dtypes[-1] == np.dtype(object)
    assert chains.counts == {length: 2**length for length in range(2, layer_count + 1)}
