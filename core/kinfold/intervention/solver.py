"""Policy iteration (Howard, 1960), for one Markov decision process or a batch of them."""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from kinfold.model import BoolArray, FloatArray, IntArray

MIN_IMPROVEMENT = 1e-10  # increase in action value required to change a state's action


class DecisionProcess(NamedTuple):
    """A Markov decision process. Additional leading axes are batch dimensions."""

    transitions: FloatArray  # actions × states × states; 1 minus a row sum is the end probability
    rewards: FloatArray  # actions × states: expected immediate reward
    allowed: BoolArray  # actions × states, with at least one action per state


class PolicyIterate(NamedTuple):
    policy: IntArray  # action index of each state
    values: FloatArray  # expected discounted return of each state under `policy`
    action_values: FloatArray  # Q-values as actions × states; -inf if the action is not allowed
    next_policy: IntArray  # equals `policy` in the last iteration


def iterate_policy(process: DecisionProcess, discount: float) -> Iterator[PolicyIterate]:
    """Alternate policy evaluation and improvement, starting from the first allowed actions."""
    transitions, rewards, allowed = process
    identity = np.eye(transitions.shape[-1])
    policy = np.broadcast_to(allowed, rewards.shape).argmax(axis=-2)
    while True:
        system = identity - discount * select_policy_rows(transitions, policy)
        values = np.linalg.solve(system, select_policy_entries(rewards, policy)[..., None])[..., 0]
        next_values = np.einsum("...ast,...t->...as", transitions, values)
        action_values = np.where(allowed, rewards + discount * next_values, -np.inf)
        can_improve = (
            action_values.max(axis=-2)
            > select_policy_entries(action_values, policy) + MIN_IMPROVEMENT
        )
        next_policy = np.where(can_improve, action_values.argmax(axis=-2), policy)
        yield PolicyIterate(policy, values, action_values, next_policy)
        if not can_improve.any():
            return
        policy = next_policy


def solve_process(process: DecisionProcess, discount: float) -> PolicyIterate:
    """Return the last iterate, whose policy is optimal."""
    return deque(iterate_policy(process, discount), maxlen=1)[0]


def select_policy_rows(transitions: FloatArray, policy: IntArray) -> FloatArray:
    """Return the states × states transition matrix under `policy`."""
    policy = np.broadcast_to(policy, transitions[..., 0, :, 0].shape)
    return np.take_along_axis(transitions, policy[..., None, :, None], axis=-3)[..., 0, :, :]


def select_policy_entries(table: FloatArray, policy: IntArray) -> FloatArray:
    """Return each state's entry of `table` (actions × states) under `policy`."""
    return np.take_along_axis(table, policy[..., None, :], axis=-2)[..., 0, :]
