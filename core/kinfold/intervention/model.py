"""Build a Markov decision process from transition counts, solve it and project the result.

Leading array axes are batch dimensions, so that all permutations are solved in one call.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kinfold.evolution.events import LINK_EVENTS
from kinfold.intervention.solver import (
    MIN_IMPROVEMENT,
    DecisionProcess,
    PolicyIterate,
    select_policy_entries,
    select_policy_rows,
    solve_process,
)
from kinfold.model import BoolArray, FloatArray, IntArray

ACTIONS = (*LINK_EVENTS, "leave alone")
NO_ACTION = len(LINK_EVENTS)


class TransitionCounts(NamedTuple):
    link_counts: IntArray  # events × source states × target states
    at_risk_counts: IntArray  # per state: communities that are known to go on or to end
    ended_counts: IntArray  # per state: at-risk communities without an outgoing link

    @property
    def event_counts(self) -> IntArray:
        """Link counts as events × source states."""
        return self.link_counts.sum(axis=-1)

    @property
    def end_probabilities(self) -> FloatArray:
        return self.ended_counts / np.maximum(self.at_risk_counts, 1)


@dataclass(frozen=True)
class PolicyConfig:
    discount: float = 0.9
    success: float = 1.0
    min_count: int = 5
    forbidden: tuple[bool, ...] = (False,) * NO_ACTION
    costs: tuple[float, ...] = (0.0,) * NO_ACTION


class Projection(NamedTuple):
    """State distributions and survival probabilities by step. Step 0 is the initial state."""

    distributions: FloatArray  # steps × states, conditional on survival; NaN once survival is 0
    survival: FloatArray


def build_baseline_matrix(counts: TransitionCounts) -> FloatArray:
    """Return the no-action transition matrix. Each row sums to 1 minus its end probability."""
    pooled_counts = counts.link_counts.sum(axis=-3)
    survival = 1 - counts.end_probabilities[..., None]
    return _normalize_rows(pooled_counts, np.eye(pooled_counts.shape[-1])) * survival


def find_allowed_actions(counts: TransitionCounts, config: PolicyConfig) -> BoolArray:
    """Return a mask of `ACTIONS` × states. `NO_ACTION` is always allowed."""
    allowed = (counts.event_counts >= config.min_count) & ~np.array(config.forbidden)[:, None]
    return np.concatenate([allowed, np.ones_like(allowed[..., :1, :])], axis=-2)


def build_transitions(counts: TransitionCounts, config: PolicyConfig) -> FloatArray:
    """Return `ACTIONS` × states × states. A failed or disallowed action uses the baseline row."""
    baseline = build_baseline_matrix(counts)[..., None, :, :]
    survival = 1 - counts.end_probabilities[..., None, :, None]
    action_matrices = _normalize_rows(counts.link_counts, 0.0) * survival
    success = config.success * find_allowed_actions(counts, config)[..., :NO_ACTION, :, None]
    return np.concatenate([success * action_matrices + (1 - success) * baseline, baseline], axis=-3)


def build_process(
    counts: TransitionCounts, rewards: FloatArray, config: PolicyConfig
) -> DecisionProcess:
    """Build the process. `rewards` accrue on entering a state; ending yields no further reward."""
    transitions = build_transitions(counts, config)
    costs = np.array([*config.costs, 0.0])[:, None]
    return DecisionProcess(
        transitions, transitions @ rewards - costs, find_allowed_actions(counts, config)
    )


def find_optimal_policy(process: DecisionProcess, discount: float) -> PolicyIterate:
    """Solve `process`, replacing actions that do not improve on `NO_ACTION` with `NO_ACTION`."""
    solution = solve_process(process, discount)
    prefers_no_action = (
        solution.action_values[..., NO_ACTION, :]
        >= select_policy_entries(solution.action_values, solution.policy) - MIN_IMPROVEMENT
    )
    policy = np.where(prefers_no_action, NO_ACTION, solution.policy)
    return solution._replace(policy=policy, next_policy=policy)


def project_distribution(
    initial_distribution: FloatArray, matrix: FloatArray, steps: int
) -> Projection:
    distributions = [
        np.broadcast_to(
            initial_distribution, np.broadcast_shapes(initial_distribution.shape, matrix.shape[:-1])
        )
    ]
    survival = [np.ones(distributions[0].shape[:-1])]
    for _ in range(steps):
        next_mass = np.einsum("...s,...st->...t", distributions[-1], matrix)
        step_survival = np.nan_to_num(next_mass.sum(axis=-1))
        distributions.append(
            next_mass / np.where(step_survival > 0, step_survival, np.nan)[..., None]
        )
        survival.append(survival[-1] * step_survival)
    return Projection(np.stack(distributions, axis=-2), np.stack(survival, axis=-1))


def compute_gain(
    transitions: FloatArray,
    policy: IntArray,
    initial_distribution: FloatArray,
    scores: FloatArray,
    steps: int,
) -> FloatArray:
    """Return the survivors' mean score after `steps` under `policy`, minus the baseline's."""
    policy_score, baseline_score = (
        project_distribution(initial_distribution, matrix, steps).distributions[..., -1, :] @ scores
        for matrix in (select_policy_rows(transitions, policy), transitions[..., NO_ACTION, :, :])
    )
    # Round so that equal gains compare equal despite floating-point error.
    return np.nan_to_num(policy_score - baseline_score).round(12) + 0.0


def _normalize_rows(counts: IntArray, default: FloatArray | float) -> FloatArray:
    totals = counts.sum(axis=-1, keepdims=True)
    return np.where(totals > 0, counts / np.maximum(totals, 1), default)
