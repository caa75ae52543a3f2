"""CPM against NetworkX, and LFM against NetworKit. Peer graph construction is not timed."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import networkit
import networkx as nx
import numpy as np
from scipy import sparse

import kinfold
from benchmarks import graphs
from benchmarks.harness import Benchmark, Implementation, copy_without_cache, describe_network
from kinfold import Cover, Network
from kinfold.measures.modularity import compute_modularity

EDGE_COUNT = 100_000


def iter_benchmarks(files: Sequence[Path]) -> Iterator[Benchmark]:
    """Yield the benchmarks. NetworkX needs many gigabytes if `files` includes a dense network."""
    file_networks = [(file.name, kinfold.read_network(file)) for file in files]
    lfr = ("synthetic LFR", graphs.generate_lfr(EDGE_COUNT))
    many_cliques = Network.from_networkx(nx.complete_multipartite_graph(*[3] * 7))
    for name, network in (lfr, ("synthetic co-authors", _generate_coauthors())):
        yield from (_build_cpm_benchmark(name, network, k) for k in range(3, 8))
    yield _build_cpm_benchmark("2,187 maximal cliques", many_cliques, 5)
    yield from (
        _build_cpm_benchmark(name, network, k) for name, network in file_networks for k in (3, 7)
    )
    for name, network in graphs.iter_networks(EDGE_COUNT // 5, files):
        yield _build_lfm_benchmark(name, network)


def _generate_coauthors(author_count: int = 15_000, paper_count: int = 12_000) -> Network:
    """Generate one clique per paper, mostly within one laboratory, with a few prolific authors."""
    rng, graph = np.random.default_rng(0), nx.Graph()
    for size in np.minimum(1 + rng.geometric(0.3, paper_count), 30):
        local_authors = rng.integers(author_count // 30) * 30 + rng.integers(30, size=size)
        external_authors = (author_count * rng.random(size) ** 3).astype(int)
        graph.update(
            nx.complete_graph(
                set(np.where(rng.random(size) < 0.2, external_authors, local_authors).tolist())
            )
        )
    return Network.from_networkx(graph)


def _build_cpm_benchmark(name: str, network: Network, k: int) -> Benchmark:
    graph = nx.from_scipy_sparse_array(network.ties.matrix())

    def format_quality(communities: list[set]) -> str:
        return f"{len(communities):,} communities, {sum(map(len, communities)):,} members"

    implementation = Implementation(
        lambda: kinfold.detect(copy_without_cache(network), "cpm", k=k),
        lambda detection: format_quality(detection.communities),
    )
    peer = Implementation(lambda: list(nx.community.k_clique_communities(graph, k)), format_quality)
    return Benchmark(
        f"CPM, k = {k}", describe_network(name, network), implementation, {"NetworkX": peer}
    )


def _build_lfm_benchmark(name: str, network: Network) -> Benchmark:
    upper_triangle = sparse.triu(network.ties.matrix(), format="coo")
    endpoints = upper_triangle.row.astype(np.uint64), upper_triangle.col.astype(np.uint64)
    graph = networkit.GraphFromCoo(
        (upper_triangle.data, endpoints), network.n_nodes, network.weighted
    )

    def run_networkit() -> networkit.structures.Cover:
        networkit.setSeed(0, False)
        return networkit.community.LFM(graph, networkit.scd.LFMLocal(graph, 1.0)).run().getCover()

    def format_quality(cover: networkit.structures.Cover) -> str:
        nodes = range(network.n_nodes)
        pairs = np.array(
            [(community, node) for node in nodes for community in cover.subsetsOf(node)]
        )
        return f"EQ {compute_modularity(network, Cover.from_pairs(*pairs.T, network.n_nodes)):.4f}"

    implementation = Implementation(
        lambda: kinfold.detect(copy_without_cache(network), "lfm"),
        lambda detection: f"EQ {detection.modularity:.4f}",
    )
    return Benchmark(
        "LFM",
        describe_network(name, network),
        implementation,
        {"NetworKit": Implementation(run_networkit, format_quality)},
    )
