"""Merging of nodes, and rebuilding a dataset with other edges."""

from dataclasses import replace

import numpy as np
import pandas as pd

from kinfold.errors import InputError
from kinfold.messages import format_count
from kinfold.model import IntArray, Network
from kinfold.model.arrays import Edges
from kinfold.model.dataset import Dataset


def merge_nodes(dataset: Dataset, representatives: IntArray) -> Dataset:
    """Merge each node into the node `representatives[node]`, which is its own representative.

    Parallel edges are summed, and edges between merged nodes are dropped. A representative keeps
    its attribute values, and takes the missing ones from the merged nodes.
    """
    network = dataset.network
    if network.modes is not None and (network.modes != network.modes[representatives]).any():
        raise InputError("Cannot merge nodes of different modes of a two-mode network.")
    retained_nodes, old_to_new = np.unique(representatives, return_inverse=True)

    def contract_edges(edges: Edges) -> Edges:
        sources, targets = old_to_new[edges.sources], old_to_new[edges.targets]
        is_new_loop = (sources == targets) & (edges.sources != edges.targets)
        return Edges(sources, targets, edges.weights * ~is_new_loop)

    order = np.argsort(representatives != np.arange(network.n_nodes), stable=True)
    attributes: pd.DataFrame = network.attributes.iloc[order].groupby(old_to_new[order]).first()
    merged_count = format_count(network.n_nodes - len(retained_nodes), "node")
    merged_nodes = replace(
        network.extract_subnetwork(retained_nodes),
        attributes=attributes.reset_index(drop=True),
        notes=(*network.notes, f"Merged {merged_count} into other nodes."),
    )
    merged = replace_edges(
        merged_nodes, contract_edges(network.signed_edges), network.edge_attributes
    )
    if (temporal := dataset.temporal) is None:
        return replace(dataset, network=merged)
    temporal = replace(temporal, network=merged, interactions=contract_edges(temporal.interactions))
    return replace(dataset, network=merged, temporal=temporal)


def replace_edges(network: Network, edges: Edges, edge_attributes: pd.DataFrame) -> Network:
    """Return the nodes of `network` with `edges`, of which those of weight 0 are dropped."""
    is_retained = edges.weights != 0
    return Network.from_edges(
        network.nodes,
        *(array[is_retained] for array in edges),
        directed=network.directed,
        attributes=network.attributes,
        notes=network.notes,
        signed=True,
        modes=network.modes,
        node_objects=network.node_objects,
        edge_attributes=edge_attributes[is_retained] if len(edge_attributes) else None,
    )
