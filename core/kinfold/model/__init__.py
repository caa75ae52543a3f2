"""Immutable data types shared by all other packages."""

from kinfold.model.arrays import Adjacency, BoolArray, Edges, FloatArray, IntArray
from kinfold.model.communities import Communities, Cover, Partition
from kinfold.model.detection import Detection, Finding
from kinfold.model.hierarchy import Hierarchy
from kinfold.model.network import Network
from kinfold.model.temporal import TemporalNetwork

__all__ = [
    "Adjacency",
    "BoolArray",
    "Communities",
    "Cover",
    "Detection",
    "Edges",
    "Finding",
    "FloatArray",
    "Hierarchy",
    "IntArray",
    "Network",
    "Partition",
    "TemporalNetwork",
]
