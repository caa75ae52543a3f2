from kinfold import Partition
from kinfold.measures.community_graph import build_community_network
from support.graphs import build_network


def test_community_network_sums_inter_community_weights():
    network = build_network([(0, 1), (1, 2), (0, 3, 3), (2, 4, 1), (4, 5, 2), (3, 4)])
    community_network = build_community_network(
        network, Partition.from_labels([0, 0, 0, 1, 1, 2]), ["z", "y", "x"]
    )
    assert community_network.attributes.to_numpy().tolist() == [[2, 1], [1, 2], [0, 3]]
    assert list(community_network.to_networkx().edges(data="weight")) == [
        ("x", "y", 0.5),
        ("y", "z", 1),
    ]
