import pandas as pd

from kinfold.filtering.domains import compute_column_domain
from kinfold.model import Network, Partition


def test_domain_has_bounds_of_numbers_and_terms_by_frequency():
    attributes = pd.DataFrame({"age": [30, None, 7.5], "kind": ["a", "b", "b"]})
    network = Network.from_edges(list("xyz"), [0, 1], [1, 2], attributes=attributes)
    partition = Partition.from_labels([0, 0, 1])
    assert compute_column_domain(network, partition, "node", "age") == ((7.5, 30), [])
    assert compute_column_domain(network, partition, "node", "kind") == (None, ["b", "a"])
    assert compute_column_domain(network, partition, "node", "community") == (None, ["1", "2"])
    assert compute_column_domain(network, partition, "edge", "weight") == ((1, 1), [])
