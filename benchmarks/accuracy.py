"""Accuracy of `auto`: python -m benchmarks.accuracy [NETWORK:LABELS...]

LABELS is a node attribute of NETWORK, or a file with a node id and a label on each line.
"""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd

import kinfold
from kinfold import Network
from kinfold.algorithms.auto.null_models import NullModel

PEERS = ["leiden", "infomap", "crj-lpa-plus"]
SAMPLES = ["karate:club", "football:conference"]
LFR_NODE_COUNTS, LFR_MIXINGS = (1000, 5000, 20_000), (0.3, 0.5, 0.6)
NULL_NODE_COUNTS, NULL_DEGREES, NULL_SEEDS = (50, 200, 1000), (4, 10), range(5)
NULL_GENERATORS: dict[str, Callable[[int, int, int], Network | nx.Graph]] = {
    "Erdős–Rényi": lambda n, degree, seed: nx.gnm_random_graph(n, n * degree // 2, seed),
    "Barabási–Albert": lambda n, degree, seed: nx.barabasi_albert_graph(n, degree // 2, seed),
    "regular": lambda n, degree, seed: nx.random_regular_graph(degree, n, seed),
    "rewired": lambda n, degree, seed: (
        NullModel.from_network(
            Network.from_networkx(nx.powerlaw_cluster_graph(n, degree // 2, 0.8, seed))
        )
        .rewire_edges(np.random.default_rng(seed), swaps_per_edge=10)
        .to_network()
    ),
}


def read_labeled_network(argument: str) -> Network:
    """Read NETWORK:LABELS, with the labels as the attribute "group"."""
    source, _, label_source = argument.rpartition(":")
    network = kinfold.read_network(source)
    if label_source in network.attributes:
        labels = network.attributes[label_source]
    else:
        table = pd.read_csv(label_source, sep=r"[\s,]+", header=None, dtype=str, engine="python")
        labels = pd.Series(network.nodes).map(table.set_index(0)[1])
    return replace(network, attributes=pd.DataFrame({"group": labels.astype("str")}))


def iter_labeled_networks(arguments: list[str]) -> Iterator[tuple[str, Network]]:
    for node_count, mixing in product(LFR_NODE_COUNTS, LFR_MIXINGS):
        name = f"synthetic LFR, {node_count:,} nodes, mixing {mixing}"
        yield name, kinfold.lfr_benchmark(nodes=node_count, mixing=mixing)
    yield "synthetic ring of 80 cliques", kinfold.ring_of_cliques(cliques=80)
    yield "synthetic Girvan–Newman, mixing 0.45", kinfold.planted_partition(mixing=0.45)
    yield "synthetic LFR, mean degree 10", kinfold.lfr_benchmark(nodes=1000, degree=10, mixing=0.6)
    for argument in [*SAMPLES, *arguments]:
        yield Path(argument.rpartition(":")[0]).name, read_labeled_network(argument)


def measure_ami(network: Network, method: str) -> float:
    detection = kinfold.detect(network, method)
    return kinfold.agreement_with_attribute(network, detection, "group")["AMI"]


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.accuracy", description=__doc__)
    parser.add_argument("networks", nargs="*", metavar="NETWORK:LABELS")
    scores = pd.DataFrame(
        {
            name: {method: measure_ami(network, method) for method in ["auto", *PEERS]}
            for name, network in iter_labeled_networks(parser.parse_args().networks)
        }
    ).T
    scores["auto − best peer"] = scores["auto"] - scores[PEERS].max(axis=1)
    scores.loc["mean AMI"] = scores.mean()
    print(scores.round(3).to_string(), end="\n\n")
    for name, generate in NULL_GENERATORS.items():
        structures = [
            kinfold.detect(generate(*settings), "auto").structure
            for settings in product(NULL_NODE_COUNTS, NULL_DEGREES, NULL_SEEDS)
        ]
        print(f'{name}: "none" on {structures.count("none")} of {len(structures)}')


if __name__ == "__main__":
    main()
