"""Building a co-occurrence network from a list column, against pandas followed by NetworkX."""

from collections.abc import Iterator, Sequence
from io import BytesIO
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd

import kinfold
from benchmarks.harness import Benchmark, Implementation

RECORD_COUNTS = (100_000, 1_000_000)


def iter_benchmarks(files: Sequence[Path]) -> Iterator[Benchmark]:
    for record_count in RECORD_COUNTS:
        yield _build_benchmark(generate_records(record_count), record_count)


def generate_records(record_count: int) -> kinfold.Upload:
    """Return dated records of 1 to 6 authors with nearby numbers."""
    rng = np.random.default_rng(0)
    centers = rng.integers(record_count // 5, size=(record_count, 1))
    authors = (centers + rng.integers(50, size=(record_count, 6))).tolist()
    sizes = rng.integers(1, 7, size=record_count).tolist()
    lines = (
        f"{2000 + row[0] % 25},{';'.join(f'Author {number}' for number in row[:size])}"
        for row, size in zip(authors, sizes, strict=True)
    )
    return kinfold.Upload.from_text("\n".join(["year,authors", *lines]), "records.csv")


def _build_benchmark(file: kinfold.Upload, record_count: int) -> Benchmark:
    def run_networkx() -> nx.Graph:
        authors = pd.read_csv(BytesIO(file.data))["authors"].str.split(";").explode()
        return nx.bipartite.weighted_projected_graph(nx.Graph(authors.items()), authors.unique())

    implementation = Implementation(
        lambda: kinfold.read_network(file, co_occurrence="authors"),
        lambda network: f"{network.n_edges:,} edges",
    )
    peer = Implementation(run_networkx, lambda graph: f"{graph.number_of_edges():,} edges")
    description = f"synthetic, {record_count:,} records"
    return Benchmark("Co-occurrence", description, implementation, {"pandas + NetworkX": peer})
