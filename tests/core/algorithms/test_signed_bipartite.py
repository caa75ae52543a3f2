"""`signed` and `bipartite`, against their definitions and exhaustive search."""

from itertools import combinations

import networkx as nx
import numpy as np
import pytest

from kinfold import InputError, Network, detect
from kinfold.algorithms.signed_bipartite.structure import assess_structure


def build_from_matrix(matrix, directed=False, modes=None):
    sources, targets = np.nonzero(matrix if directed else np.triu(matrix))
    ids = [str(node) for node in range(len(matrix))]
    weights = matrix[sources, targets]
    return Network.from_edges(
        ids, sources, targets, weights, directed=directed, signed=True, modes=modes
    )


def build_modularity_matrix(matrix):
    """Return the matrix of Gómez et al.; for a biadjacency matrix it is Barber's."""
    result = matrix.astype(float)
    for sign in (1, -1):
        if (part := (sign * matrix).clip(0)).any():
            result -= sign * np.outer(part.sum(axis=1), part.sum(axis=0)) / part.sum()
    return result / np.abs(matrix).sum()


def list_partitions(n_nodes):
    partitions = [[0]]
    for _ in range(n_nodes - 1):
        partitions = [[*row, label] for row in partitions for label in range(max(row) + 2)]
    return np.array(partitions)


def assert_optimal(detection, modularity_matrix):
    labels = np.vstack([detection.grouping.labels, list_partitions(len(modularity_matrix))])
    scores = ((labels[:, :, None] == labels[:, None, :]) * modularity_matrix).sum(axis=(1, 2))
    assert detection.modularity == pytest.approx(scores[0])
    assert detection.modularity == pytest.approx(scores.max())


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("seed", range(6))
def test_signed_reaches_exhaustive_optimum(seed, directed):
    matrix = np.random.default_rng(seed).choice([-2, -1, 0, 0, 1, 3], (8, 8)) * (1 - np.eye(8))
    matrix = matrix if directed else np.triu(matrix) + np.triu(matrix).T
    detection = detect(build_from_matrix(matrix, directed), "signed")
    assert_optimal(detection, build_modularity_matrix(matrix))


@pytest.mark.parametrize("weights", [(0, 1, 1, 4), (-1, 0, 1, 2)])
@pytest.mark.parametrize("seed", range(4))
def test_bipartite_reaches_exhaustive_optimum(seed, weights):
    matrix = np.zeros((8, 8))
    matrix[:3, 3:] = np.random.default_rng(seed).choice(weights, (3, 5))
    for modes in (None, np.arange(8) >= 3):
        detection = detect(build_from_matrix(matrix + matrix.T, modes=modes), "bipartite")
        assert_optimal(detection, build_modularity_matrix(matrix))


def test_signed_groups_nodes_with_common_opponents():
    sides = np.arange(40) % 2
    detection = detect(build_from_matrix(-1.0 * (sides[:, None] != sides)), "signed")
    assert detection.grouping.labels.tolist() == sides.tolist()
    assert detection.modularity == pytest.approx(0.5)
    assert detection.notes == ()


def test_signed_never_joins_components():
    network = Network.from_edges(list("abcde"), [0, 2], [1, 3], [-1, -1], signed=True)
    assert detect(network, "signed").communities == [{node} for node in "abcde"]


def test_signed_recovers_factions_that_positive_edges_do_not_reveal():
    rng, factions = np.random.default_rng(0), np.arange(120) % 3
    is_negative = (factions[:, None] != factions) & (rng.random((120, 120)) < 0.4)
    matrix = np.triu(np.where(is_negative, -1, rng.random((120, 120)) < 0.05), 1)
    assert detect(build_from_matrix(matrix), "signed").grouping.labels.tolist() == factions.tolist()


def test_signed_maximizes_modularity_without_negative_edges():
    detection = detect(Network.from_networkx(nx.karate_club_graph(), weight=None), "signed")
    assert detection.modularity == pytest.approx(0.4198, abs=1e-4)  # the proven maximum
    assert 'negative="signed"' in detection.notes[0]


@pytest.mark.parametrize("method", ["leiden", "infomap", "cpm", "spectral", "greedy"])
def test_unsigned_method_uses_positive_edges_and_reports_it(method):
    matrix = np.zeros((8, 8))
    for source, target in combinations(range(8), 2):
        matrix[source, target] = 1 if source // 4 == target // 4 else -1
    detection = detect(build_from_matrix(matrix), method)
    assert detection.communities == [set("0123"), set("4567")]
    assert detection.modularity == pytest.approx(0.5)
    assert "ignored 16 negative edges" in " ".join(detection.notes)
    assert detection.network.n_edges == 28
    assert np.isnan(detect(build_from_matrix(matrix.clip(max=0)), method).modularity)


def test_bipartite_matches_published_modularity_on_southern_women():
    detection = detect(nx.davis_southern_women_graph(), "bipartite")
    assert len(detection.communities) == 4
    assert detection.modularity == pytest.approx(0.34554, abs=1e-5)


@pytest.mark.parametrize(
    ("network", "reason"),
    [
        (nx.cycle_graph(5), "odd length"),
        (nx.Graph([(0, 1), (1, 1)]), "self-loop"),
        (Network.from_edges(list("abc"), [0, 1], [1, 2], modes=[0, 0, 1]), "of one mode"),
    ],
)
def test_bipartite_rejects_edge_within_mode(network, reason):
    with pytest.raises(InputError, match=reason):
        detect(network, "bipartite")


@pytest.mark.parametrize("method", ["signed", "bipartite"])
def test_resolution_increases_community_count(method):
    graph = nx.bipartite.random_graph(30, 40, 0.15, seed=0)
    counts = [len(detect(graph, method, resolution=value).communities) for value in (0.1, 1, 5)]
    assert counts[0] < counts[1] < counts[2]


def test_bipartite_returns_singletons_without_edges():
    assert detect(nx.empty_graph(2), "bipartite").communities == [{0}, {1}]


@pytest.mark.parametrize("density", [0.15, 1])
@pytest.mark.parametrize(("signal", "expected"), [(0, "none"), (1.5, "strong")])
def test_assess_structure_separates_factions_from_random_signs(density, signal, expected):
    rng, sides = np.random.default_rng(0), np.arange(60) % 2
    weights = rng.normal(np.where(sides[:, None] == sides, signal, -signal))
    network = build_from_matrix(np.triu(weights * (rng.random((60, 60)) < density), 1))
    assert assess_structure(network, detect(network, "signed").grouping) == expected


@pytest.mark.parametrize(
    ("probabilities", "expected"), [((0.2, 0.2), "none"), ((0.4, 0.02), "strong")]
)
def test_assess_structure_separates_two_mode_blocks_from_random_edges(probabilities, expected):
    blocks, modes = np.arange(80) % 2, np.arange(80) >= 30
    draws = np.random.default_rng(0).random((80, 80))
    has_edge = draws < np.where(blocks[:, None] == blocks, *probabilities)
    network = build_from_matrix(1.0 * (has_edge & (modes[:, None] < modes)), modes=modes)
    assert assess_structure(network, detect(network, "bipartite").grouping) == expected
