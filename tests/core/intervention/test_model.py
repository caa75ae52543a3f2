from itertools import product

import numpy as np
import pytest
from pytest import approx

from kinfold.intervention.forecasts import compute_markov_forecast
from kinfold.intervention.model import (
    ACTIONS,
    NO_ACTION,
    PolicyConfig,
    TransitionCounts,
    build_baseline_matrix,
    build_process,
    find_optimal_policy,
    project_distribution,
)
from kinfold.intervention.objectives import compute_rank_rewards, compute_score_rewards
from kinfold.intervention.solver import (
    DecisionProcess,
    iterate_policy,
    select_policy_rows,
    solve_process,
)

REWARDS, SCORES = np.array([0.0, 5, 10]), np.array([-1.0, 0, 2])
INITIAL_DISTRIBUTION = np.array([1.0, 0, 0])


def build_example_counts(ended_counts=(0, 0, 0)):
    link_counts = np.zeros((5, 3, 3), int)
    link_counts[ACTIONS.index("continuing")] = [(8, 2, 0), (1, 8, 1), (0, 2, 8)]
    link_counts[ACTIONS.index("growing"), :2] = [(2, 6, 2), (0, 5, 5)]
    link_counts[ACTIONS.index("shrinking"), 1:] = [(6, 4, 0), (2, 6, 2)]
    return TransitionCounts(link_counts, np.full(3, 100), np.array(ended_counts))


def solve_actions(counts, **config):
    solution = find_optimal_policy(build_process(counts, REWARDS, PolicyConfig(**config)), 0.9)
    return [ACTIONS[action] for action in solution.policy]


def test_optimal_policy_matches_worked_example():
    process = build_process(build_example_counts(), REWARDS, PolicyConfig())
    solution = find_optimal_policy(process, 0.9)
    assert solve_actions(build_example_counts()) == ["growing", "growing", "continuing"]
    assert solution.values == approx([80.521216, 84.246575, 86.301370], abs=1e-6)
    policy_matrix = select_policy_rows(process.transitions, solution.policy)
    policy_scores = (
        project_distribution(INITIAL_DISTRIBUTION, policy_matrix, 3).distributions @ SCORES
    )
    baseline_scores = (
        project_distribution(INITIAL_DISTRIBUTION, process.transitions[NO_ACTION], 3).distributions
        @ SCORES
    )
    assert policy_scores == approx([-1, 0.2, 0.96, 1.268])
    assert baseline_scores == approx([-1, -0.3, 0.006667, 0.133778], abs=1e-6)


def test_solver_matches_pymdptoolbox_forest_example():
    wait, cut = [(0.1, 0.9, 0), (0.1, 0, 0.9), (0.1, 0, 0.9)], [(1, 0, 0)] * 3
    rewards = np.array([(0.0, 0, 4), (0, 1, 2)])
    solution = solve_process(
        DecisionProcess(np.array([wait, cut]), rewards, np.ones((2, 3), bool)), 0.9
    )
    assert solution.values == approx([26.244, 29.484, 33.484])
    assert solution.policy.tolist() == [0, 0, 0]


@pytest.mark.parametrize(
    ("scores", "rewards"),
    [
        ((-0.4244, -0.2641, 2.3835), [0, 5, 10]),
        ((0.1894, -0.3870, 4.2098), [5, 0, 10]),
        ((1, 0, 1), [5, 0, 5]),
    ],
)
def test_rank_rewards_use_dense_ranks(scores, rewards):
    assert compute_rank_rewards(np.array(scores, float)).tolist() == rewards


def test_score_rewards_are_linear_and_nonnegative():
    assert compute_score_rewards(np.array([-1.0, 0, 3])) == approx([0, 2.5, 10])


def generate_process(rng, shape=()):
    # The dropped fifth component is the end probability.
    transitions = rng.dirichlet(np.ones(5), (*shape, 3, 4))[..., :4]
    allowed = rng.random((*shape, 3, 4)) < 0.7
    allowed[..., 2, :] |= ~allowed.any(axis=-2)
    return DecisionProcess(transitions, rng.normal(size=(*shape, 3, 4)), allowed)


@pytest.mark.parametrize("discount", [0, 0.5, 0.9, 0.999])
def test_solver_matches_exhaustive_search(discount):
    states = np.arange(4)
    for seed in range(25):
        transitions, rewards, allowed = process = generate_process(np.random.default_rng(seed))
        values = {
            policy: np.linalg.inv(np.eye(4) - discount * transitions[policy, states])
            @ rewards[policy, states]
            for policy in product(*(np.flatnonzero(column).tolist() for column in allowed.T))
        }
        solution = solve_process(process, discount)
        assert solution.values == approx(np.max(list(values.values()), axis=0))
        assert tuple(solution.policy) == max(values, key=lambda policy: values[policy].sum())


