from functools import partial

import numpy as np
import pytest
from scipy.cluster.hierarchy import linkage

from kinfold import detect
from kinfold.algorithms.hierarchies.cutting import recut
from kinfold.measures.levels import compute_level_modularity
from kinfold.measures.pruned_tree import format_branch_name
from kinfold.model import Hierarchy
from kinfold.visualization.charts.dendrogram import LevelAxis, build_dendrogram_figure
from kinfold.visualization.charts.levels import add_modularity_curve
from kinfold.visualization.palette import Coloring, build_community_coloring
from support.graphs import build_network, load_karate


def build_figure(network, method, k=None):
    detection = detect(network, method)
    detection = recut(detection, k) if k else detection
    hierarchy, coloring = detection.hierarchy, build_community_coloring(network, detection.grouping)
    figure = build_dendrogram_figure(hierarchy, coloring, partial(format_branch_name, network))
    return add_modularity_curve(
        figure, hierarchy, compute_level_modularity(network, hierarchy), len(detection.communities)
    )


@pytest.mark.parametrize("method", ["girvan-newman", "hierarchical"])
@pytest.mark.parametrize("k", [2, 5, 9])
def test_cut_line_crosses_one_branch_per_community(method, k):
    figure = build_figure(load_karate(), method, k)
    cut_x, crossing_count = figure.layout.shapes[0].x0, 0
    for trace in figure.select_traces({"type": "scatter", "yaxis": None}):
        xs = np.array(trace.x, float)
        crossing_count += np.count_nonzero((xs[:-1] < cut_x) & (cut_x < xs[1:]))
    assert crossing_count == k


def test_click_targets_cover_their_levels():
    axis = LevelAxis(detect(load_karate(), "walktrap").hierarchy)
    click_targets = build_figure(load_karate(), "walktrap").data[-1]
    assert list(click_targets.customdata) == list(range(1, 35))
    assert (
        np.abs(axis.locate_cuts(click_targets.customdata) - click_targets.x)
        < click_targets.width / 2
    ).all()


@pytest.mark.parametrize("method", ["greedy", "hierarchical"])
@pytest.mark.parametrize("edges", [[("a", "a")], [("a", "a"), ("b", "b")], [("a", "b")]])
def test_dendrogram_labels_one_and_two_node_hierarchies(method, edges):
    network = build_network(edges)
    assert sorted(build_figure(network, method).layout.yaxis.ticktext) == list(network.nodes)


def test_dendrogram_escapes_html_in_labels():
    figure = build_figure(build_network([("<b>x</b>", "y")]), "greedy")
    assert "&lt;b&gt;x&lt;/b&gt;" in figure.layout.yaxis.ticktext


def test_dendrogram_collapses_large_linkage_to_max_tips():
    points = np.random.default_rng(0).normal(size=(500, 2))
    hierarchy = Hierarchy.from_linkage(linkage(points, "ward"))
    cut = Coloring(hierarchy.cut(2), ("one", "two"), ("#111111", "#222222"))
    figure = build_dendrogram_figure(hierarchy, cut, lambda leaves: str(len(leaves)), max_tips=12)
    labels = figure.layout.yaxis.ticktext
    assert 8 <= len(labels) <= 12
    assert sum(int(label.removeprefix("<i>").split()[0]) for label in labels) == 500
