"""Estimate what followed each action, against comparable communities that did not take it.

One least-squares regression explains the one-step change by snapshot, by state and event, and
within each state by the covariates of `ChangeModel`. Standard errors come from a cluster jackknife,
because communities of one period, or of one lineage, are not independent.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from kinfold.intervention.changes import COVERAGE, MIN_CASES, ChangeModel
from kinfold.intervention.model import NO_ACTION
from kinfold.intervention.states import Scaler
from kinfold.model import FloatArray, IntArray

_MAX_CLUSTERS = 60
_MIN_PERIODS = 3
_MIN_LINEAGES = 5  # with fewer, only periods are clusters
_MIN_CASES_FOR_CURVATURE = 100  # a state with this many cases also gets second-order terms
_RANK_TOLERANCE = 1e-10


class Effects(NamedTuple):
    """Arrays of events × states, in the target feature's units; NaN where not estimable."""

    case_counts: IntArray
    mean_changes: FloatArray  # unadjusted, after the event
    other_mean_changes: FloatArray  # unadjusted, after any other event in the state
    values: FloatArray  # the adjusted difference of those two
    lows: FloatArray  # confidence interval at COVERAGE
    highs: FloatArray
    p_values: FloatArray  # two-sided, Bonferroni-adjusted for the number of estimable effects
    later_values: FloatArray  # `values` on the test snapshots alone


class _Regression(NamedTuple):
    columns: FloatArray  # cases × (predictors, then the change), centered within each snapshot
    contrasts: FloatArray  # (events × states) × predictors


