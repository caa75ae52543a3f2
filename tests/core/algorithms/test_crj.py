import math

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinfold import InputError, Network, detect, read_network
from kinfold.algorithms.propagation import crj_scores
from kinfold.graph.common_neighbors import count_common_neighbors
from kinfold.runtime import threads
from support.graphs import build_network, generate_networks, load_karate

CYCLES = [(0, 1, 2), (0, 2, 1), (1, 2, 3), (2, 0, 1), (3, 4, 2), (4, 5, 2), (5, 3, 1), (3, 5, 4)]
EXAMPLE_NETWORK = build_network([*CYCLES, (2, 3, 1)], directed=True)


def compute_reference_scores(network, weight_emphasis=0.5):
    """Return ClusterRank by node and (weight, Jaccard, CRJ) by pair, from the definitions."""
    graph = network.to_networkx().to_directed()
    graph.remove_edges_from(list(nx.selfloop_edges(graph)))
    weight = nx.get_edge_attributes(graph, "weight")
    min_weight = min(weight.values(), default=1)
    blended_degrees = {
        v: len(graph[v]) ** (1 - weight_emphasis)
        * (graph.out_degree(v, "weight") / min_weight) ** weight_emphasis
        for v in graph
    }
    cluster_ranks = {}
    for v, blended_degree in blended_degrees.items():
        neighbor_arc_count = graph.subgraph(graph[v]).number_of_edges()
        clustering = (
            neighbor_arc_count / (blended_degree * (blended_degree - 1)) if len(graph[v]) > 1 else 0
        )
        cluster_ranks[v] = 10**-clustering * sum(
            weight[v, u] / min_weight * (blended_degrees[u] + 1) for u in graph[v]
        )
    closed_neighborhoods = {v: {v, *nx.all_neighbors(graph, v)} for v in graph}
    pairs = {}
    for v in graph:
        neighbor_rank_sum = sum(cluster_ranks[u] for u in closed_neighborhoods[v] - {v})
        for u in closed_neighborhoods[v] - {v}:
            jaccard = len(closed_neighborhoods[v] & closed_neighborhoods[u]) / len(
                closed_neighborhoods[v] | closed_neighborhoods[u]
            )
            pair_weight = weight.get((v, u), 0) + weight.get((u, v), 0)
            pairs[v, u] = (
                pair_weight,
                jaccard,
                jaccard + (cluster_ranks[u] / neighbor_rank_sum if neighbor_rank_sum else 0),
            )
    return cluster_ranks, pairs


def compute_reference_communities(network):
    """Run CRJ-LPA in plain Python and return its communities as a set of frozensets."""
    cluster_ranks, pairs = compute_reference_scores(network)
    node_order = sorted(network.nodes, key=lambda v: -float(f"{cluster_ranks[v]:.11e}"))
    neighbors = {v: [u for u in node_order if (v, u) in pairs] for v in node_order}
    labels, previous_labels = {v: v for v in node_order}, None
    while labels != previous_labels:
        previous_labels = dict(labels)
        for v in node_order:
            label_weights = {labels[u]: 0 for u in neighbors[v]}
            for u in neighbors[v]:
                label_weights[labels[u]] += pairs[v, u][0]
            max_weight = max(label_weights.values(), default=0)
            candidates = [
                u for u in neighbors[v] if math.isclose(label_weights[labels[u]], max_weight)
            ]
            if candidates and labels[v] not in [labels[u] for u in candidates]:
                labels[v] = labels[max(candidates, key=lambda u: round(pairs[v, u][2], 9))]
    return set(map(frozenset, nx.utils.groups(labels).values()))


