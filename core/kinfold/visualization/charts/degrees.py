"""Figure of a degree distribution."""

from collections.abc import Mapping

import plotly.graph_objects as go

from kinfold.visualization.charts.base import apply_style
from kinfold.visualization.palette import ACCENT

_MAX_LINEAR_DEGREE = 60


def build_degree_figure(node_counts: Mapping[int, int]) -> go.Figure:
    """Plot the node count of each degree: as bars, or on logarithmic axes if the tail is long."""
    values = {
        "x": list(node_counts),
        "y": list(node_counts.values()),
        "marker_color": ACCENT,
        "hovertemplate": "degree %{x}: %{y:,} nodes<extra></extra>",
    }
    if max(node_counts) <= _MAX_LINEAR_DEGREE:
        return apply_style(go.Figure(go.Bar(**values)), 300, "Degree", "Nodes")
    figure = apply_style(go.Figure(go.Scatter(mode="markers", **values)), 300, "Degree", "Nodes")
    return figure.update_xaxes(type="log", dtick=1).update_yaxes(type="log", dtick=1)
