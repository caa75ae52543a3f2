"""Signed, bipartite, MCL, local and leading-eigenvector methods against their peers.

Peer graph construction is not timed, except that the mcl program parses its input.
"""

import shutil
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path

import igraph
import leidenalg
import networkit
import networkx as nx
import numpy as np

import kinfold
from benchmarks import graphs
from benchmarks.harness import Benchmark, Implementation, copy_without_cache, describe_network
from kinfold import Network, Partition
from kinfold.algorithms.local.community import find_local_community
from kinfold.algorithms.signed_bipartite.methods import build_objective_network
from kinfold.measures.modularity import compute_signed_modularity
from kinfold.model import IntArray
from kinfold.runtime import threads

EDGE_COUNT = 100_000
SEED_COUNT = 20


def iter_benchmarks(files: Sequence[Path]) -> Iterator[Benchmark]:
    """Yield the benchmarks. `files` are used for MCL only."""
    lfr = graphs.generate_lfr(EDGE_COUNT)
    yield _build_layered_benchmark("signed", _assign_signs(lfr))
    yield _build_layered_benchmark("bipartite", _assign_modes(lfr))
    yield from _iter_local_benchmarks(graphs.generate_lfr(10 * EDGE_COUNT))
    if shutil.which("mcl"):
        yield _build_mcl_benchmark("synthetic LFR", graphs.generate_lfr(EDGE_COUNT // 4))
        yield from (_build_mcl_benchmark(file.name, kinfold.read_network(file)) for file in files)
    path = Network.from_networkx(nx.path_graph(20_001))
    yield Benchmark(
        "Leading eigenvector",
        describe_network("path", path),
        _build_detect_run(path, "leading-eigenvector"),
        {},
    )


def _build_detect_run(network: Network, method: str) -> Implementation:
    return Implementation(
        lambda: kinfold.detect(copy_without_cache(network), method),
        lambda detection: f"Q {detection.modularity:.4f}",
    )


def _assign_signs(network: Network) -> Network:
    """Negate the edges between planted communities, then flip a tenth of all signs."""
    (sources, targets, _), labels = network.edges, network.attributes["group"].to_numpy()
    is_flipped = np.random.default_rng(0).random(len(sources)) < 0.1
    signs = np.where((labels[sources] == labels[targets]) ^ is_flipped, 1, -1)
    return Network.from_edges(network.nodes, sources, targets, signs, signed=True)


def _assign_modes(network: Network) -> Network:
    """Assign random modes, and keep the edges between them."""
    sources, targets, _ = network.edges
    modes = np.random.default_rng(0).random(network.n_nodes) < 0.5
    is_between = modes[sources] != modes[targets]
    return Network.from_edges(network.nodes, sources[is_between], targets[is_between], modes=modes)


def _build_layered_benchmark(method: str, network: Network) -> Benchmark:
    """Compare with leidenalg on the same objective: one modularity layer per sign."""
    objective = build_objective_network(network, method)
    layers = [
        igraph.Graph(part.n_nodes, np.column_stack(part.edges[:2]).tolist(), part.directed)
        for part in (objective, objective.negative_part)
        if part
    ]

    def run_leidenalg() -> list[int]:
        partitions = [leidenalg.RBConfigurationVertexPartition(layer) for layer in layers]
        optimizer = leidenalg.Optimiser()
        optimizer.set_rng_seed(0)
        optimizer.optimise_partition_multiplex(partitions, [1, -1][: len(layers)])
        return partitions[0].membership

    def format_quality(labels: list[int]) -> str:
        return f"Q {compute_signed_modularity(objective, Partition.from_labels(labels)):.4f}"

    return Benchmark(
        method.capitalize(),
        describe_network(f"synthetic {method} LFR", network),
        _build_detect_run(network, method),
        {"leidenalg": Implementation(run_leidenalg, format_quality)},
    )


def _iter_local_benchmarks(network: Network) -> Iterator[Benchmark]:
    endpoints = tuple(nodes.astype(np.uint64) for nodes in network.edges[:2])
    graph = networkit.GraphFromCoo((network.edges.weights, endpoints), network.n_nodes, True)
    labels = network.attributes["group"].to_numpy()
    seeds = np.random.default_rng(0).choice(network.n_nodes, SEED_COUNT).tolist()

    def format_quality(communities: list[IntArray]) -> str:
        scores = [
            2 * np.sum(labels[list(members)] == label) / (len(members) + np.sum(labels == label))
            for label, members in zip(labels[seeds], communities, strict=True)
        ]
        return f"F1 {np.mean(scores):.2f}"

    def build_run(method: str) -> Implementation:
        return Implementation(
            lambda: [
                find_local_community(network, network.nodes[seed], method=method) for seed in seeds
            ],
            lambda results: format_quality(
                [result.grouping.membership.nonzero()[0] for result in results]
            ),
        )

    for method, peer in (
        ("pagerank", networkit.scd.PageRankNibble(graph, 0.05, 1e-5)),
        ("lfm", networkit.scd.LFMLocal(graph, 1.0)),
    ):
        peer_run = Implementation(
            lambda peer=peer: [peer.expandOneCommunity(seed) for seed in seeds], format_quality
        )
        yield Benchmark(
            f"{SEED_COUNT} local communities, {method}",
            describe_network("synthetic LFR", network),
            build_run(method),
            {"NetworKit": peer_run},
        )


def _build_mcl_benchmark(name: str, network: Network) -> Benchmark:
    arcs = network.ties.matrix().tocoo()
    rows = zip(arcs.row.tolist(), arcs.col.tolist(), arcs.data.tolist(), strict=True)
    text = "".join(
        f"{source}\t{target}\t{weight}\n" for source, target, weight in rows if source < target
    )
    command = ["mcl", "-", "--abc", "-te", str(threads.THREAD_COUNT), "-o", "-"]
    isolate_count = np.count_nonzero(network.ties.degrees() == 0)
    implementation = Implementation(
        lambda: kinfold.detect(copy_without_cache(network), "mcl"),
        lambda detection: f"{len(detection.communities):,} clusters",
    )
    peer = Implementation(
        lambda: subprocess.run(command, input=text, capture_output=True, text=True, check=True),
        lambda result: f"{len(result.stdout.splitlines()) + isolate_count:,} clusters",
    )
    return Benchmark("MCL", describe_network(name, network), implementation, {"mcl": peer})