def test_crj_scores_match_hand_calculation():
    nodes, pairs = crj_scores(EXAMPLE_NETWORK)
    assert nodes["node"].tolist() == ["3", "1", "2", "5", "0", "4"]
    # √(out-degree × out-strength). Only nodes 0 and 3 have an arc between two out-neighbors.
    blended_degrees = np.sqrt([2 * 3, 1 * 3, 2 * 2, 2 * 6, 1 * 2, 1 * 1]).tolist()
    clustering = [1 / (6 - math.sqrt(6)), 0, 0, 1 / (12 - math.sqrt(12)), 0, 0]
    cluster_ranks = [
        10 ** -clustering[0] * (2 * (blended_degrees[1] + 1) + (blended_degrees[2] + 1)),
        3 * (blended_degrees[2] + 1),
        (blended_degrees[0] + 1) + (blended_degrees[3] + 1),
        10 ** -clustering[3] * (2 * (blended_degrees[4] + 1) + 4 * (blended_degrees[5] + 1)),
        2 * (blended_degrees[5] + 1),
        blended_degrees[3] + 1,
    ]
    assert cluster_ranks == pytest.approx([4.425183, 9, 7.913591, 9.795376, 4, 4.464102], abs=1e-6)
    expected = {
        "blended_degree": blended_degrees,
        "clustering": clustering,
        "cluster_rank": cluster_ranks,
    }
    for column, values in expected.items():
        assert nodes.sort_values("node")[column].tolist() == pytest.approx(values, abs=1e-6)
    node_scores = crj_scores(EXAMPLE_NETWORK, "2")
    assert node_scores.nodes[["node", "order"]].to_numpy().tolist() == [["2", 3]]
    assert node_scores.pairs["neighbour"].tolist() == ["1", "0", "3"]
    # N[2] = {0, 1, 2, 3}, N[0] = N[1] = {0, 1, 2} and N[3] = {2, 3, 4, 5}.
    jaccard = {1: 3 / 4, 0: 3 / 4, 3: 2 / 6}
    expected_crj = [
        jaccard[u] + cluster_ranks[u] / (cluster_ranks[0] + cluster_ranks[1] + cluster_ranks[3])
        for u in jaccard
    ]
    assert node_scores.pairs["crj"].tolist() == pytest.approx(expected_crj)
    assert node_scores.pairs["vote"].tolist() == [3, 2, 1]
    assert node_scores.pairs.equals(pairs[pairs["node"] == "2"].reset_index(drop=True))


def test_crj_lpa_matches_hand_calculation():
    detection = detect(EXAMPLE_NETWORK, "crj-lpa")
    assert detection.communities == [{"0", "1", "2"}, {"3", "4", "5"}]
    # Total weight 17; internal weights 7 and 9; out-strengths 8 and 9; in-strengths 7 and 10.
    assert detection.modularity == pytest.approx((7 + 9) / 17 - (8 * 7 + 9 * 10) / 17**2)


def test_crj_scores_rejects_unknown_node_and_invalid_emphasis():
    with pytest.raises(InputError, match="no node 'x'"):
        crj_scores(EXAMPLE_NETWORK, "x")
    with pytest.raises(InputError, match="weight_emphasis"):
        crj_scores(EXAMPLE_NETWORK, weight_emphasis=2)


@given(generate_networks(), st.sampled_from([0, 0.3, 0.5, 1]))
def test_crj_scores_match_reference_implementation(network, weight_emphasis):
    cluster_ranks, expected = compute_reference_scores(network, weight_emphasis)
    nodes, pairs = crj_scores(network, weight_emphasis=weight_emphasis)
    assert dict(zip(nodes["node"], nodes["cluster_rank"], strict=True)) == pytest.approx(
        cluster_ranks
    )
    assert len(pairs) == len(expected)
    for pair in pairs.itertuples():
        assert (pair.jaccard, pair.crj) == pytest.approx(expected[pair.node, pair.neighbour][1:])


@given(generate_networks(max_nodes=24))
def test_crj_lpa_matches_reference_implementation(network):
    communities = detect(network, "crj-lpa").communities
    assert set(map(frozenset, communities)) == compute_reference_communities(network)


