import networkx as nx

from kinfold import Network
from kinfold.algorithms.overlap.cpm import build_ranked_adjacency
from kinfold.algorithms.overlap.small_cliques import (
    _STEPS_PER_STORED_CLIQUE,
    find_clique_communities,
)


def test_stored_cliques_count_toward_max_steps():
    network = Network.from_networkx(nx.complete_graph(8))
    adjacency, forward_starts, _ = build_ranked_adjacency(network, 4)
    storage_steps = 56 * _STEPS_PER_STORED_CLIQUE  # k=4 stores the C(8, 3) = 56 triangles
    assert find_clique_communities(adjacency, forward_starts, 4, storage_steps - 1) is None
    communities, nodes = find_clique_communities(adjacency, forward_starts, 4, 2 * storage_steps)
    assert len(set(communities)) == 1 and set(nodes) == set(range(8))
