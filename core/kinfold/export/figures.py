"""Export of a scene in the format selected by a file suffix, and `plot_network`."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from kinfold.annotation.edits import AnnotatedDetection, edit_communities
from kinfold.errors import InputError
from kinfold.export.graphs import to_gexf_bytes, to_graphml_bytes
from kinfold.export.pyvis_page import build_pyvis_page
from kinfold.filtering.stack import FilterMasks
from kinfold.measures.tables import as_nonempty_network
from kinfold.messages import join_words
from kinfold.model import Detection, FloatArray, Partition
from kinfold.model.detection import GroupingLike, as_communities
from kinfold.model.network import NetworkLike
from kinfold.runtime.files import write_file
from kinfold.visualization import palette
from kinfold.visualization.scene import Scene, build_scene, hide_elements, remove_hidden_elements
from kinfold.visualization.style import Style

FORMATS = {
    "gexf": "Gephi (GEXF)",
    "graphml": "Cytoscape (GraphML)",
    "html": "Interactive page (pyvis)",
    "pdf": "Figure (PDF)",
    "svg": "Figure (SVG)",
    "png": "Figure (PNG)",
}
_NOTEBOOK_DPI = 130


class Export(NamedTuple):
    content: bytes
    notes: tuple[str, ...] = ()  # what the file could not show


def export_scene(scene: Scene, suffix: str, name: str = "Network") -> Export:
    """Serialize `scene` in one of FORMATS. `name` heads an HTML page whose style has no title."""
    scene = remove_hidden_elements(scene)
    if suffix == "gexf":
        return Export(to_gexf_bytes(scene))
    if suffix == "graphml":
        return Export(to_graphml_bytes(scene))
    if suffix == "html":
        return Export(build_pyvis_page(scene, scene.style.title or name))
    from kinfold.visualization.static.page import render_figure  # deferred: imports matplotlib

    return Export(*render_figure(scene, suffix))


@dataclass(frozen=True, repr=False)
class NetworkFigure:
    """The result of `kinfold.plot_network`. A notebook displays it as an image.

    Attributes
    ----------
    scene : Scene
        The positions, sizes, colors, labels, outlines and legend.
    """

    scene: Scene

    def save(self, path: str | PathLike[str]) -> None:
        """Write the figure. A UserWarning reports omitted labels and characters without a font.

        Parameters
        ----------
        path : str or path-like
            Ends in .pdf, .svg, .png, .html, .gexf or .graphml.

        Raises
        ------
        InputError
            If the suffix is another one, or the file cannot be written.
        """
        output_path = Path(path).expanduser()
        if (suffix := output_path.suffix.lower().removeprefix(".")) not in FORMATS:
            suffixes = join_words([f".{name}" for name in FORMATS], "or")
            raise InputError(f"path must end in {suffixes}, got '{output_path.name}'.")
        content, notes = export_scene(self.scene, suffix, output_path.stem)
        write_file(content, output_path)
        for note in notes:
            warnings.warn(note, stacklevel=2)

    def _repr_png_(self) -> bytes:
        style = replace(self.scene.style, dpi=_NOTEBOOK_DPI)
        return export_scene(replace(self.scene, style=style), "png").content

    def __repr__(self) -> str:
        scene = self.scene
        return f"<NetworkFigure: {len(scene.labels):,} nodes, {scene.style.page_width_mm:g} mm>"


def plot_network(
    network: NetworkLike,
    detection: GroupingLike | None = None,
    *,
    positions: ArrayLike | Mapping[Any, ArrayLike] | None = None,
    masks: FilterMasks | None = None,
    **style: Any,
) -> NetworkFigure:
    """Draw a network and its communities as a figure for print.

    Parameters
    ----------
    network : network-like
        The network. A Detection supplies both its network and its communities.
    detection : grouping-like, optional
        The communities. A result of `edit_communities` brings its names and colors.
    positions : array-like of shape (n_nodes, 2) or mapping, optional
        Replaces the layout. Any unit is accepted. The y axis points down in an array, and up in a
        mapping from node to (x, y), as in NetworkX.
    masks : FilterMasks, optional
        The result of `compute_filter_masks`. Hides the other nodes and edges in place.
    **style
        The fields of `Style`, such as `color_by`, `size_by`, `label_by`, `labels`, `outlines`,
        `title`, `caption`, `preset`, `width_mm` and `dpi`. See docs/figures.md.

    Returns
    -------
    NetworkFigure
        Its `save(path)` writes .pdf, .svg, .png, .html, .gexf or .graphml.

    Raises
    ------
    InputError
        If a style value is invalid, or `detection` or `positions` belong to another network.

    Examples
    --------
    >>> import kinfold
    >>> network = kinfold.read_network("karate")
    >>> kinfold.plot_network(network, kinfold.detect(network), preset="one-column")
    <NetworkFigure: 34 nodes, 89 mm>
    """
    if isinstance(network, Detection) and detection is None:
        detection = network
        network = network.network
    network, figure_style = as_nonempty_network(network), Style.from_dict(style)
    if detection is None:
        partition = Partition.from_labels(np.zeros(network.n_nodes, int))
        coloring = palette.Coloring(partition, ("All nodes",), (palette.ACCENT,))
    else:
        communities = as_communities(detection, network)
        if not isinstance(detection, Detection):
            coloring = palette.build_community_coloring(network, communities)
        elif detection.network.nodes == network.nodes:
            if not isinstance(detection, AnnotatedDetection):
                detection = edit_communities(detection)  # names them as the dashboard does
            coloring = palette.build_detection_coloring(detection)
        else:
            raise InputError("detection belongs to another network: the node ids differ.")
    if isinstance(positions, Mapping):  # as NetworkX gives them, with the y axis pointing up
        nodes = network.node_objects or network.nodes
        points_by_node = [positions.get(node, (np.nan, np.nan)) for node in nodes]
        positions = _normalize_positions(points_by_node, network.n_nodes) * [1, -1]
    points = None if positions is None else _normalize_positions(positions, network.n_nodes)
    scene = build_scene(network, coloring, figure_style, points)
    if masks is None:
        return NetworkFigure(scene)
    if (len(masks.nodes), len(masks.edges)) != (network.n_nodes, network.n_edges):
        raise InputError("masks belongs to another network: the node or edge counts differ.")
    return NetworkFigure(hide_elements(scene, masks.nodes, masks.edges))


def _normalize_positions(positions: Any, node_count: int) -> FloatArray:
    """Validate `positions`, and rescale them unless they are in the units of `kinfold.layout`."""
    try:
        points = np.asarray(positions, float)
    except TypeError, ValueError:
        points = np.empty(0)
    if points.shape != (node_count, 2) or not np.isfinite(points).all():
        raise InputError(
            f"positions must be finite numbers of shape ({node_count}, 2), "
            "in the order of network.nodes."
        )
    extent, typical_extent = np.ptp(points, axis=0).max(), 70 * np.sqrt(node_count)
    if extent == 0 or 0.25 < extent / typical_extent < 4:
        return points
    return points * (typical_extent / extent)
