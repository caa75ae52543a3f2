import numpy as np
import pytest

from kinfold import Partition, ring_of_cliques
from kinfold.visualization.palette import COLORS, GRAY, build_community_coloring
from support.graphs import build_network

NETWORK = build_network([(n, n + 1) for n in range(9)])


def test_coloring_preserves_color_when_community_rank_changes():
    reference = build_community_coloring(NETWORK, Partition.from_labels([0] * 6 + [1] * 4))
    split_partition = Partition.from_labels([0, 0, 0, 1, 1, 2, 3, 3, 3, 3])
    coloring = build_community_coloring(NETWORK, split_partition, reference)
    node_colors = [coloring.colors[label] for label in split_partition.labels]
    assert node_colors == [COLORS[0]] * 3 + [COLORS[2]] * 2 + [GRAY] + [COLORS[1]] * 4


@pytest.mark.parametrize("clique_count", [21, 80, 600])
def test_coloring_gives_adjacent_communities_different_colors(clique_count):
    network = ring_of_cliques(cliques=clique_count, size=4)
    partition = Partition.from_labels(np.arange(network.n_nodes) // 4)
    coloring = build_community_coloring(network, partition)
    shifted_partition = Partition.from_labels((np.arange(network.n_nodes) + 1) // 4 % clique_count)
    for result in (coloring, build_community_coloring(network, shifted_partition, coloring)):
        sources, targets = (result.communities.labels[nodes] for nodes in network.edges[:2])
        colors = np.array(result.colors)
        assert ((colors[sources] == colors[targets]) == (sources == targets)).all()
        assert len(set(result.colors) - {GRAY}) == min(clique_count, 256)
