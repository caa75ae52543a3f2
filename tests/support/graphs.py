"""Network builders and Hypothesis strategies shared by the tests."""

from dataclasses import replace

import networkx as nx
from hypothesis import strategies as st

from kinfold import Network


def convert_graph(graph, **options):
    """Convert a NetworkX graph to a network with text ids in natural order, as a file gives."""
    network = Network.from_networkx(graph, **options)
    return replace(network, node_objects=None, input_indices=None)


def load_karate():
    """Return the unweighted karate club network, with ids "0" to "33" at indices 0 to 33."""
    return convert_graph(nx.karate_club_graph(), weight=None)


def build_network(edges, directed=False, isolated=()):
    """Build a network from (source, target) or (source, target, weight) tuples."""
    graph = nx.MultiDiGraph() if directed else nx.MultiGraph()
    graph.add_nodes_from(isolated)
    graph.add_weighted_edges_from((*edge, 1)[:3] for edge in edges)
    return convert_graph(graph)


@st.composite
def generate_networks(draw, max_nodes=14, directed=None, weighted=True, loops=True, min_edges=0):
    """Draw a small random network, possibly with isolated nodes and several components."""
    n_nodes = draw(st.integers(2, max_nodes))
    node_strategy = st.integers(0, n_nodes - 1)
    pair_strategy = st.tuples(node_strategy, node_strategy).filter(
        lambda endpoints: loops or endpoints[0] != endpoints[1]
    )
    pairs = draw(
        st.lists(pair_strategy, min_size=min_edges, max_size=4 * n_nodes, unique_by=frozenset)
    )
    weight_strategy = st.sampled_from([0.25, 1, 1, 2, 3.5, 10]) if weighted else st.just(1)
    directed = draw(st.booleans()) if directed is None else directed
    if directed:
        pairs += [
            (target, source) for source, target in pairs if source != target and draw(st.booleans())
        ]
    return build_network(
        [(source, target, draw(weight_strategy)) for source, target in pairs],
        directed,
        range(n_nodes),
    )
