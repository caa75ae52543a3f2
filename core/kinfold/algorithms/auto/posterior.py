"""Belief propagation that assigns each node to its most probable community.

The model is that of `description_length`. A message keeps only its most probable labels, so a
sweep costs O(edges) for any number of communities.
"""

import math
from typing import NamedTuple

import numpy as np

from kinfold.model import Adjacency, BoolArray, FloatArray, IntArray
from kinfold.progress import report
from kinfold.runtime.compilation import nonallocating_kernel

_BELIEF_WIDTH = 3  # labels kept per node and per message
_MIN_PROBABILITY = 0.01  # a less probable label is dropped from a message
_TOLERANCE = 0.03  # a smaller change of a message does not reactivate its receiver
_MAX_LOG_FACTOR = 30.0
_MIN_MIXING = 1e-6


class _Beliefs(NamedTuple):
    """Sparse label distributions, one row each. Unused columns have probability 0."""

    labels: IntArray
    probabilities: FloatArray


class _State(NamedTuple):
    marginals: _Beliefs  # per node
    messages: _Beliefs  # per adjacency entry: from the neighbor to the row's node
    sizes: FloatArray  # per label: the expected node count
    volumes: FloatArray  # per label: the expected fraction of the total strength
    planted_weights: FloatArray  # per node: the expected edge weight due to its community
    is_active: BoolArray


def assign_by_posterior(
    adjacency: Adjacency,
    labels: IntArray,
    mixing: float,
    node_order: IntArray,
    max_sweeps: int,
) -> IntArray:
    """Return each node's most probable label, starting from the consecutive `labels`.

    The weights of `adjacency` are edge counts. `mixing` and the community sizes are re-estimated
    by expectation maximization, so a community that the edges do not support dissolves.
    """
    strengths = adjacency.compute_strengths()
    total_strength, n_labels = strengths.sum(), int(labels.max()) + 1
    volumes = strengths / total_strength
    state = _State(
        _build_certain_beliefs(labels),
        _build_certain_beliefs(labels[adjacency.indices]),
        np.bincount(labels, strengths > 0),
        np.bincount(labels, volumes),
        np.zeros(len(labels)),
        strengths > 0,
    )
    entries = np.arange(len(adjacency.indices), dtype=np.uint32)
    reverse_entries = adjacency._replace(weights=entries).matrix().tocsc().data
    buffers = np.empty(n_labels + 1, np.uint32), np.zeros(n_labels), np.zeros((3, _BELIEF_WIDTH))
    for _ in range(max_sweeps):
        report(0.8, "Assigning nodes by posterior probability")
        mixing = min(max(mixing, _MIN_MIXING), 1 - _MIN_MIXING)
        _update_beliefs(
            adjacency.as_unsigned(),
            reverse_entries,
            node_order,
            volumes,
            (1 - mixing) / mixing,
            state,
            *buffers,
        )
        if not state.is_active.any():
            break
        mixing = 1 - state.planted_weights.sum() / total_strength
    return state.marginals.labels[:, 0].copy()


def _build_certain_beliefs(labels: IntArray) -> _Beliefs:
    shape = len(labels), _BELIEF_WIDTH
    beliefs = _Beliefs(np.zeros(shape, np.uint32), np.zeros(shape, np.float32))
    beliefs.labels[:, 0], beliefs.probabilities[:, 0] = labels, 1
    return beliefs


