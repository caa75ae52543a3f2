"""Sankey diagram of the node overlap between two sets of communities."""

import numpy as np
import plotly.graph_objects as go

from kinfold.measures.matching import count_overlaps
from kinfold.visualization.charts.base import apply_style, format_label
from kinfold.visualization.palette import GRAY, Coloring, to_rgba

_MAX_COMMUNITIES = 16


def build_sankey_figure(left: Coloring, right: Coloring) -> go.Figure:
    left_labels, left_colors = _get_labels_and_colors(left)
    right_labels, right_colors = _get_labels_and_colors(right)
    overlaps = count_overlaps(left.communities, right.communities)
    flows = np.zeros((len(left_labels), len(right_labels)), int)
    flow_indices = tuple(np.minimum(indices, _MAX_COMMUNITIES) for indices in overlaps.coords)
    np.add.at(flows, flow_indices, overlaps.data.astype(int))
    sources, targets = flows.nonzero()
    sankey = go.Sankey(
        node={
            "label": left_labels + right_labels,
            "color": left_colors + right_colors,
            "pad": 12,
            "thickness": 14,
            "line": {"width": 0},
            "hovertemplate": "%{label}: %{value:,} nodes<extra></extra>",
        },
        link={
            "source": sources,
            "target": targets + len(left_labels),
            "value": flows[sources, targets],
            "color": [to_rgba(left_colors[source], 0.35) for source in sources],
            "hovertemplate": "%{source.label} → %{target.label}: %{value:,} nodes<extra></extra>",
        },
        textfont={"shadow": "none", "size": 13},
    )
    return apply_style(go.Figure(sankey), height=max(320, 30 * max(flows.shape)))


def _get_labels_and_colors(coloring: Coloring) -> tuple[list[str], list[str]]:
    labels = [format_label(name) for name in coloring.names[:_MAX_COMMUNITIES]]
    colors = list(coloring.colors[:_MAX_COMMUNITIES])
    if (overflow_count := len(coloring.names) - _MAX_COMMUNITIES) > 0:
        return [*labels, f"{overflow_count:,} smaller"], [*colors, GRAY]
    return labels, colors
