"""References that identify a community by a sample of its members, in any result."""

import hashlib
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field

from kinfold.json_values import JsonModel, NodeIds
from kinfold.model import Communities, Detection, IntArray, Network

_SAMPLE_SIZE = 32


class Reference(JsonModel):
    members: NodeIds
    size: Annotated[int, Field(ge=1, le=2**31)]


def build_reference(network: Network, members: IntArray) -> Reference:
    """Sample the members with the smallest hashes, so that the sample is reproducible."""
    ids = np.array([network.nodes[node] for node in members.tolist()], dtype=object)
    sample = np.sort(np.argsort(pd.util.hash_array(ids))[:_SAMPLE_SIZE])
    return Reference(members=ids[sample].tolist(), size=len(members))


def match_reference(
    network: Network, communities: Communities, reference: Reference
) -> tuple[int, float]:
    """Return the most similar community and its estimated Jaccard index, which may be 0.

    Members that are absent from `network`, such as filtered nodes, do not count.
    """
    node_to_index = network.node_to_index
    nodes = [node_to_index[node] for node in reference.members if node in node_to_index]
    if not nodes or not len(communities.sizes):
        return 0, 0.0
    scale = reference.size / len(reference.members)
    overlaps = np.minimum(communities.membership[nodes].sum(axis=0) * scale, communities.sizes)
    similarities = overlaps / (len(nodes) * scale + communities.sizes - overlaps)
    return int(similarities.argmax()), float(similarities.max())


def compute_fingerprint(detection: Detection) -> str:
    """Hash the node ids and their memberships."""
    hasher = hashlib.sha256(repr(detection.network.nodes).encode())
    for array in detection.grouping.membership.tocoo().coords:
        hasher.update(array.astype("<i8").tobytes())
    return hasher.hexdigest()[:12]
