"""Label propagation methods, with score inspection and step recording."""

from kinfold.algorithms.propagation.inspection import CrjScores, crj_scores
from kinfold.algorithms.propagation.recording import Recording, Step, record

__all__ = ["CrjScores", "Recording", "Step", "crj_scores", "record"]
