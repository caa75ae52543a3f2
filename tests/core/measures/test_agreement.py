import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

import kinfold
from kinfold import Cover, InputError, Network, Partition
from kinfold.measures.agreement import agreement, agreement_with_attribute, compute_ari, compute_nmi
from kinfold.measures.matching import find_mismatched_nodes, match_communities

LABEL_PAIRS = st.lists(st.tuples(st.integers(0, 5), st.integers(0, 7)), min_size=1, max_size=60)


def compute_scikit_learn_scores(first, second):
    return {
        "NMI": metrics.normalized_mutual_info_score(first, second),
        "AMI": metrics.adjusted_mutual_info_score(first, second),
        "ARI": metrics.adjusted_rand_score(first, second),
    }


@given(LABEL_PAIRS)
def test_agreement_matches_scikit_learn(pairs):
    first, second = (Partition.from_labels(labels) for labels in zip(*pairs, strict=True))
    expected = compute_scikit_learn_scores(first.labels, second.labels)
    assert agreement(first, second) == pytest.approx(expected, abs=1e-9)
    assert compute_nmi(first, second) == pytest.approx(expected["NMI"], abs=1e-9)
    assert compute_ari(first, second) == pytest.approx(expected["ARI"], abs=1e-9)


def test_agreement_matches_scikit_learn_on_many_unbalanced_communities():
    rng = np.random.default_rng(0)
    first = rng.zipf(1.5, 5000) % 300
    second = np.where(rng.random(5000) < 0.6, first, rng.integers(0, 200, 5000))
    scores = agreement(Partition.from_labels(first), Partition.from_labels(second))
    assert scores == pytest.approx(compute_scikit_learn_scores(first, second), abs=1e-8)


def test_agreement_with_attribute_scores_both_karate_ground_truths():
    karate = kinfold.read_network("karate")
    factions = kinfold.detect(karate, "crj-lpa").grouping
    assert agreement_with_attribute(karate, factions, "faction")["NMI"] == 1
    assert agreement_with_attribute(karate, factions, "club")["NMI"] == pytest.approx(0.837169)


def test_agreement_with_attribute_excludes_missing_values():
    graph = nx.path_graph(6)
    nx.set_node_attributes(graph, {0: "a", 1: "a", 4: "b", 5: "b"}, "team")
    network, bisection = Network.from_networkx(graph), Partition.from_labels([0, 0, 0, 1, 1, 1])
    assert agreement_with_attribute(network, bisection, "team")["ARI"] == 1
    with pytest.raises(InputError, match="Available attributes: team"):
        agreement_with_attribute(network, bisection, "side")


def test_agreement_uses_overlapping_nmi_for_covers():
    cover = Cover.from_members([range(6), range(4, 10)], 10)
    scores = agreement(cover, Partition.from_labels([0] * 5 + [1] * 5))
    assert scores == pytest.approx({"NMI (LFK)": 0.619111, "NMI (McDaid)": 0.609987}, abs=1e-6)


def test_mismatched_nodes_are_smaller_part_of_split_community():
    coarse_partition = Partition.from_labels([0, 0, 0, 0, 0, 1, 1, 1, 1])
    fine_partition = Partition.from_labels([0, 0, 0, 2, 2, 1, 1, 1, 1])
    assert match_communities(fine_partition, coarse_partition).tolist() == [1, 0, -1]
    assert (
        find_mismatched_nodes(coarse_partition, fine_partition).tolist()
        == find_mismatched_nodes(fine_partition, coarse_partition).tolist()
        == [3, 4]
    )


def test_mismatched_nodes_include_extra_and_missing_memberships():
    cover = Cover.from_members([[0, 1, 2, 3], [3, 4, 5]], 7)
    assert find_mismatched_nodes(cover, Partition.from_labels([0, 0, 0, 0, 1, 1, 1])).tolist() == [
        3,
        6,
    ]
