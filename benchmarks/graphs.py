"""Seeded synthetic networks with approximately `edge_count` edges and shuffled node ids.

The attribute "group" holds the planted communities.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd

import kinfold
from kinfold import Network
from kinfold.model import FloatArray, IntArray


def generate_lfr(edge_count: int, mixing: float = 0.3, seed: int = 0) -> Network:
    """Generate power-law degrees (mean 20) and community sizes; `mixing` of edges are global."""
    rng = np.random.default_rng(seed)
    labels = _sample_labels(edge_count // 10, 40, 400, rng)
    return _generate_planted(
        labels, _sample_power_law(len(labels), 10, 100, 2, rng), edge_count, mixing, rng
    )


def generate_hub_and_leaf(edge_count: int, seed: int = 0) -> Network:
    """Generate a router-like network: most nodes have degree 1 or 2, and a few have thousands."""
    rng = np.random.default_rng(seed)
    labels = _sample_labels(edge_count // 3, 50, max(edge_count // 50, 60), rng)
    propensities = _sample_power_law(len(labels), 1, len(labels) / 10, 2, rng)
    sources = np.concatenate(
        [np.arange(len(labels)), _sample_sources(propensities, edge_count - len(labels), rng)]
    )
    return _build_network(
        labels, sources, _sample_targets(sources, labels, propensities, 0.2, rng), rng
    )


def generate_dense(edge_count: int, seed: int = 0) -> Network:
    """Generate eight communities with an overall density of 0.2."""
    rng = np.random.default_rng(seed)
    labels = np.sort(np.arange(int((10 * edge_count) ** 0.5)) % 8)
    sources, targets = np.triu_indices(len(labels), 1)
    has_edge = rng.random(len(sources)) < np.where(labels[sources] == labels[targets], 0.9, 0.1)
    return _build_network(labels, sources[has_edge], targets[has_edge], rng)


def generate_many_components(edge_count: int, seed: int = 0) -> Network:
    """Generate disconnected communities of 5 to 50 nodes."""
    rng = np.random.default_rng(seed)
    labels = _sample_labels(edge_count // 3, 5, 50, rng)
    return _generate_planted(labels, np.ones(len(labels)), edge_count, 0, rng)


def generate_preferential_attachment(edge_count: int, seed: int = 0) -> Network:
    """Generate a Barabási–Albert network of mean degree 10, which has no communities."""
    graph = nx.barabasi_albert_graph(edge_count // 5, 5, seed)
    sources, targets = np.array(graph.edges).T
    return _build_network(np.zeros(len(graph), int), sources, targets, np.random.default_rng(seed))


def generate_directed_weighted(edge_count: int, seed: int = 0) -> Network:
    """Add random directions and log-normal weights to `generate_lfr`."""
    rng = np.random.default_rng(seed)
    network = generate_lfr(edge_count, seed=seed)
    sources, targets, _ = network.edges
    weights = rng.lognormal(size=len(sources))
    is_reversed = rng.random(len(sources)) < 0.5
    endpoints = np.where(is_reversed, targets, sources), np.where(is_reversed, sources, targets)
    return Network.from_edges(
        network.nodes, *endpoints, weights, directed=True, attributes=network.attributes
    )


GENERATORS = {
    "LFR": generate_lfr,
    "hub and leaf": generate_hub_and_leaf,
    "dense": generate_dense,
    "many components": generate_many_components,
    "directed, weighted": generate_directed_weighted,
}


def iter_networks(edge_count: int, files: Iterable[Path] = ()) -> Iterator[tuple[str, Network]]:
    """Yield (name, network) for each generator, then for each file."""
    for name, generate in GENERATORS.items():
        yield f"synthetic {name}", generate(edge_count)
    for file in files:
        yield file.name, kinfold.read_network(file)


def _sample_power_law(
    count: int, low: float, high: float, exponent: float, rng: np.random.Generator
) -> FloatArray:
    power = 1 - exponent
    return rng.uniform(high**power, low**power, count) ** (1 / power)


def _sample_labels(
    node_count: int, min_size: int, max_size: int, rng: np.random.Generator
) -> IntArray:
    """Return sorted community labels with power-law community sizes."""
    sizes = _sample_power_law(node_count // min_size + 1, min_size, max_size, 1.5, rng)
    return np.searchsorted(np.cumsum(sizes), np.arange(node_count))


def _sample_sources(propensities: FloatArray, count: int, rng: np.random.Generator) -> IntArray:
    return np.repeat(
        np.arange(len(propensities)), rng.multinomial(count, propensities / propensities.sum())
    )


def _sample_targets(
    sources: IntArray,
    labels: IntArray,
    propensities: FloatArray,
    mixing: float,
    rng: np.random.Generator,
) -> IntArray:
    """Sample targets by propensity: from all nodes with probability `mixing`, else internally."""
    bounds = np.concatenate([[0], np.cumsum(np.bincount(labels, propensities))])
    is_internal = rng.random(len(sources)) >= mixing
    low = np.where(is_internal, bounds[labels[sources]], 0)
    high = np.where(is_internal, bounds[labels[sources] + 1], bounds[-1])
    return np.searchsorted(np.cumsum(propensities)[:-1], rng.uniform(low, high))


def _generate_planted(
    labels: IntArray,
    propensities: FloatArray,
    edge_count: int,
    mixing: float,
    rng: np.random.Generator,
) -> Network:
    sources = _sample_sources(
        propensities, 2 * edge_count, rng
    )  # oversample, since duplicates are dropped
    targets = _sample_targets(sources, labels, propensities, mixing, rng)
    pair_keys = np.minimum(sources, targets) * len(labels) + np.maximum(sources, targets)
    unique_keys = pd.unique(rng.permutation(pair_keys[sources != targets]))[:edge_count]
    return _build_network(labels, *np.divmod(unique_keys, len(labels)), rng)


def _build_network(
    labels: IntArray, sources: IntArray, targets: IntArray, rng: np.random.Generator
) -> Network:
    """Build an unweighted network without self-loops."""
    ids = rng.permutation(len(labels)).astype(str).tolist()
    is_not_loop = sources != targets
    attributes = pd.DataFrame({"group": labels})
    network = Network.from_edges(
        ids, sources[is_not_loop], targets[is_not_loop], attributes=attributes
    )
    return replace(network, arcs=network.arcs._replace(weights=np.ones_like(network.arcs.weights)))
