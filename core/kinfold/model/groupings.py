"""Convert communities in the forms of other libraries to a Partition or a Cover."""

from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence, Set
from itertools import chain, compress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from kinfold.errors import InputError
from kinfold.messages import format_quoted_list
from kinfold.model.arrays import IntArray
from kinfold.model.communities import Communities, Cover, Partition
from kinfold.model.igraph_graphs import list_vertices
from kinfold.model.network import Network
from kinfold.model.node_objects import format_node_id

_COLLECTION_TYPES = (Set, list, tuple, range, np.ndarray)


class Memberships(NamedTuple):
    """Parallel sequences of nodes and their community codes, with -1 for no community."""

    nodes: Sequence[Hashable] | None  # None for a label array
    codes: IntArray
    is_ordered: bool = True  # whether the order of `nodes` is the caller's node order
    may_be_positional: bool = False  # `nodes` is a default pandas index
    may_be_internal: bool = False  # the labels look like `Partition.labels`


def parse_grouping(grouping: Any, network: Network | None = None) -> Memberships:
    """Parse sets of nodes, a mapping, a Series, a label array or another library's clustering."""
    if isinstance(grouping, pd.DataFrame) and {"node", "community"} <= set(grouping):
        return Memberships(grouping["node"].tolist(), _encode_labels(grouping["community"]), False)
    if isinstance(grouping, pd.Series):
        is_default_index = grouping.index.equals(pd.RangeIndex(len(grouping)))
        memberships = _parse_labels(grouping.index.tolist(), grouping)
        return memberships._replace(may_be_positional=is_default_index)
    if isinstance(grouping, Mapping):
        return _parse_mapping(grouping, network)
    if hasattr(grouping, "subgraphs") and hasattr(grouping, "graph"):  # igraph
        vertices = list_vertices(grouping.graph)
        return _parse_member_sets([[vertices[index] for index in members] for members in grouping])
    if isinstance(getattr(grouping, "communities", None), list):  # CDlib
        return _parse_member_sets(grouping.communities)
    if isinstance(grouping, Iterable) and not isinstance(grouping, str | bytes):
        if not hasattr(grouping, "__array__"):
            values = list(grouping)
            if values and all(isinstance(value, _COLLECTION_TYPES) for value in values):
                return _parse_member_sets(values)
            return Memberships(None, _encode_labels(pd.Series(values, dtype=object)))
        if (labels := np.asarray(grouping)).ndim == 1:
            is_internal = labels.dtype == np.int32 and np.array_equal(
                labels, Partition.from_labels(labels).labels
            )
            return Memberships(None, _encode_labels(pd.Series(labels)), may_be_internal=is_internal)
    raise InputError(
        "Communities must be a result of kinfold.detect, a Partition, a Cover, a list of sets of "
        f"nodes, a dict or Series from node to label, or a label array, got "
        f"{type(grouping).__name__}."
    )


def build_communities(memberships: Memberships, network: Network) -> Communities:
    """Return a Partition if each node of `network` has exactly one community, else a Cover."""
    nodes, codes = _find_indices(memberships, network), memberships.codes
    nodes, codes = nodes[codes >= 0], codes[codes >= 0]
    if (np.bincount(nodes, minlength=network.n_nodes) == 1).all():
        return Partition.from_labels(codes[np.argsort(nodes)])
    cover = Cover.from_pairs(codes, nodes, network.n_nodes)
    is_partition = (np.diff(cover.membership.indptr) == 1).all()  # a member was listed twice
    return Partition.from_labels(cover.membership.indices) if is_partition else cover


def build_node_network(groupings: Sequence[Memberships]) -> Network:
    """Return an edgeless network of the nodes that `groupings` name, or else of their indices."""
    keyed = [entry for entry in groupings if entry.nodes is not None]
    keyed = [entry for entry in keyed if not entry.may_be_positional] or keyed
    nodes = chain.from_iterable(entry.nodes or () for entry in keyed)
    ids = list(dict.fromkeys(map(format_node_id, nodes if keyed else range(len(groupings[0][1])))))
    if set(ids) == set(map(str, range(len(ids)))):
        return Network.from_edges(ids, [], [])
    if len(keyed) < len(groupings) and not keyed[0].is_ordered:
        raise InputError(
            "A label array cannot be matched to sets of nodes without a node order. "
            "Pass dict(zip(nodes, labels)) instead."
        )
    return Network.from_edges(ids, [], [], keep_input_order=True)


def _find_indices(memberships: Memberships, network: Network) -> IntArray:
    if memberships.nodes is not None:
        indices = network.find_node_indices(memberships.nodes)
        if (indices >= 0).all():
            return indices
        if not memberships.may_be_positional:
            unknown = dict.fromkeys(compress(memberships.nodes, indices < 0))
            raise InputError(
                f"The communities have nodes that the network lacks: "
                f"{format_quoted_list(list(unknown))}. Its nodes include "
                f"{format_quoted_list(network.nodes[:3])}."
            )
    if len(memberships.codes) != network.n_nodes:
        raise InputError(
            f"A label array must have one label per node ({network.n_nodes:,}), "
            f"got {len(memberships.codes):,}."
        )
    is_ambiguous = memberships.may_be_positional or memberships.may_be_internal
    if is_ambiguous and network.input_indices is not None:
        raise InputError(
            "The labels may follow the node order of your graph or that of Network.nodes, which "
            "differ. Pass dict(zip(nodes, labels)), or the Detection instead of grouping.labels."
        )
    return network.input_order


def _parse_mapping(mapping: Mapping[Any, Any], network: Network | None) -> Memberships:
    """Values are labels, or collections of either labels (by node) or nodes (by label)."""
    keys, values = list(mapping), list(mapping.values())
    if not values or not all(isinstance(value, Set | list | np.ndarray) for value in values):
        return _parse_labels(keys, pd.Series(values, dtype=object))
    by_label = _parse_member_sets(values)
    assert by_label.nodes is not None
    # There are fewer communities than nodes, so the side with more distinct values is the nodes.
    is_keyed_by_node = len(keys) > len(set(by_label.nodes))
    if network is not None:
        are_keys_nodes, are_values_nodes = (
            (network.find_node_indices(side) >= 0).all() for side in (keys, by_label.nodes)
        )
        if are_keys_nodes != are_values_nodes:
            is_keyed_by_node = bool(are_keys_nodes)
    return _parse_labels(keys, pd.Series(values, dtype=object)) if is_keyed_by_node else by_label


def _parse_labels(nodes: Sequence[Hashable], labels: pd.Series) -> Memberships:
    labels = labels.reset_index(drop=True)
    if labels.dtype == object and any(isinstance(x, Set | list | np.ndarray) for x in labels):
        labels = labels.explode()
        return Memberships([nodes[row] for row in labels.index], _encode_labels(labels), False)
    return Memberships(nodes, _encode_labels(labels))


def _parse_member_sets(communities: Sequence[Collection[Hashable]]) -> Memberships:
    codes = np.repeat(np.arange(len(communities)), [len(members) for members in communities])
    return Memberships(list(chain.from_iterable(communities)), codes, False)


def _encode_labels(labels: pd.Series) -> IntArray:
    try:
        return pd.factorize(labels)[0]
    except TypeError as error:
        raise InputError(f"Community labels must be hashable: {error}.") from error
