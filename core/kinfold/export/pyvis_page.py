"""Export of a network as a self-contained pyvis HTML page."""

from pathlib import Path

import numpy as np

from kinfold.errors import InputError
from kinfold.visualization.palette import GRAY
from kinfold.visualization.scene import SQUARE_HALF_SIDE, Scene
from kinfold.visualization.view import payload, script

MAX_NODES, MAX_EDGES = 20_000, 200_000


def build_pyvis_page(scene: Scene, title: str) -> bytes:
    from jinja2 import FileSystemLoader
    from pyvis.network import Network as PyvisNetwork

    network = scene.network
    if network.n_nodes > MAX_NODES or network.n_edges > MAX_EDGES:
        raise InputError(
            f"pyvis export supports at most {MAX_NODES:,} nodes and {MAX_EDGES:,} edges, got "
            f"{network.n_nodes:,} nodes and {network.n_edges:,} edges. "
            "Export the report instead, which has no size limit."
        )
    page = PyvisNetwork(directed=network.directed, heading=title, cdn_resources="in_line")
    # Assigned directly, because repeated `add_edge` calls take quadratic time.
    page.nodes = _build_node_records(scene)
    page.edges = _build_edge_records(scene)
    page.options = {
        "physics": {"enabled": False},
        "layout": {"improvedLayout": False},
        "nodes": {"shape": "dot", "borderWidth": 0, "font": {"size": 0}},
        "edges": {
            "smooth": False,
            "color": {"color": GRAY, "opacity": 0.4, "highlight": "#1f2733"},
            "arrows": {"to": {"enabled": network.directed, "scaleFactor": 0.4}},
        },
        "interaction": {"hideEdgesOnDrag": network.n_edges > 5000, "tooltipDelay": 50},
    }
    # The default template loads remote assets and does not escape headings or some node titles.
    page.templateEnv.loader = FileSystemLoader(
        [Path(__file__).parent, script.JS_DIRECTORY, page.template_dir]
    )
    page.templateEnv.globals.update(
        legend=scene.legend,
        caption=scene.style.caption,
        overlay={
            "nodesByPriority": scene.nodes_by_priority.tolist(),
            "radii": scene.radii.round(1).tolist(),
            "outlines": payload.encode_outlines(scene),
            "labelOptions": payload.encode_label_options(scene),
        },
    )
    page.path = "pyvis_page.html"
    return page.generate_html().encode()


def _build_node_records(scene: Scene) -> list[dict[str, object]]:
    coloring, is_square = scene.coloring, scene.is_square
    # The size of a square in vis-network is half of its side.
    sizes = (scene.radii * np.where(is_square, SQUARE_HALF_SIDE, 1)).round(1).tolist()
    memberships = coloring.format_memberships(np.arange(len(sizes)))
    colors, rows = coloring.get_node_colors(), coloring.communities.membership.tolil().rows
    return [
        {"id": node, "label": label, "title": f"{label}\n{memberships[node]}"}
        | {"color": colors[node], "size": sizes[node], "x": x, "y": y}
        | ({"shape": "square"} if is_square[node] else {})
        | ({"sectorColors": [coloring.colors[index] for index in row]} if len(row) > 1 else {})
        for node, (label, row, (x, y)) in enumerate(
            zip(scene.labels, rows, scene.positions.round(1).tolist(), strict=True)
        )
    ]


def _build_edge_records(scene: Scene) -> list[dict[str, object]]:
    network = scene.network
    columns = (*network.signed_edges, scene.edge_widths.round(1), scene.edge_colors)
    records: list[dict[str, object]] = [
        {"from": source, "to": target, "width": width, "title": f"weight: {weight:g}"}
        | {"color": {"color": color, "opacity": 0.4}}
        | ({"dashes": True} if weight < 0 else {})
        for source, target, weight, width, color in zip(
            *map(np.ndarray.tolist, columns), strict=True
        )
    ]
    for name, column in network.edge_attributes.items():
        for index, value in column.dropna().to_dict().items():
            records[index]["title"] = f"{records[index]['title']}\n{name}: {value}"
    return records
