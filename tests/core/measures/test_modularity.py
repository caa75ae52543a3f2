import math

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinfold import Partition
from kinfold.measures.modularity import compute_modularity
from kinfold.model.communities import list_members
from support.graphs import build_network, generate_networks, load_karate


@given(generate_networks(min_edges=1), st.randoms(use_true_random=False))
def test_modularity_matches_networkx_with_directions_weights_and_self_loops(network, rng):
    partition = Partition.from_labels([rng.randrange(4) for _ in network.nodes])
    node_sets = [{network.nodes[index] for index in members} for members in list_members(partition)]
    expected = nx.community.modularity(network.to_networkx(), node_sets)
    assert compute_modularity(network, partition) == pytest.approx(expected, abs=1e-12)


def test_modularity_matches_known_value_for_karate_clubs():
    network = load_karate()
    clubs = Partition.from_labels(network.attributes["club"] == "Officer")
    assert compute_modularity(network, clubs) == pytest.approx(0.358235, abs=1e-6)


def test_modularity_is_nan_without_edges():
    assert math.isnan(
        compute_modularity(build_network([], isolated="ab"), Partition.from_labels([0, 1]))
    )
