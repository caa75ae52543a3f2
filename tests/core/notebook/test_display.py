from html.parser import HTMLParser
from xml.etree import ElementTree

import networkx as nx
import pytest

import kinfold

MARKUP = "<img src=x>$a$"
GRAPH = nx.relabel_nodes(nx.barbell_graph(4, 0), lambda node: f"{MARKUP}{node}")
nx.set_node_attributes(GRAPH, {node: MARKUP + str(node[-1] < "4") for node in GRAPH}, MARKUP)
SPLIT_GRAPH = nx.restricted_view(GRAPH, [], nx.bridges(GRAPH))


def evolve_graphs():
    return kinfold.evolve(
        {f"{MARKUP}a": SPLIT_GRAPH, f"{MARKUP}b": nx.complete_graph(GRAPH)}, "cpm"
    )


def parse_html(html):
    tags, texts, parser = set(), [], HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.add(tag), texts.append
    parser.feed(html)
    return tags, "".join(texts)


@pytest.mark.parametrize(
    ("create_result", "expected_text"),
    [
        (lambda: kinfold.read_dataset(GRAPH), f"nodes 8 · edges 13 · node attributes {MARKUP}"),
        (lambda: kinfold.detect(GRAPH, "greedy"), "communities 2 · modularity 0.423"),
        (lambda: kinfold.edit_communities(kinfold.detect(GRAPH, "cpm")), f"{MARKUP}True"),
        (lambda: kinfold.detect(nx.empty_graph(20), "cpm"), "communities 0 · modularity –"),
        (lambda: kinfold.detect(nx.empty_graph(20), "lpa").grouping, "8 more rows"),
        (lambda: kinfold.cluster(GRAPH), f"{MARKUP}0"),
        (evolve_graphs, "merging 2"),
        (lambda: kinfold.significance(GRAPH, runs=19), "modularity 0.423"),
        (lambda: kinfold.confidence(kinfold.detect(GRAPH, "lpa"), runs=3), "reruns 3"),
        (lambda: kinfold.compare(GRAPH, "lpa", runs=2), "lpa"),
        (lambda: kinfold.leaderboard(GRAPH, "greedy"), "0.423"),
        (lambda: kinfold.sweep(GRAPH, values=[1, 2]), "Sweep of resolution"),
        (lambda: kinfold.sweep_alpha(GRAPH), "mean_fitness"),
        (lambda: kinfold.crj_scores(GRAPH), f"{MARKUP}3"),
        (lambda: kinfold.event_survival(evolve_graphs(), runs=1), "merging"),
        (lambda: kinfold.Workspace({MARKUP: kinfold.Study(kinfold.read_dataset(GRAPH))}), MARKUP),
    ],
)
def test_html_summary_shows_result_and_escapes_text(create_result, expected_text):
    tags, text = parse_html(create_result()._repr_html_())
    assert expected_text in text
    assert tags <= {"div", "b", "span", "table", "thead", "tbody", "tr", "th", "td"}


@pytest.mark.parametrize(
    ("create_chart", "expected_text"),
    [
        (lambda: kinfold.plot_dendrogram(kinfold.detect(GRAPH, "greedy"), 3), f"{MARKUP}7"),
        (lambda: kinfold.plot_silhouette(kinfold.cluster(GRAPH)), "Mean silhouette"),
        (lambda: kinfold.plot_alluvial(evolve_graphs(), member=f"{MARKUP}1"), f"{MARKUP}b"),
    ],
)
def test_chart_saves_literal_text_offline(create_chart, expected_text, tmp_path):
    chart = create_chart()
    for suffix in ("svg", "pdf", "html"):
        chart.save(tmp_path / f"chart.{suffix}")
    assert expected_text in ElementTree.parse(tmp_path / "chart.svg").getroot().itertext()
    assert (tmp_path / "chart.pdf").read_bytes().startswith(b"%PDF")
    html = (tmp_path / "chart.html").read_text("utf-8")
    assert "<script src" not in html and MARKUP not in html


@pytest.mark.parametrize(
    ("call_function", "message"),
    [
        (lambda: kinfold.plot_dendrogram(kinfold.detect(GRAPH, "lpa")), "no dendrogram.*greedy"),
        (lambda: kinfold.plot_silhouette(GRAPH), "kinfold.cluster, got Graph"),
        (lambda: kinfold.plot_alluvial(evolve_graphs(), min_size=99), "No lineage matches"),
        (lambda: kinfold.plot_alluvial(evolve_graphs()).save("chart.doc"), "must end in"),
    ],
)
def test_plots_reject_invalid_arguments(call_function, message):
    with pytest.raises(kinfold.InputError, match=message):
        call_function()
