"""Reference implementation of the community features in NetworkX, for tests and benchmarks."""

from statistics import fmean

import networkx as nx

from kinfold.intervention.features import FEATURES


def compute_networkx_features(graph, members, tolerance=1e-6):
    subgraph = graph.subgraph(members).copy()
    subgraph.remove_edges_from(list(nx.selfloop_edges(subgraph)))
    undirected, digraph = (
        (nx.Graph(subgraph), subgraph) if graph.is_directed() else (subgraph, nx.DiGraph(subgraph))
    )
    n, n_nonmembers = len(members), len(graph) - len(members)
    internal_density = digraph.size("weight") / max(n * (n - 1), 1)
    adjacencies = (graph.succ, graph.pred) if graph.is_directed() else (graph.adj, graph.adj)
    edges = (
        edge for adjacency in adjacencies for node in members for edge in adjacency[node].items()
    )
    boundary_weight = sum(edge["weight"] for neighbor, edge in edges if neighbor not in members)
    external_density = boundary_weight / (2 * n * n_nonmembers) if n_nonmembers else 0
    degrees = [degree for _, degree in undirected.degree]
    eigenvector = nx.eigenvector_centrality(undirected, max_iter=10_000, tol=tolerance)
    max_centrality = max(eigenvector.values())
    features = {
        "size": n,
        "density": nx.density(subgraph),
        "cohesion": internal_density / (internal_density + external_density)
        if internal_density
        else 0,
        "reciprocity": nx.reciprocity(digraph) if internal_density else 0,
        "leadership": (n * max(degrees) - sum(degrees)) / ((n - 1) * (n - 2)) if n > 2 else 0,
    }
    for measure, values in {
        "in-degree": dict(digraph.in_degree),
        "out-degree": dict(digraph.out_degree),
        "degree": dict(digraph.degree),
        "betweenness": nx.betweenness_centrality(subgraph, normalized=False),
        "closeness": nx.closeness_centrality(undirected, wf_improved=False),
        "eigenvector": {node: value / max_centrality for node, value in eigenvector.items()},
    }.items():
        for name, aggregate in {"max": max, "min": min, "mean": fmean, "sum": sum}.items():
            features[f"{name}-{measure}"] = aggregate(values.values())
    return [features[name] for name in FEATURES]
