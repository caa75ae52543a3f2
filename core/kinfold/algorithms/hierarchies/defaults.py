"""Selection of the default hierarchical method by network size."""

from typing import Any

from kinfold.algorithms.components import compute_component_sizes
from kinfold.algorithms.hierarchies.girvan_newman import estimate_seconds
from kinfold.model import Network


def select_default_hierarchy_method(network: Network) -> tuple[str, dict[str, Any]]:
    """Return the name and arguments of the most informative method that runs in seconds."""
    if estimate_seconds(network) <= 2:
        return "girvan-newman", {}
    node_counts, edge_counts = compute_component_sizes(network)
    if node_counts.max() <= 6000 and node_counts @ edge_counts <= 4e8:
        return "walktrap", {}
    return "greedy", {"head_start": bool(node_counts @ edge_counts > 2e9)}
