import numpy as np
import pandas as pd

from kinfold.clustering.result import Heatmap
from kinfold.visualization.charts.clusters import build_correlation_figure, build_silhouette_figure

TABLE = pd.DataFrame(
    {"id": list("abcde"), "cluster": [1, 1, 1, 2, 2], "silhouette": [0.9, 0.8, 0.7, 0.6, 0.5]}
)
RED, BLUE = "#ff0000", "#0000ff"


def test_correlation_outlines_follow_cell_boundaries():
    figure = build_correlation_figure(Heatmap(np.eye(5), np.arange(6)), TABLE, [RED, BLUE], 300)
    outlines = [
        (shape.x0, shape.x1, shape.y0, shape.y1, shape.line.color) for shape in figure.layout.shapes
    ]
    # Cell i spans i - 0.5 to i + 0.5.
    assert outlines == [(-0.5, 2.5, -0.5, 2.5, RED), (2.5, 4.5, 2.5, 4.5, BLUE)]


def test_silhouette_bars_have_the_color_of_their_cluster():
    (bars,) = build_silhouette_figure(TABLE, [RED, BLUE], 300).data
    assert list(bars.marker.color) == [RED, RED, RED, BLUE, BLUE]