def estimate_effects(
    model: ChangeModel,
    lineage: IntArray,
    *,
    min_count: int,
    min_period_length: int,
    first_test_snapshot: int,
) -> Effects:
    """Compare each event with the other events of its state, if both have `min_count` cases."""
    cases, successors = model.links.find_cases()
    changes, snapshot = model.values[successors] - model.values[cases], model.snapshot[cases]
    shape = (NO_ACTION, int(model.labels.max()) + 1)
    cells = np.ravel_multi_index((model.links.events[cases], model.labels[cases]), shape)
    counts, sums = (_sum_by_cell(cells, shape, weights) for weights in (None, changes))
    other_counts = counts.sum(axis=0) - counts
    mean_changes = sums / np.where(counts > 0, counts, np.nan)
    other_means = (sums.sum(axis=0) - sums) / np.where(other_counts > 0, other_counts, np.nan)
    is_testable = np.minimum(counts, other_counts) >= max(min_count, MIN_CASES)
    if not is_testable.any():
        return Effects(counts, mean_changes, other_means, *np.full((5, *shape), np.nan))

    regression = _build_regression(model, cases, cells, counts, changes)
    period_length = max(min_period_length, -(-(np.ptp(snapshot) + 1) // _MAX_CLUSTERS))
    periods, lineages = snapshot // period_length, lineage[cases] % _MAX_CLUSTERS
    period_counts = _count_clusters(cells, shape, periods)
    lineage_counts = _count_clusters(cells, shape, lineages)
    values = _fit_contrasts(regression).reshape(shape)
    values[np.abs(values) < 1e-9 * np.abs(model.values).max()] = 0  # floating-point error
    values[~is_testable | (period_counts < _MIN_PERIODS)] = np.nan

    margins, p_values = np.zeros((2, *shape))
    for clusters, cluster_counts, is_used in (
        (periods, period_counts, period_counts >= _MIN_PERIODS),
        (lineages, lineage_counts, lineage_counts >= _MIN_LINEAGES),
    ):
        errors = _compute_jackknife_errors(regression, clusters).reshape(shape)
        degrees_of_freedom = np.maximum(cluster_counts - 1, 1)
        t_values = np.abs(values) / np.maximum(errors, 1e-100)
        quantiles = stdtrit(degrees_of_freedom, (1 + COVERAGE) / 2)
        margins = np.maximum(margins, is_used * quantiles * errors)
        p_values = np.maximum(p_values, is_used * 2 * stdtr(degrees_of_freedom, -t_values))

    is_later = snapshot >= first_test_snapshot
    later_regression = regression._replace(columns=regression.columns[is_later])
    later_values = _fit_contrasts(later_regression).reshape(shape)
    later_values[np.isnan(values) | (_sum_by_cell(cells[is_later], shape) < MIN_CASES)] = np.nan
    return Effects(
        counts,
        mean_changes,
        other_means,
        values,
        values - margins,
        values + margins,
        np.minimum(p_values * np.count_nonzero(~np.isnan(values)), 1),
        later_values,
    )


def _sum_by_cell(
    cells: IntArray, shape: tuple[int, int], weights: FloatArray | None = None
) -> np.ndarray:
    return np.bincount(cells, weights, shape[0] * shape[1]).reshape(shape)


def _count_clusters(cells: IntArray, shape: tuple[int, int], clusters: IntArray) -> IntArray:
    """Count the clusters that hold each event or its state's other events, whichever is fewer."""
    counts = np.zeros((clusters.max() + 1, *shape), int)
    np.add.at(counts, (clusters, *np.unravel_index(cells, shape)), 1)
    other_counts = counts.sum(axis=1, keepdims=True) - counts
    return np.minimum(np.count_nonzero(counts, axis=0), np.count_nonzero(other_counts, axis=0))


def _build_regression(
    model: ChangeModel, cases: IntArray, cells: IntArray, counts: IntArray, changes: FloatArray
) -> _Regression:
    n_events, n_states = counts.shape
    blocks = [np.eye(counts.size)[cells]]
    for state in np.flatnonzero(counts.sum(axis=0)):
        is_member = model.labels[cases] == state
        covariates = model.covariates[cases[is_member]]
        z_scores = Scaler.from_values(covariates).to_z_scores(covariates)
        if len(z_scores) >= _MIN_CASES_FOR_CURVATURE:
            value, size = z_scores.T[:2]
            z_scores = np.column_stack([z_scores, value**2, size**2, value * size])
        blocks.append(np.zeros((len(cases), z_scores.shape[1])))
        blocks[-1][is_member] = z_scores
    frame = pd.DataFrame(np.column_stack([*blocks, changes]))
    columns = (frame - frame.groupby(model.snapshot[cases]).transform("mean")).to_numpy()

    # An event has weight 1, and the other events of its state share weight -1 by frequency.
    identity = np.eye(n_events)[:, :, None]
    other_counts = (1 - identity) * counts
    weights = identity - other_counts / np.maximum(other_counts.sum(axis=1, keepdims=True), 1)
    contrasts = np.einsum("abs,st->asbt", weights, np.eye(n_states)).reshape(counts.size, -1)
    return _Regression(columns, np.pad(contrasts, ((0, 0), (0, frame.shape[1] - 1 - counts.size))))


def _fit_contrasts(regression: _Regression) -> FloatArray:
    """Return the least-squares contrasts; NaN for one that the cases do not identify."""
    columns, contrasts = regression
    moments = columns.T @ columns
    inverse = np.linalg.pinv(moments[:-1, :-1], _RANK_TOLERANCE, hermitian=True)
    is_identified = np.isclose(contrasts @ inverse @ moments[:-1, :-1], contrasts, atol=1e-5)
    return np.where(is_identified.all(axis=1), contrasts @ inverse @ moments[:-1, -1], np.nan)


def _compute_jackknife_errors(regression: _Regression, clusters: IntArray) -> FloatArray:
    """Return the standard errors of the contrasts, by refitting without each cluster."""
    columns, contrasts = regression
    blocks = (columns[clusters == cluster] for cluster in np.unique(clusters))
    total = columns.T @ columns
    moments = np.array([total, *(total - block.T @ block for block in blocks)])
    # The design is rank-deficient. A tiny ridge approximates the pseudoinverse, much faster.
    ridge = _RANK_TOLERANCE * max(total[:-1, :-1].max(), 1) * np.eye(len(total) - 1)
    coefficients = np.linalg.solve(moments[:, :-1, :-1] + ridge, moments[:, :-1, -1:])[..., 0]
    return np.linalg.norm((coefficients[1:] - coefficients[0]) @ contrasts.T, axis=0)
