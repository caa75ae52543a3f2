"""Markov clustering, against van Dongen's program and a dense implementation without pruning."""

import shutil
import subprocess

import networkx as nx
import numpy as np
import pytest

from kinfold import InputError, Network, detect
from kinfold.algorithms import mcl
from kinfold.runtime import threads

GRAPHS = {
    "weighted": nx.les_miserables_graph(),
    "planted": nx.planted_partition_graph(6, 20, 0.4, 0.02, seed=0),
    "symmetric path": nx.path_graph(7),
    "grid": nx.convert_node_labels_to_integers(nx.grid_2d_graph(5, 5)),
    "pruned": nx.barabasi_albert_graph(1500, 2, seed=0),
}


@pytest.mark.skipif(not shutil.which("mcl"), reason="the mcl program is not installed")
@pytest.mark.parametrize("inflation", [2, 3.5])
@pytest.mark.parametrize("name", GRAPHS)
def test_mcl_matches_reference_program(name, inflation):
    edges = GRAPHS[name].edges(data="weight", default=1)
    output = subprocess.run(
        ["mcl", "-", "--abc", "-I", str(inflation), "-o", "-"],
        input="".join(f"{source}\t{target}\t{weight}\n" for source, target, weight in edges),
        capture_output=True,
        text=True,
        check=True,
    ).stdout
    communities = detect(GRAPHS[name], "mcl", inflation=inflation).communities
    assert sorted(sorted(map(str, members)) for members in communities) == sorted(
        sorted(line.split()) for line in output.splitlines()
    )


@pytest.mark.parametrize("inflation", [1.6, 2, 4])
@pytest.mark.parametrize("name", ["weighted", "planted"])
def test_mcl_matches_dense_iteration(name, inflation):
    graph = GRAPHS[name]
    flow = nx.to_numpy_array(graph)
    flow += np.diag(flow.max(axis=1))
    for _ in range(60):
        flow = np.linalg.matrix_power(flow / flow.sum(axis=1, keepdims=True), 2) ** inflation
    ids = np.array(graph)
    expected = [
        sorted(ids[list(nodes)]) for nodes in nx.connected_components(nx.Graph(flow > 1e-9))
    ]
    communities = detect(graph, "mcl", inflation=inflation).communities
    assert sorted(map(sorted, communities)) == sorted(expected)


def test_mcl_is_invariant_to_chunks_and_threads(monkeypatch):
    network = Network.from_networkx(GRAPHS["planted"])
    expected = detect(network, "mcl").communities
    monkeypatch.setattr(mcl, "_STEPS_PER_CHUNK", 5000)
    monkeypatch.setattr(threads, "THREAD_COUNT", 3)
    assert detect(network, "mcl").communities == expected


@pytest.mark.parametrize("limit", ["MAX_STEPS", "MAX_ENTRIES"])
def test_mcl_rejects_network_above_limit(limit, monkeypatch):
    monkeypatch.setattr(mcl, limit, 1000)
    with pytest.raises(InputError, match="limit of 1,000"):
        detect(GRAPHS["planted"], "mcl")
