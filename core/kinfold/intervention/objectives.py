"""The optimization objective: a score and a reward for each state."""

from dataclasses import dataclass

import numpy as np

from kinfold.errors import InputError
from kinfold.intervention.features import FEATURES, format_feature_name, get_feature_index
from kinfold.intervention.states import States
from kinfold.model import FloatArray

REWARD_PER_RANK = 5.0


@dataclass(frozen=True)
class Objective:
    feature: int
    sign: int  # 1 to maximize the feature, -1 to minimize it
    by_rank: bool
    mean: float  # of the feature, over all communities
    std: float

    @property
    def target(self) -> str:
        return FEATURES[self.feature]

    @property
    def display_name(self) -> str:
        return format_feature_name(self.feature)

    def compute_scores(self, centers: FloatArray) -> FloatArray:
        """Return each state's z-score on the feature, negated when minimizing."""
        return self.sign * (centers[:, self.feature] - self.mean) / self.std

    def compute_rewards(self, centers: FloatArray) -> FloatArray:
        scores = self.compute_scores(centers)
        return compute_rank_rewards(scores) if self.by_rank else compute_score_rewards(scores)


def build_objective(states: States, target: str | None, direction: str, reward: str) -> Objective:
    feature = choose_default_target(states) if target is None else get_feature_index(target)
    means, stds = states.scaler
    if np.ptp(states.profiles[:, feature]) < 1e-9:
        raise InputError(
            f"Every state has the same {format_feature_name(feature)} ({means[feature]:.3g}), "
            "so no policy can change it. Choose another target feature."
        )
    sign = 1 if direction == "up" else -1
    return Objective(feature, sign, reward == "rank", float(means[feature]), float(stds[feature]))


def choose_default_target(states: States) -> int:
    """Return the feature with the largest range of z-scored state centers."""
    return int(np.ptp(states.profiles, axis=0).round(9).argmax())


def compute_rank_rewards(scores: FloatArray) -> FloatArray:
    """Return REWARD_PER_RANK times each score's zero-based dense rank."""
    return REWARD_PER_RANK * np.unique(scores.round(9), return_inverse=True)[1]


def compute_score_rewards(scores: FloatArray) -> FloatArray:
    """Rescale `scores` to the range of the rank rewards. Negative rewards would favor ending."""
    return REWARD_PER_RANK * (len(scores) - 1) * (scores - scores.min()) / (np.ptp(scores) or 1.0)
