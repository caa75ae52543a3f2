"""Statistical validation of a policy. A policy fitted to noise still has an in-sample gain."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kinfold.intervention.model import (
    NO_ACTION,
    PolicyConfig,
    TransitionCounts,
    build_process,
    build_transitions,
    compute_gain,
    find_allowed_actions,
    find_optimal_policy,
)
from kinfold.intervention.objectives import Objective
from kinfold.intervention.solver import (
    DecisionProcess,
    PolicyIterate,
    select_policy_entries,
    select_policy_rows,
)
from kinfold.intervention.transitions import HoldoutSplit, StateModel, TransitionData
from kinfold.measures.permutation import compute_p_value
from kinfold.model import FloatArray, IntArray

PERMUTATION_COUNT = 999
RESAMPLE_COUNT = 500
SIGNIFICANCE_LEVEL = 0.05
INTERVAL_PERCENTILES = (5, 95)


class PolicyFit(NamedTuple):
    process: DecisionProcess
    solution: PolicyIterate
    gain: FloatArray


class PermutationTest(NamedTuple):
    """Null distribution of the gain when events are independent of the next state."""

    gains: FloatArray
    matrices: FloatArray  # permutations × states × states, each under its refitted policy
    p_value: float


class BootstrapResult(NamedTuple):
    low: float  # percentiles of the resampled gain, at INTERVAL_PERCENTILES
    high: float
    agreement: FloatArray  # per state: fraction of resamples that select the same action


class HoldoutResult(NamedTuple):
    """A policy fitted to the training snapshots and evaluated on the test snapshots."""

    early_gain: float
    gain: float
    p_value: float
    links: int  # test links with the policy's action, in states where it meets `min_count`


class SensitivityResult(NamedTuple):
    setting: str
    agreement: float  # fraction of communities whose policy action is unchanged
    gain: float
    actions: IntArray  # the policy action of each community


def fit_policy(
    model: StateModel, objective: Objective, config: PolicyConfig, horizon: int
) -> PolicyFit:
    process = build_process(model.counts, objective.compute_rewards(model.centers), config)
    solution = find_optimal_policy(process, config.discount)
    scores = objective.compute_scores(model.centers)
    gain = compute_gain(
        process.transitions, solution.policy, model.initial_distribution, scores, horizon
    )
    return PolicyFit(process, solution, gain)


def permute_events(
    counts: TransitionCounts, n_permutations: int, rng: np.random.Generator
) -> TransitionCounts:
    """Permute the events among the links that leave each state, `n_permutations` times.

    A permutation is a contingency table with fixed margins, so it is sampled cell by cell from
    the hypergeometric distribution, at a cost independent of the number of links.
    """
    link_counts = np.zeros((n_permutations, *counts.link_counts.shape), np.int64)
    unassigned = np.tile(counts.link_counts.sum(axis=0), (n_permutations, 1, 1))
    for event, event_counts in enumerate(counts.event_counts):
        remaining_draws, remaining_population = (
            np.tile(event_counts, (n_permutations, 1)),
            unassigned.sum(axis=-1),
        )
        for state in range(len(event_counts)):
            remaining_population -= unassigned[..., state]
            link_counts[:, event, :, state] = sample = rng.hypergeometric(
                unassigned[..., state], remaining_population, remaining_draws
            )
            remaining_draws -= sample
        unassigned -= link_counts[:, event]
    return counts._replace(link_counts=link_counts)


def run_permutation_test(
    model: StateModel, objective: Objective, config: PolicyConfig, horizon: int, seed: int
) -> PermutationTest:
    null_counts = permute_events(model.counts, PERMUTATION_COUNT, np.random.default_rng([seed, 0]))
    process, solution, null_gains = fit_policy(
        model._replace(counts=null_counts), objective, config, horizon
    )
    matrices = select_policy_rows(process.transitions, solution.policy)
    return PermutationTest(
        null_gains,
        matrices,
        compute_p_value(null_gains, fit_policy(model, objective, config, horizon).gain),
    )


def run_block_bootstrap(
    data: TransitionData,
    policy: IntArray,
    objective: Objective,
    config: PolicyConfig,
    horizon: int,
    seed: int,
) -> BootstrapResult:
    """Resample blocks of snapshots with replacement, because links are autocorrelated in time."""
    model, n_blocks = data.model, len(data.block_counts.link_counts)
    rng = np.random.default_rng([seed, 1])
    block_weights = rng.multinomial(n_blocks, np.full(n_blocks, 1 / n_blocks), RESAMPLE_COUNT)
    counts = TransitionCounts(
        *(np.tensordot(block_weights, array, 1) for array in data.block_counts)
    )
    refitted_policies = fit_policy(
        model._replace(counts=counts), objective, config, horizon
    ).solution.policy
    transitions = build_transitions(counts, replace(config, min_count=1))
    gains = compute_gain(
        transitions,
        policy,
        model.initial_distribution,
        objective.compute_scores(model.centers),
        horizon,
    )
    low, high = np.percentile(gains, INTERVAL_PERCENTILES).tolist()
    return BootstrapResult(low, high, (refitted_policies == policy).mean(axis=0))


def run_holdout_test(
    split: HoldoutSplit, objective: Objective, config: PolicyConfig, horizon: int, seed: int
) -> HoldoutResult | None:
    """Evaluate out of sample; return None if no fitted action has enough test links."""
    train_model, test_counts = split.train_model, split.test_counts
    _, solution, train_gain = fit_policy(train_model, objective, config, horizon)
    allowed = find_allowed_actions(test_counts, config)
    is_testable = select_policy_entries(allowed, solution.policy) & (solution.policy != NO_ACTION)
    if not is_testable.any():
        return None
    null_counts = permute_events(test_counts, PERMUTATION_COUNT, np.random.default_rng([seed, 2]))
    scores = objective.compute_scores(train_model.centers)
    gain, null_gains = (
        compute_gain(
            build_transitions(counts, config),
            solution.policy,
            train_model.initial_distribution,
            scores,
            horizon,
        )
        for counts in (test_counts, null_counts)
    )
    n_links = test_counts.event_counts[solution.policy[is_testable], is_testable].sum()
    return HoldoutResult(
        float(train_gain), float(gain), compute_p_value(null_gains, gain), int(n_links)
    )


def run_sensitivity_analysis(
    data: TransitionData, policy: IntArray, objective: Objective, config: PolicyConfig, horizon: int
) -> Iterator[SensitivityResult]:
    """Refit the policy with nearby values of the state count, α, β, discount and reward type."""
    base_model = data.model
    variants = {name: (model, objective, config) for name, model in data.variants.items()}
    for discount in sorted({0.5, 0.9, 0.99} - {config.discount}):
        variants[f"γ = {discount:g}"] = (base_model, objective, replace(config, discount=discount))
    toggled_objective = replace(objective, by_rank=not objective.by_rank)
    variants[f"reward by {'rank' if toggled_objective.by_rank else 'score'}"] = (
        base_model,
        toggled_objective,
        config,
    )
    for name, (model, variant_objective, variant_config) in variants.items():
        _, solution, gain = fit_policy(model, variant_objective, variant_config, horizon)
        actions = solution.policy[model.labels]
        is_unchanged = actions == policy[base_model.labels]
        yield SensitivityResult(name, float(is_unchanged.mean()), float(gain), actions)
