import math

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kinfold
from kinfold import Cover, Partition
from kinfold.measures.modularity import compute_modularity
from kinfold.measures.overlapping_nmi import compute_overlapping_nmi
from kinfold.model.communities import list_members
from support.graphs import build_network, generate_networks, load_karate


def generate_member_lists(n_nodes):
    return st.lists(st.sets(st.integers(0, n_nodes - 1), min_size=1).map(sorted), max_size=5)


@given(generate_member_lists(300))
def test_cover_orders_communities_by_size_then_members(member_lists):
    ordered_members = [
        members.tolist() for members in list_members(Cover.from_members([*member_lists, []], 300))
    ]
    assert ordered_members == sorted(member_lists, key=lambda members: (-len(members), members))


def test_extended_modularity_matches_known_values():
    butterfly_graph = build_network(["ab", "bc", "ca", "cd", "de", "ec"])
    assert compute_modularity(
        butterfly_graph, Cover.from_members([[0, 1, 2], [2, 3, 4]], 5)
    ) == pytest.approx(1 / 6)
    assert kinfold.detect(load_karate(), "cpm").modularity == pytest.approx(0.185774, abs=1e-6)
    assert math.isnan(
        compute_modularity(build_network([], isolated="a"), Cover.from_members([[0]], 1))
    )


@given(generate_networks(min_edges=1), st.data())
def test_extended_modularity_matches_dense_formula(network, data):
    cover = Cover.from_members(data.draw(generate_member_lists(network.n_nodes)), network.n_nodes)
    arcs = nx.to_numpy_array(network.to_networkx())
    matrix = arcs + (arcs.T if network.directed else np.diag(arcs.diagonal()))
    membership_fractions = cover.membership.toarray()
    membership_fractions /= np.maximum(membership_fractions.sum(1, keepdims=True), 1)
    expected = (
        np.trace(
            membership_fractions.T
            @ (matrix - np.outer(matrix.sum(1), matrix.sum(1)) / matrix.sum())
            @ membership_fractions
        )
        / matrix.sum()
    )
    assert compute_modularity(network, cover) == pytest.approx(expected, abs=1e-12)


@given(generate_networks(min_edges=1, directed=False))
def test_extended_modularity_equals_modularity_on_partition(network):
    partition = Partition.from_labels(np.arange(network.n_nodes) % 3)
    as_cover = Cover(partition.membership)
    assert compute_modularity(network, as_cover) == pytest.approx(
        compute_modularity(network, partition)
    )
    node_sets = [set(network.nodes[label::3]) for label in range(3)]
    expected = nx.community.modularity(network.to_networkx(), node_sets)
    assert compute_modularity(network, as_cover) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize(
    ("member_lists", "expected"),
    [
        ([range(6), range(4, 10)], (0.619111, 0.609987)),
        ([range(5), range(5, 8), [8, 9]], (0.645064, 0.581604)),
        ([range(10)], (0, 0)),
        ([], (0, 0)),
        ([range(5, 10), range(5)], (1, 1)),
    ],
)
def test_overlapping_nmi_matches_known_values(member_lists, expected):
    bisection = Partition.from_labels([0] * 5 + [1] * 5)
    cover = Cover.from_members(member_lists, 10)
    assert compute_overlapping_nmi(bisection, cover) == pytest.approx(expected, abs=1e-6)
    assert compute_overlapping_nmi(cover, bisection) == pytest.approx(expected, abs=1e-6)


def compute_brute_force_nmi(first, second, n_nodes):
    def compute_entropy(*counts):
        return sum(-count / n_nodes * math.log2(count / n_nodes) for count in counts if count)

    def compute_conditional_entropy(x, y):
        a, b, c, d = n_nodes - len(x | y), len(x - y), len(y - x), len(x & y)
        is_admissible = compute_entropy(a, d) > compute_entropy(b, c) + 1e-12
        return (
            compute_entropy(a, b, c, d) - compute_entropy(len(y), n_nodes - len(y))
            if is_admissible
            else compute_entropy(len(x), n_nodes - len(x))
        )

    entropy_pairs = [
        np.array(
            [
                (
                    compute_entropy(len(x), n_nodes - len(x)),
                    min(compute_conditional_entropy(x, y) for y in ys),
                )
                for x in xs
            ]
        ).T
        for xs, ys in ((first, second), (second, first))
    ]
    lfk = 1 - np.mean([np.mean(conditional / marginal) for marginal, conditional in entropy_pairs])
    return lfk, sum(
        (marginal - conditional).sum() for marginal, conditional in entropy_pairs
    ) / 2 / max(pair[0].sum() for pair in entropy_pairs)


@pytest.mark.parametrize("seed", range(30))
def test_overlapping_nmi_matches_brute_force(seed):
    rng = np.random.default_rng(seed)
    first, second = (
        [set(rng.choice(100, size, replace=False)) for size in rng.choice([1, 1, 2, 20, 70], 4)]
        for _ in range(2)
    )
    covers = (Cover.from_members(map(list, communities), 100) for communities in (first, second))
    assert compute_overlapping_nmi(*covers) == pytest.approx(
        compute_brute_force_nmi(first, second, 100)
    )
