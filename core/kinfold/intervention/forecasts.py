"""Forecast community states and events, and backtest the forecasts on later snapshots.

A community's observed path follows the links with the most shared members. Forecasts are
conditional on survival; the survival probability is reported separately.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from kinfold import progress
from kinfold.evolution.events import LINK_EVENTS, History
from kinfold.intervention.model import TransitionCounts, build_baseline_matrix, project_distribution
from kinfold.intervention.paths import UNKNOWN, find_main_links
from kinfold.intervention.policy import Horizon
from kinfold.intervention.transitions import HoldoutSplit, TransitionData
from kinfold.model import FloatArray, IntArray

MIN_SAMPLES = 10  # to fit a classifier or to score a forecast
_MAX_TRAINING_SAMPLES = 10_000  # the most recent samples are used
# Sets the L2 regularization strength, whose parameter name varies between scikit-learn versions.
_SAMPLE_WEIGHT = 0.3
SCORE_COLUMNS = ("forecast of", "steps ahead", "cases", "Markov", "classifier chain", "baseline")


class MarkovForecast(NamedTuple):
    """Probabilities indexed by current state, then by step (starting at step 1)."""

    states: FloatArray  # … × states
    events: FloatArray  # … × events: the event that leads to that step
    survival: FloatArray


class ObservedPaths(NamedTuple):
    """Arrays of steps (starting at step 1) × communities; `UNKNOWN` after a path ends."""

    communities: IntArray
    events: IntArray


@dataclass(frozen=True, eq=False)
class Forecast:
    latest_communities: IntArray  # communities of the last snapshot that has any
    markov: MarkovForecast
    classifier_states: IntArray  # steps × latest communities; `UNKNOWN` below MIN_SAMPLES
    classifier_events: IntArray
    scores: pd.DataFrame  # accuracy on the test snapshots; empty with too few samples


def compute_forecast(data: TransitionData, *, horizon: Horizon = 5) -> Forecast:
    history, states = data.evolution.history, data.states
    latest_communities = data.latest_communities
    paths = trace_main_paths(history, horizon)
    z_scores = states.scaler.to_z_scores(states.features.values)
    progress.report(0, "Forecasting")
    rows = _backtest_forecasts(data, data.split, paths) if data.split else []
    scores = pd.DataFrame(list(rows), columns=SCORE_COLUMNS)
    classifier_predictions = [
        predict_with_classifier_chain(z_scores, targets, latest_communities)
        for targets in (_get_path_states(paths, states.labels), paths.events)
    ]
    return Forecast(
        latest_communities,
        compute_markov_forecast(data.model.counts, horizon),
        classifier_predictions[0],
        classifier_predictions[1],
        scores,
    )


def compute_markov_forecast(counts: TransitionCounts, horizon: int) -> MarkovForecast:
    matrix = build_baseline_matrix(counts)
    distributions, survival = project_distribution(np.eye(len(matrix)), matrix, horizon)
    event_probabilities = (
        counts.event_counts.T / np.maximum(counts.event_counts.sum(axis=0), 1)[:, None]
    )
    events = distributions[:, :-1] @ (event_probabilities * (1 - counts.end_probabilities[:, None]))
    totals = events.sum(axis=-1, keepdims=True)
    return MarkovForecast(
        distributions[:, 1:], events / np.where(totals > 0, totals, np.nan), survival[:, 1:]
    )


def find_most_probable(probabilities: FloatArray) -> IntArray:
    return np.where(
        np.isnan(probabilities[..., 0]), UNKNOWN, np.nan_to_num(probabilities).argmax(axis=-1)
    )


def trace_main_paths(history: History, horizon: int) -> ObservedPaths:
    links = find_main_links(history)
    path = np.array([links.find_successors(step) for step in range(horizon + 1)])
    return ObservedPaths(path[1:], np.append(links.events, UNKNOWN)[path[:-1]])


def predict_with_classifier_chain(
    z_scores: FloatArray, targets: IntArray, query_indices: IntArray
) -> IntArray:
    """Fit one logistic regression per step on the features and earlier steps' probabilities.

    Trains where `targets` (steps × communities) is known, and predicts for `query_indices`.
    """
    from sklearn.linear_model import LogisticRegression
    from threadpoolctl import threadpool_limits

    inputs = np.arcsinh(z_scores)  # limits the leverage of giant communities
    predictions = np.full((len(targets), len(query_indices)), UNKNOWN)
    # Under CPU contention, BLAS threads make these small fits ten times slower.
    with threadpool_limits(1):
        for step, step_targets in enumerate(targets):
            progress.report(step / len(targets), "Fitting the classifiers")
            train_indices = np.flatnonzero(step_targets != UNKNOWN)[-_MAX_TRAINING_SAMPLES:]
            if len(train_indices) < MIN_SAMPLES:
                break
            if np.ptp(step_targets[train_indices]) == 0:
                predictions[step] = step_targets[train_indices[0]]
                continue
            model = LogisticRegression(tol=1e-3, max_iter=1000)
            model.fit(
                inputs[train_indices],
                step_targets[train_indices],
                np.full(len(train_indices), _SAMPLE_WEIGHT),
            )
            probabilities = model.predict_proba(inputs)
            predictions[step] = model.classes_[probabilities[query_indices].argmax(axis=1)]
            inputs = np.hstack([inputs, probabilities])
    return predictions


def _get_path_states(paths: ObservedPaths, labels: IntArray) -> IntArray:
    return np.append(labels, UNKNOWN)[paths.communities]


def _backtest_forecasts(
    data: TransitionData, split: HoldoutSplit, paths: ObservedPaths
) -> Iterator[tuple[str, int, int, float, float, float]]:
    """Yield accuracies. Baselines are the current state and the most frequent training event."""
    snapshot, horizon = data.evolution.communities.snapshot, len(paths.events)
    labels, test_indices = (
        split.train_model.labels,
        np.flatnonzero(snapshot >= split.last_train_snapshot),
    )
    z_scores = split.scaler.to_z_scores(data.states.features.values)
    is_train = snapshot + np.arange(1, horizon + 1)[:, None] <= split.last_train_snapshot
    model = compute_markov_forecast(split.train_model.counts, horizon)
    train_events = paths.events[0][is_train[0]]
    most_frequent_event = np.bincount(
        train_events[train_events != UNKNOWN], minlength=len(LINK_EVENTS)
    ).argmax()
    for target_name, targets, probabilities, baseline in (
        ("state", _get_path_states(paths, labels), model.states, labels[test_indices]),
        ("event", paths.events, model.events, np.full(len(test_indices), most_frequent_event)),
    ):
        classifier_predictions = predict_with_classifier_chain(
            z_scores, np.where(is_train, targets, UNKNOWN), test_indices
        )
        markov_predictions = find_most_probable(probabilities)[labels[test_indices]].T
        for step, step_targets in enumerate(targets[:, test_indices]):
            survived = step_targets != UNKNOWN
            if survived.sum() >= MIN_SAMPLES:
                accuracies = (
                    float((predicted == step_targets)[survived].mean())
                    if predicted.max() >= 0
                    else np.nan
                    for predicted in (
                        markov_predictions[step],
                        classifier_predictions[step],
                        baseline,
                    )
                )
                yield (
                    target_name,
                    step + 1,
                    int(survived.sum()),
                    next(accuracies),
                    next(accuracies),
                    next(accuracies),
                )
