"""Conversion between Network and NetworkX graphs."""

from collections.abc import Sequence
from itertools import chain, compress
from operator import methodcaller
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from kinfold.errors import InputError
from kinfold.model.arrays import FloatArray, IntArray
from kinfold.model.modes import find_modes
from kinfold.model.node_objects import has_int64_nodes

if TYPE_CHECKING:
    import networkx as nx

    from kinfold.model.network import Network


def read_graph(graph: "nx.Graph", weight: str | None) -> dict[str, Any]:
    """Return the arguments of `Network.from_objects` that describe `graph`."""
    nodes = list(graph)
    sources, targets, edge_data = _read_edges(graph, nodes)
    arguments = {"nodes": nodes, "sources": sources, "targets": targets}
    if any(node_data := [data for _, data in graph.nodes(data=True)]):
        attributes = pd.DataFrame(node_data, index=range(len(nodes))).rename(columns=str)
        arguments |= {"attributes": attributes, "modes": find_modes(attributes, sources, targets)}
    names = dict.fromkeys(chain.from_iterable(filter(None, edge_data)))
    if weight in names:
        del names[weight]
        weights = list(map(methodcaller("get", weight, 1), edge_data))
        arguments["weights"] = convert_weights(weights, weight)
    if names:
        columns = {str(name): _read_scalars(edge_data, name) for name in names}
        arguments["edge_attributes"] = pd.DataFrame(columns)
    return arguments | {"directed": graph.is_directed()}


def convert_weights(values: Sequence[Any], name: str | None) -> FloatArray:
    try:
        return np.fromiter(map(float, values), np.float64, len(values))
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(
            f"The edge attribute '{name}' must be a number on every edge. "
            'To ignore it, use kinfold.read_network(graph, weight="none").'
        ) from error


def _read_edges(graph: "nx.Graph", nodes: list[Any]) -> tuple[IntArray, IntArray, list[Any]]:
    """Return the endpoint indices and the attribute dict of each edge, iterating in C."""
    rows = dict(graph.adjacency())
    counts = np.fromiter(map(len, rows.values()), np.int64)
    keys = chain(rows, chain.from_iterable(rows.values()))
    if has_int64_nodes(nodes):  # hashing arrays is three times as fast as hashing objects
        indices = pd.Index(np.array(nodes)).get_indexer(np.fromiter(keys, np.int64))
    else:
        get_index = dict(zip(nodes, range(len(nodes)), strict=True)).__getitem__
        indices = np.fromiter(map(get_index, keys), np.int64)
    sources, targets = indices[: len(rows)].repeat(counts), indices[len(rows) :]
    values = chain.from_iterable(map(methodcaller("values"), rows.values()))
    is_retained = (sources <= targets) | graph.is_directed()
    sources, targets = sources[is_retained], targets[is_retained]
    edge_data = list(compress(values, is_retained.tobytes()))
    if not graph.is_multigraph():
        return sources, targets, edge_data
    counts = np.fromiter(map(len, edge_data), np.int64)
    edge_data = list(chain.from_iterable(map(methodcaller("values"), edge_data)))
    return sources.repeat(counts), targets.repeat(counts), edge_data


def _read_scalars(edge_data: list[Any], name: Any) -> pd.Series:
    """The object dtype keeps integers beside missing values."""
    values = pd.Series(list(map(methodcaller("get", name), edge_data)), dtype=object)
    return values.where(values.map(pd.api.types.is_scalar))


def build_graph(network: "Network") -> "nx.Graph":
    import networkx as nx

    graph = nx.DiGraph() if network.directed else nx.Graph()
    ids = np.asarray(network.node_column, dtype=object)
    graph.add_nodes_from(ids[network.input_order])
    for name, column in network.attributes.items():
        node_values = {ids[row]: value for row, value in column.dropna().to_dict().items()}
        nx.set_node_attributes(graph, node_values, name)
    sources, targets, weights = network.signed_edges
    graph.add_weighted_edges_from(zip(ids[sources], ids[targets], weights.tolist(), strict=True))
    for name, column in network.edge_attributes.items():
        values = column.dropna()
        pairs = zip(ids[sources[values.index]], ids[targets[values.index]], strict=True)
        edge_values = dict(zip(pairs, values.tolist(), strict=True))
        nx.set_edge_attributes(graph, edge_values, "weight_attribute" if name == "weight" else name)
    return graph
