"""The whole trip from a NetworkX graph or a DataFrame to sets of nodes."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import igraph
import networkx as nx
import pandas as pd

import kinfold
from benchmarks.harness import Benchmark, Implementation, describe_network
from kinfold.measures.modularity import compute_signed_modularity
from kinfold.model.detection import as_communities

_SIZES = ((200, 10), (100_000, 20))  # nodes and degree: about 1,000 and a million edges


def iter_benchmarks(files: list[Path]) -> Iterator[Benchmark]:
    for node_count, degree in _SIZES:
        network = kinfold.lfr_benchmark(nodes=node_count, degree=degree, mixing=0.3, seed=1)
        yield from _iter_trips("LFR", network)
    for file in files:
        yield from _iter_trips(file.name, kinfold.read_network(file, weight="none", directed=False))


def _iter_trips(name: str, network: kinfold.Network) -> Iterator[Benchmark]:
    frame = pd.DataFrame({"source": network.edges.sources, "target": network.edges.targets})
    graph, reference = nx.from_pandas_edgelist(frame), kinfold.read_network(frame)

    def format_quality(communities: list[set[int]]) -> str:
        modularity = compute_signed_modularity(reference, as_communities(communities, reference))
        return f"Q {modularity:.3f}, {len(communities):,} communities"

    for input_name, data in (("NetworkX graph", graph), ("DataFrame", frame)):
        peers = {"igraph Leiden": _run_leiden, "NetworkX Louvain": _run_louvain}
        for method in ("crj-lpa-plus", "auto"):
            yield Benchmark(
                f"{input_name} to communities, {method}",
                describe_network(name, network),
                Implementation(partial(_run_kinfold, data, method), format_quality),
                {
                    key: Implementation(partial(run, data), format_quality)
                    for key, run in peers.items()
                },
            )
            peers.pop("NetworkX Louvain", None)  # takes minutes, so it runs once per input


def _run_kinfold(data: Any, method: str) -> list[set[int]]:
    return kinfold.detect(data, method).communities


def _run_louvain(data: Any) -> list[set[int]]:
    graph = data if isinstance(data, nx.Graph) else nx.from_pandas_edgelist(data)
    return nx.community.louvain_communities(graph, seed=0)


def _run_leiden(data: Any) -> list[set[int]]:
    if isinstance(data, nx.Graph):
        graph = igraph.Graph.from_networkx(data)
        nodes = graph.vs["_nx_name"]
    else:
        graph = igraph.Graph.DataFrame(data, directed=False, use_vids=False)
        nodes = graph.vs["name"]
    return [{nodes[index] for index in members} for members in graph.community_leiden("modularity")]
