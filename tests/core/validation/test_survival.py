from dataclasses import replace

import numpy as np
import pytest

from kinfold import evolve
from kinfold.model import Edges
from kinfold.validation.survival import event_survival
from support.timelines import build_clique_timeline, build_timeline, generate_random_timeline


def test_event_survival_is_lower_for_link_near_threshold():
    unchanged_members, source_members, target_members = range(10), range(10, 20), [*range(13, 23)]
    temporal = build_clique_timeline(
        [unchanged_members, source_members, range(30, 40)],
        [unchanged_members, target_members, range(40, 50)],
    )
    survival = event_survival(
        evolve(temporal, "cpm", importance="equal", alpha=0.48, beta=0.48), runs=5
    )
    events = survival.events
    assert events["event"].tolist() == ["continuing", "continuing", "forming", "dissolving"]
    # Both inclusions are 0.49, so the link requires α ≤ 0.48 or β ≤ 0.48: 21 of the 25 pairs.
    assert events["thresholds"].tolist() == pytest.approx([1, (21 * 3 - 1) / 74, 1, 1])
    assert events["resampled"].tolist() == [1, 1, 1, 1]
    assert survival.summary().loc["continuing", ["count", "firm"]].tolist() == [2, 2]


def test_triangle_link_survives_only_if_all_six_interactions_are_kept():
    cliques = [range(10), [10, 11, 12]]
    events = event_survival(
        evolve(build_clique_timeline(cliques, cliques), "cpm"), runs=60, noise=0.1
    ).events
    assert events["linked"].tolist() == pytest.approx([1, 0.9**6], abs=0.15)


@pytest.mark.parametrize("parameters", [{}, {"importance": "equal", "span": 2}, {"epsilon": 0.9}])
def test_event_survival_is_one_without_noise(parameters):
    evolution = evolve(generate_random_timeline(1), **parameters)
    events = event_survival(evolution, runs=1, noise=0).events
    assert (events["resampled"] == 1).all()
    expected_counts = {
        name: count for name, count in evolution.events.items() if count and name != "unmatched"
    }
    assert events["event"].value_counts().to_dict() == expected_counts


def test_event_survival_is_independent_of_row_order():
    temporal = generate_random_timeline(2)
    order = np.random.default_rng(0).permutation(len(temporal.times))
    sources, targets, weights = (column[order] for column in temporal.interactions)
    interactions = Edges(targets, sources, weights)
    shuffled = replace(temporal, interactions=interactions, times=temporal.times[order])
    original_events, shuffled_events = (
        event_survival(evolve(variant, "cpm"), runs=3).events for variant in (temporal, shuffled)
    )
    assert original_events.equals(shuffled_events) and original_events["resampled"].min() < 1


def test_event_survival_is_empty_without_communities():
    survival = event_survival(
        evolve(build_timeline([(1, 2, 1), (1, 2, 2)]), "cpm"), runs=2, noise=0.5
    )
    assert survival.events.empty and survival.summary().empty