@pytest.mark.parametrize(
    ("sample", "modularity", "n_communities"),
    [
        ("les-miserables-directed", 0.544921, 6),
        ("celegans", 0.443178, 4),
        ("les-miserables", 0.423286, 4),
        ("karate", 0.371466, 2),
        ("dolphins", 0.451268, 4),
        ("football", 0.601009, 12),
        ("polbooks", 0.456546, 2),
    ],
)
def test_crj_lpa_matches_reference_on_samples_under_node_relabeling(
    sample, modularity, n_communities
):
    network = read_network(sample)
    expected = compute_reference_communities(network)
    expected_modularity = nx.community.modularity(network.to_networkx(), expected)
    assert (round(expected_modularity, 6), len(expected)) == (modularity, n_communities)
    for seed in range(20):
        permuted_ids = np.random.default_rng(seed).permutation(network.n_nodes).astype(str).tolist()
        relabeled_network = Network.from_edges(
            permuted_ids, *network.edges, directed=network.directed
        )
        detection = detect(relabeled_network, "crj-lpa")
        assert (round(detection.modularity, 6), len(detection.communities)) == (
            modularity,
            n_communities,
        )
        new_ids = dict(zip(network.nodes, permuted_ids, strict=True))
        assert set(map(frozenset, detection.communities)) == {
            frozenset(map(new_ids.get, community)) for community in expected
        }


def test_crj_lpa_recovers_karate_factions():
    faction = {0, 1, 2, 3, 4, 5, 6, 7, 10, 11, 12, 13, 16, 17, 19, 21}
    assert detect(load_karate(), "crj-lpa").communities[1] == set(map(str, faction))


@pytest.mark.parametrize("thread_count", [1, 3])
def test_count_common_neighbors_matches_squared_matrix_for_any_thread_count(
    thread_count, monkeypatch
):
    monkeypatch.setattr(threads, "THREAD_COUNT", thread_count)
    n_nodes = 20_000
    sources = np.random.default_rng(0).integers(n_nodes, size=200_000)
    targets = (sources + np.random.default_rng(1).geometric(0.02, len(sources))) % n_nodes
    adjacency = Network.from_edges([str(node) for node in range(n_nodes)], sources, targets).ties
    binary_matrix = adjacency.matrix().sign()
    expected = (
        (binary_matrix @ binary_matrix).multiply(binary_matrix) + binary_matrix
    ).sorted_indices().data - 1
    assert np.array_equal(count_common_neighbors(adjacency, adjacency), expected)


@pytest.mark.parametrize("directed", [False, True])
def test_count_common_neighbors_matches_matrix_product_on_dense_network(directed):
    n_nodes = 1100
    has_arc = np.random.default_rng(0).random((n_nodes, n_nodes)) < 0.15
    np.fill_diagonal(has_arc, False)
    ids = [str(node) for node in range(n_nodes)]
    network = Network.from_edges(ids, *np.nonzero(has_arc), directed=directed)
    pairs, rows = network.ties, network.arcs.matrix().sign().toarray()
    expected = (rows @ rows.T)[pairs.compute_row_indices(), pairs.indices]
    assert np.array_equal(count_common_neighbors(pairs, network.arcs), expected)


@pytest.mark.parametrize("directed", [False, True])
def test_crj_scores_handles_star_with_500000_leaves(directed):
    leaves = np.arange(1, 500_001)
    ids = [str(node) for node in range(len(leaves) + 1)]
    star = Network.from_edges(ids, 0 * leaves, leaves, directed=directed)
    pairs = crj_scores(star, "1").pairs
    assert pairs["jaccard"].tolist() == [2 / 500_001]


@pytest.mark.filterwarnings("error")
def test_crj_scores_are_finite_for_extreme_weight_ratios():
    network = build_network([(0, 1, 1e100), (1, 2, 1e-100), (2, 0, 1e100), (2, 3, 1)])
    assert np.isfinite(crj_scores(network, weight_emphasis=1).pairs["crj"]).all()
    # Ratios are capped at 1e100, so the ranks of nodes 0, 1 and 3 are 3e200, 2e200 and 2e200.
    actual = crj_scores(network, "2", weight_emphasis=1).pairs["crj"].tolist()
    assert actual == pytest.approx([3 / 4 + 3 / 7, 3 / 4 + 2 / 7, 2 / 4 + 2 / 7])
