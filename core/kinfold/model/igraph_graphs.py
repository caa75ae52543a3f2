"""Conversion between Network and igraph graphs."""

from collections.abc import Hashable, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from kinfold.model.modes import MODE_ATTRIBUTE_NAMES, find_modes
from kinfold.model.networkx_graphs import convert_weights

if TYPE_CHECKING:
    import igraph

    from kinfold.model.network import Network


def list_vertices(graph: "igraph.Graph") -> Sequence[Hashable]:
    """Return the vertex names if every vertex has a distinct one, and otherwise the indices."""
    names = graph.vs["name"] if "name" in graph.vertex_attributes() else [None]
    is_named = all(isinstance(name, Hashable) for name in names) and None not in names
    return names if is_named and len(set(names)) == len(names) else range(graph.vcount())


def read_igraph(graph: "igraph.Graph", weight: str | None) -> dict[str, Any]:
    """Return the arguments of `Network.from_objects` that describe `graph`."""
    nodes = list_vertices(graph)
    endpoints = np.fromiter(chain.from_iterable(graph.get_edgelist()), np.int64, 2 * graph.ecount())
    sources, targets = endpoints[::2], endpoints[1::2]
    names = [x for x in graph.vertex_attributes() if x != "name" or isinstance(nodes, range)]
    attributes = pd.DataFrame({name: graph.vs[name] for name in names}, index=range(len(nodes)))
    edge_columns = {name: graph.es[name] for name in graph.edge_attributes()}
    weights = edge_columns.pop(weight, None)
    if weights and None in weights:
        weights = [1 if value is None else value for value in weights]
    mode_names = (*MODE_ATTRIBUTE_NAMES, *["type"] * (attributes.dtypes.get("type") == np.bool_))
    return {
        "nodes": nodes,
        "sources": sources,
        "targets": targets,
        "weights": None if weights is None else convert_weights(weights, weight),
        "directed": graph.is_directed(),
        "attributes": attributes,
        "modes": find_modes(attributes, sources, targets, mode_names),
        "edge_attributes": pd.DataFrame(edge_columns, dtype=object) if edge_columns else None,
    }


def build_igraph(network: "Network") -> "igraph.Graph":
    import igraph

    order, (sources, targets, weights) = network.input_order, network.signed_edges
    vertices = np.argsort(order)
    vertex_columns = _list_columns(network.attributes.iloc[order])
    nodes = network.get_nodes(order)
    if nodes != list(range(len(nodes))):
        if "name" in vertex_columns:
            vertex_columns["name_attribute"] = vertex_columns["name"]
        vertex_columns["name"] = nodes
    if network.modes is not None:
        vertex_columns.setdefault("type", network.modes[order].tolist())
    edge_table = network.edge_attributes.rename(columns={"weight": "weight_attribute"})
    return igraph.Graph(
        network.n_nodes,
        zip(vertices[sources].tolist(), vertices[targets].tolist(), strict=True),
        network.directed,
        vertex_attrs=vertex_columns,
        edge_attrs=_list_columns(edge_table) | {"weight": weights.tolist()},
    )


def _list_columns(table: pd.DataFrame) -> dict[str, list[Any]]:
    return {
        name: column.astype(object).where(column.notna(), None).tolist()
        for name, column in table.items()
    }
