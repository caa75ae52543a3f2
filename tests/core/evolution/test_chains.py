from collections import Counter
from itertools import pairwise, product

import numpy as np
import pytest

from kinfold import InputError
from kinfold.evolution import tables
from kinfold.evolution.chains import Chains
from kinfold.evolution.events import EVENTS, LINK_EVENTS
from kinfold.evolution.lineages import extend_chain
from kinfold.evolution.result import evolve
from support.timelines import build_clique_timeline, generate_random_timeline

CHAINS_FROM_OPTIONS = ["formed", "formed-or-first", "no-predecessor", "any"]


def build_chains(edges, starts, n_vertices):
    sources, targets = np.array(sorted(edges), np.int64).reshape(-1, 2).T
    return Chains(
        sources, targets, np.isin(np.arange(n_vertices), starts), np.ones(n_vertices, bool)
    )


def enumerate_chains(chains):
    """Enumerate all chains of length 2 or more, in lexicographic order within each length."""
    edges = list(zip(chains.sources.tolist(), chains.targets.tolist(), strict=True))
    paths, all_paths = [[start] for start in np.flatnonzero(chains.starts).tolist()], []
    while paths := [
        [*path, target] for path in paths for source, target in edges if source == path[-1]
    ]:
        all_paths += paths
    return all_paths


def test_chains_match_worked_example():
    chains = build_chains([(0, 1), (0, 2), (1, 3), (2, 3), (2, 4)], [0], 5)
    assert chains.counts == {2: 2, 3: 3}
    assert chains.compute_visit_fractions(3) @ np.array([0, 1, 4, 2, 8]) == pytest.approx([0, 3, 4])
    with pytest.raises(InputError, match="length 4"):
        chains.compute_visit_fractions(4)
    with pytest.raises(InputError, match="3 chains have length 3"):
        chains.get_chain(3, 3)


@pytest.mark.parametrize("seed", range(15))
def test_chain_counts_means_and_indexing_match_enumeration(seed):
    rng = np.random.default_rng(seed)
    candidate_edges = [
        (source, target)
        for source, target in product(range(24), repeat=2)
        if target // 4 == source // 4 + 1
    ]
    edges = [edge for edge in candidate_edges if rng.random() < 0.35]
    chains, scores = build_chains(edges, rng.choice(24, 8), 24), rng.random(24)
    paths = enumerate_chains(chains)
    assert chains.counts == Counter(map(len, paths))
    for length, count in chains.counts.items():
        expected = [path for path in paths if len(path) == length]
        assert [chains.get_chain(length, index) for index in range(count)] == expected
        mean_scores = chains.compute_visit_fractions(length) @ scores
        assert mean_scores == pytest.approx(scores[expected].mean(axis=0))


def test_chain_counts_are_exact_beyond_64_bits():
    n_layers = 60
    edges = [
        (3 * layer + source, 3 * layer + 3 + target)
        for layer in range(n_layers - 1)
        for source, target in np.ndindex(3, 3)
    ]
    chains = build_chains(edges, [0, 1, 2], 3 * n_layers)
    assert chains.counts == {length: 3**length for length in range(2, n_layers + 1)}
    expected_chain = [*range(2, 3 * n_layers - 3, 3), 3 * n_layers - 2]
    assert chains.get_chain(n_layers, 3**n_layers - 2) == expected_chain
    mean_vertices = chains.compute_visit_fractions(n_layers) @ np.arange(3 * n_layers)
    assert mean_vertices == pytest.approx(np.arange(n_layers) * 3 + 1)


def test_length_table_is_exact_beyond_64_bits():
    evolution = evolve(build_clique_timeline(*[["abcdefgh"], ["abcd", "efgh"]] * 70), "cpm")
    last_row = tables.build_length_table(evolution).iloc[-1]
    assert (last_row["length"], last_row["chains"], last_row["splitting"]) == (140, 2**70, 2**70)


@pytest.mark.parametrize(("seed", "chains_from"), list(product(range(3), CHAINS_FROM_OPTIONS)))
def test_length_table_and_search_match_enumeration(seed, chains_from):
    evolution = evolve(generate_random_timeline(seed), "cpm", chains_from=chains_from)
    history, paths = evolution.history, enumerate_chains(evolution.chains)
    formed_or_first = history.forming | (evolution.communities.snapshot == 0)
    unmatched = tables.build_community_table(evolution)["origin"].to_numpy() == "unmatched"
    expected_starts = dict(
        zip(
            CHAINS_FROM_OPTIONS,
            [history.forming, formed_or_first, formed_or_first | unmatched, True],
            strict=True,
        )
    )
    assert (evolution.chains.starts == expected_starts[chains_from]).all()

    def list_events(path):
        return [
            LINK_EVENTS[history.links.events[history.find_link(*pair)]] for pair in pairwise(path)
        ]

    last_events = Counter((len(path), list_events(path)[-1]) for path in paths)
    table = tables.build_length_table(evolution).set_index("length")
    assert +Counter(table[list(LINK_EVENTS)].stack().to_dict()) == last_events
    dissolved_counts = Counter(len(path) for path in paths if history.dissolving[path[-1]])
    assert +Counter(table["then dissolving"].to_dict()) == dissolved_counts

    member_communities = set(evolution.communities.find_by_member("7"))
    for member, event in product([None, "7"], [None, *EVENTS]):
        expected = [
            path
            for path in paths
            if (member is None or member_communities & set(path))
            and (
                event in (None, *list_events(path))
                or (event not in LINK_EVENTS and getattr(history, event)[path].any())
            )
        ]
        matches = evolution.search(member, event)
        assert matches.counts == Counter(map(len, expected))
        if expected:
            longest = [path for path in expected if len(path) == len(expected[-1])]
            assert matches.chain(len(longest[0]), len(longest) - 1) == longest[-1]


def test_lineage_follows_larger_part_of_split():
    evolution = evolve(
        build_clique_timeline(["abcdefghi"], ["abcde", "fghi"], ["abcde", "fghi"]), "cpm"
    )
    assert evolution.lineage.tolist() == [0, 0, 1, 0, 1]
    assert extend_chain(evolution.history, 0) == [0, 1, 3]
    assert extend_chain(evolution.history, 0, 2) == extend_chain(evolution.history, 4) == [0, 2, 4]
    steps = tables.chain_table(evolution, [0, 2, 4])
    assert steps["event"].tolist() == ["", "splitting", "continuing"]
    assert steps["members"][2] == "f, g, h, i"
    assert tables.build_path_table(evolution, "g")["community"].tolist() == [1, 3, 5]
