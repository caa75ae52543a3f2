"""The quotient graph, with one node per community."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from kinfold.model import BoolArray, Communities, Network

MAX_COMMUNITIES = 300
EDGES_PER_COMMUNITY = 4


def build_community_network(
    network: Network,
    communities: Communities,
    names: Sequence[str],
    masks: tuple[BoolArray, BoolArray] | None = None,
) -> Network:
    """Build the quotient graph of the largest communities, keeping each one's heaviest edges.

    The node attributes are "community" (the index, from 0) and "size". `masks` is False for
    the nodes and the edges to leave out; a community without any other member is omitted.
    """
    membership = communities.membership
    if masks:
        network = network.select_edges(masks[1])
        membership = membership.multiply(masks[0][:, None]).tocsr()
    sizes = membership.sum(axis=0).astype(np.int64)
    indices = np.flatnonzero(sizes)[:MAX_COMMUNITIES]
    membership, community_count = membership[:, indices], len(indices)
    pair_weights = (membership.T @ network.ties.matrix() @ membership).toarray()
    np.fill_diagonal(pair_weights, 0)
    is_retained = np.zeros((community_count, community_count), bool)
    np.put_along_axis(
        is_retained, np.argsort(-pair_weights, kind="stable")[:, :EDGES_PER_COMMUNITY], True, axis=1
    )
    sources, targets = np.triu(pair_weights * (is_retained | is_retained.T)).nonzero()
    attributes = pd.DataFrame({"community": indices, "size": sizes[indices]})
    weights = pair_weights[sources, targets] / pair_weights.max(initial=1)
    node_ids = pd.Series([names[index] for index in indices], dtype="str")
    # A user can give two communities the same name.
    node_ids = node_ids.mask(node_ids.duplicated(), node_ids + [f" ({i + 1})" for i in indices])
    return Network.from_edges(node_ids.tolist(), sources, targets, weights, attributes=attributes)
