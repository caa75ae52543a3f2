"""CRJ-LPA's intermediate scores, as data frames."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from kinfold.algorithms.propagation.arrays import compute_ranks
from kinfold.algorithms.propagation.crj import (
    DEFAULT_WEIGHT_EMPHASIS,
    compute_crj_terms,
    compute_crj_values,
)
from kinfold.algorithms.registry import get_method
from kinfold.algorithms.rounding import sort_nodes_by_score
from kinfold.display import format_html
from kinfold.errors import InputError
from kinfold.model.network import NetworkLike, as_network


class CrjScores(NamedTuple):
    """The result of `crj_scores`.

    Attributes
    ----------
    nodes : pandas.DataFrame
        One row per node, in update order, with columns node, order, out_degree, out_strength,
        blended_degree, clustering and cluster_rank.
    pairs : pandas.DataFrame
        One row per node and neighbor, by descending CRJ within each node, with columns node,
        neighbour, vote, jaccard, rank_share and crj.
    """

    nodes: pd.DataFrame
    pairs: pd.DataFrame

    def _repr_html_(self) -> str:
        return format_html(self)


def crj_scores(
    network: NetworkLike,
    node: str | None = None,
    weight_emphasis: float = DEFAULT_WEIGHT_EMPHASIS,
) -> CrjScores:
    """Compute the scores by which CRJ-LPA orders nodes and breaks ties.

    Parameters
    ----------
    network : network-like
        The network.
    node : str, optional
        The id of the only node to report. By default, all nodes.
    weight_emphasis : float, default 0.5
        Interpolates the blended degree between out-degree (0) and out-strength (1).

    Returns
    -------
    CrjScores
        The data frames `nodes` and `pairs`.

    Raises
    ------
    InputError
        If `node` is not in the network, or `weight_emphasis` is outside [0, 1].

    Examples
    --------
    >>> import kinfold
    >>> nodes, pairs = kinfold.crj_scores(kinfold.read_network("karate"), "11")
    >>> pairs["neighbour"].tolist(), pairs["jaccard"].round(4).tolist()
    (['0'], [0.1176])
    """
    network = as_network(network)
    arguments = get_method("crj-lpa").validate_parameters({"weight_emphasis": weight_emphasis})
    if node is not None and str(node) not in network.node_to_index:
        raise InputError(f"node must be a node id, but the network has no node '{node}'.")
    adjacency, terms = network.ties, compute_crj_terms(network, arguments["weight_emphasis"])
    cluster_rank, crj_values, rows = (
        terms.cluster_rank,
        compute_crj_values(adjacency, terms),
        adjacency.compute_row_indices(),
    )
    node_order = sort_nodes_by_score(cluster_rank.score)
    ranks = compute_ranks(node_order).astype(np.int64)
    selected_nodes = node_order if node is None else np.array([network.node_to_index[str(node)]])
    entries = np.flatnonzero(np.isin(rows, selected_nodes))
    entries = entries[np.lexsort((-crj_values[entries], ranks[rows[entries]]))]
    node_ids = network.node_column
    node_columns = {
        "node": node_ids,
        "order": ranks + 1,
        "out_degree": cluster_rank.degree,
        "out_strength": cluster_rank.strength,
        "blended_degree": cluster_rank.blended_degree,
        "clustering": cluster_rank.clustering,
        "cluster_rank": cluster_rank.score,
    }
    pair_columns = {
        "node": node_ids[rows[entries]],
        "neighbour": node_ids[adjacency.indices[entries]],
        "vote": adjacency.weights[entries],
        "jaccard": terms.similarity[entries],
        "rank_share": (crj_values - terms.similarity)[entries],
        "crj": crj_values[entries],
    }
    return CrjScores(
        pd.DataFrame(node_columns).iloc[selected_nodes].reset_index(drop=True),
        pd.DataFrame(pair_columns),
    )