@nonallocating_kernel(error_model="numpy")
def _update_beliefs(
    adjacency: Adjacency,
    reverse_entries: IntArray,
    node_order: IntArray,
    node_volumes: FloatArray,
    odds: float,
    state: _State,
    neighbor_labels: IntArray,
    log_likelihoods: FloatArray,
    scratch: FloatArray,
) -> None:
    """Update the marginal and the outgoing messages of each active node, in place."""
    indptr, indices, weights = adjacency
    marginals, messages, sizes, volumes, planted_weights, is_active = state
    scores, cavity = scratch[0], scratch[1]
    for node in node_order:
        if not is_active[node]:
            continue
        is_active[node] = False
        for column in range(_BELIEF_WIDTH):
            label, probability = (
                marginals.labels[node, column],
                marginals.probabilities[node, column],
            )
            sizes[label] -= probability
            volumes[label] -= probability * node_volumes[node]

        n_labels = 0
        for entry in range(indptr[node], indptr[node + 1]):
            for column in range(_BELIEF_WIDTH):
                probability = messages.probabilities[entry, column]
                if probability > 0:
                    label = messages.labels[entry, column]
                    neighbor_labels[n_labels] = label
                    n_labels += log_likelihoods[label] == 0
                    excess = _compute_excess(
                        odds, volumes[label], node_volumes[node], weights[entry]
                    )
                    log_likelihoods[label] += math.log(1 + probability * excess) + 1e-300

        # Labels that no message carries have likelihood 1.
        max_log_likelihood, unseen_size = 0.0, float(len(node_order))
        for index in range(n_labels):
            max_log_likelihood = max(max_log_likelihood, log_likelihoods[neighbor_labels[index]])
        remainder = 0.0
        scores[:] = 0.0
        for index in range(n_labels):
            label = neighbor_labels[index]
            size = max(sizes[label], 0.0) + 1e-3
            unseen_size -= size
            score = size * math.exp(log_likelihoods[label] - max_log_likelihood)
            log_likelihoods[label] = 0.0
            for column in range(_BELIEF_WIDTH):  # insertion into the descending `scores`
                if score > scores[column] * (1 + 1e-6):
                    score, scores[column] = scores[column], score
                    label, marginals.labels[node, column] = marginals.labels[node, column], label
            remainder += score
        remainder += max(unseen_size, 0.0) * math.exp(-max_log_likelihood)
        total = remainder
        for column in range(_BELIEF_WIDTH):
            total += scores[column]

        planted_weight = 0.0
        for entry in range(indptr[node], indptr[node + 1]):
            cavity_total = remainder
            for column in range(_BELIEF_WIDTH):
                label, factor = marginals.labels[node, column], 1.0
                for other in range(_BELIEF_WIDTH):
                    probability = messages.probabilities[entry, other]
                    if messages.labels[entry, other] == label and probability > 0:
                        factor += probability * _compute_excess(
                            odds, volumes[label], node_volumes[node], weights[entry]
                        )
                cavity[column] = scores[column] / factor
                cavity_total += cavity[column]
            planted_weight += weights[entry] * (1 - cavity_total / total)
            reverse, change = reverse_entries[entry], 0.0
            for column in range(_BELIEF_WIDTH):
                label, probability = marginals.labels[node, column], cavity[column] / cavity_total
                probability *= probability >= _MIN_PROBABILITY
                previous = messages.probabilities[reverse, column]
                is_same = messages.labels[reverse, column] == label
                change = max(
                    change, abs(probability - previous) if is_same else max(probability, previous)
                )
                messages.labels[reverse, column] = label
                messages.probabilities[reverse, column] = probability
            is_active[indices[entry]] |= change > _TOLERANCE
        planted_weights[node] = planted_weight

        for column in range(_BELIEF_WIDTH):
            marginals.probabilities[node, column] = scores[column] / total
            label, probability = (
                marginals.labels[node, column],
                marginals.probabilities[node, column],
            )
            sizes[label] += probability
            volumes[label] += probability * node_volumes[node]


@nonallocating_kernel(forceinline=True, error_model="numpy")
def _compute_excess(odds: float, volume: float, node_volume: float, weight: float) -> float:
    """Return the likelihood ratio of an edge inside a community to one between two, minus 1."""
    excess = odds / (max(volume, 0.0) + node_volume)
    if weight == 1:
        return excess
    return math.exp(min(weight * math.log(1 + excess), _MAX_LOG_FACTOR)) - 1
