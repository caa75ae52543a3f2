import networkx as nx
import numpy as np
import pytest

from kinfold import detect


@pytest.mark.parametrize(
    "graph", [nx.path_graph(300), nx.lollipop_graph(6, 250), nx.barbell_graph(4, 200)]
)
def test_leading_eigenvector_matches_dense_solver_on_long_graph(graph):
    vector = np.linalg.eigh(nx.modularity_matrix(graph, range(len(graph))))[1][:, -1]
    has_sign = np.abs(vector) > 1e-9  # smaller entries are rounding error
    signs = vector[has_sign] > 0
    labels = detect(graph, "leading-eigenvector", k=2).grouping.labels[has_sign]
    assert (labels == labels[0]).tolist() == (signs == signs[0]).tolist()
