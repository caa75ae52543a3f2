import networkx as nx
import pytest

from kinfold import InputError, Network, detect
from kinfold.algorithms.splits import spectral


def test_cost_limit_counts_nodes_as_well_as_edges(monkeypatch):
    network = Network.from_networkx(nx.path_graph(10))
    monkeypatch.setattr(spectral, "_MAX_COST", 29)  # per eigenvector: 9 edges + 2 × 10 nodes
    assert sorted(detect(network, "spectral", k=2).grouping.sizes) == [5, 5]
    with pytest.raises(InputError, match="k=3 communities of 10 nodes"):
        detect(network, "spectral", k=3)