def test_batched_solver_matches_individual_solutions():
    batch = generate_process(np.random.default_rng(0), (30,))
    individual_policies = [
        solve_process(DecisionProcess(*arrays), 0.9).policy for arrays in zip(*batch, strict=True)
    ]
    assert np.array_equal(solve_process(batch, 0.9).policy, individual_policies)


def test_policy_iteration_improves_monotonically_from_first_allowed_action():
    first, *remaining = iterate_policy(
        build_process(build_example_counts(), REWARDS, PolicyConfig()), 0.9
    )
    assert first.policy.tolist() == [0, 0, 0]
    for previous, current in zip([first, *remaining], remaining, strict=False):
        assert np.array_equal(previous.next_policy, current.policy)
        assert (current.values >= previous.values).all()
    assert np.array_equal(remaining[-1].policy, remaining[-1].next_policy)


def test_policy_excludes_actions_below_min_count():
    counts = build_example_counts()
    counts.link_counts[ACTIONS.index("merging"), 0] = (0, 0, 4)
    assert solve_actions(counts)[0] == "growing"
    assert solve_actions(counts, min_count=4)[0] == "merging"


def test_state_without_links_transitions_to_itself():
    counts = build_example_counts()
    counts.link_counts[:, 2] = 0
    assert build_baseline_matrix(counts)[2].tolist() == [0, 0, 1]
    assert solve_actions(counts)[2] == "leave alone"


def test_policy_is_never_worse_than_no_action():
    forbid_growing = (False, True, False, False, False)
    assert solve_actions(build_example_counts(), forbidden=forbid_growing)[0] == "leave alone"
    assert solve_actions(build_example_counts(), costs=(50.0,) * 5) == ["leave alone"] * 3
    assert solve_actions(build_example_counts(), success=0) == ["leave alone"] * 3


def test_success_rate_interpolates_with_baseline_row():
    transitions = build_process(
        build_example_counts(), REWARDS, PolicyConfig(success=0.25)
    ).transitions
    expected = 0.25 * np.array([0.2, 0.6, 0.2]) + 0.75 * np.array([0.5, 0.4, 0.1])
    assert transitions[ACTIONS.index("growing"), 0] == approx(expected)


def test_ending_is_absorbing_state_with_zero_reward():
    process = build_process(
        build_example_counts(ended_counts=(50, 20, 10)), REWARDS, PolicyConfig()
    )
    solution = find_optimal_policy(process, 0.9)
    full_matrix = np.zeros((4, 4))
    full_matrix[:3, :3], full_matrix[:, 3] = (
        select_policy_rows(process.transitions, solution.policy),
        (0.5, 0.2, 0.1, 1),
    )
    assert full_matrix.sum(axis=1) == approx(1)
    values = np.linalg.solve(np.eye(4) - 0.9 * full_matrix, full_matrix @ [*REWARDS, 0])
    assert values == approx([*solution.values, 0])
    expected = np.linalg.matrix_power(full_matrix, 3)[0]
    distributions, survival = project_distribution(INITIAL_DISTRIBUTION, full_matrix[:3, :3], 3)
    assert survival[-1] == approx(1 - expected[3])
    assert distributions[-1] == approx(expected[:3] / (1 - expected[3]))


def test_distribution_is_nan_at_zero_survival():
    distributions, survival = project_distribution(
        INITIAL_DISTRIBUTION,
        build_baseline_matrix(build_example_counts(ended_counts=(100, 0, 0))),
        2,
    )
    assert survival.tolist() == [1, 0, 0]
    assert np.isnan(distributions[1:]).all()


def test_markov_forecast_matches_matrix_powers():
    # The example's link counts by source state, pooled over events and over target states.
    row_totals = np.array([[20], [30], [20]])
    matrix = np.array([(10, 8, 2), (7, 17, 6), (2, 8, 10)]) / row_totals
    event_probabilities = (
        np.array([(10, 10, 0, 0, 0), (10, 10, 10, 0, 0), (10, 0, 10, 0, 0)]) / row_totals
    )
    forecast = compute_markov_forecast(build_example_counts(), 3)
    assert forecast.events[0, 0] == approx([0.5, 0.5, 0, 0, 0])
    assert forecast.states[:, 2] == approx(matrix @ matrix @ matrix)
    assert forecast.events[:, 2] == approx(matrix @ matrix @ event_probabilities)
