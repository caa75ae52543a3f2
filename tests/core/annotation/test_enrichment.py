"""Enrichment, effect sizes, gene sets and automatic names."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import kinfold
from kinfold.io.gene_sets import join_gene_sets


def build_network(**columns):
    attributes = pd.DataFrame(columns)
    nodes = [f"g{index}" for index in range(len(attributes))]
    sources = np.arange(len(nodes) - 1)
    return kinfold.Network.from_edges(nodes, sources, sources + 1, attributes=attributes)


@pytest.mark.parametrize("background", ["annotated", "network"])
@pytest.mark.parametrize("separator", [" | ", "; "])
def test_enrichment_matches_fisher_test_on_partial_overlapping_terms(background, separator):
    rng = np.random.default_rng(0)
    terms = [{term for term in "ABCD" if rng.random() < 0.15} for _ in range(60)]
    terms[:12] = [{"E"}] * 12
    network = build_network(term=[separator.join(sorted(items)) or None for items in terms])
    members = [range(30), range(25, 50), range(50, 58)]
    cover = kinfold.Cover.from_members(members, 60)
    population = [node for node in range(60) if terms[node] or background == "network"]
    results = {}
    for number, nodes in enumerate(members, start=1):
        for term in "ABCDE":
            counts = np.zeros((2, 2), int)
            for node in population:
                counts[int(node not in nodes), int(term not in terms[node])] += 1
            fold = counts[0, 0] / counts[0].sum() / (counts[:, 0].sum() / len(population))
            results[number, term] = [fold, stats.fisher_exact(counts, "greater").pvalue]
    q_values = stats.false_discovery_control([p_value for _, p_value in results.values()])
    expected = {key: [*row, q] for (key, row), q in zip(results.items(), q_values, strict=True)}
    table = kinfold.compute_enrichment(network, cover, "term", background=background)
    assert len(table) == sum(fold > 0 for fold, _ in results.values())
    for row in table.itertuples():
        assert [row.fold, row.p_value, row.q_value] == pytest.approx(
            expected[row.community, row.term]
        )
    assert table.attrs["background_size"] == len(population)


def test_enrichment_handles_one_term_and_no_terms():
    network = build_network(flag=["x", "x", None, None], empty=[None] * 4, size=[np.nan] * 4)
    partition = kinfold.Partition.from_labels([0, 0, 1, 1])
    table = kinfold.compute_enrichment(network, partition, "flag")
    assert table["p_value"].tolist() == pytest.approx([1 / 6])
    assert kinfold.compute_enrichment(network, partition, "empty").empty
    assert kinfold.compute_effect_sizes(network, partition, "size").empty


def test_effect_sizes_match_scipy():
    labels = np.repeat([0, 1, 2], [20, 15, 10])
    values = (np.random.default_rng(0).normal(labels) * 2).round() + 1e9
    values[::7] = np.nan
    table = kinfold.compute_effect_sizes(build_network(x=values), kinfold.Partition(labels), "x")
    assert len(table) == 3
    for row in table.itertuples():
        is_member, has_value = labels == row.community - 1, ~np.isnan(values)
        inside, outside = values[is_member & has_value] - 1e9, values[~is_member & has_value] - 1e9
        test = stats.mannwhitneyu(inside, outside, method="asymptotic")
        scale = (1 / len(inside) + 1 / len(outside)) ** 0.5
        assert row.p_value == pytest.approx(test.pvalue)
        assert row.cohens_d == pytest.approx(
            stats.ttest_ind(inside, outside).statistic * scale, 1e-5
        )
        assert row.cliffs_delta == pytest.approx(np.sign(inside[:, None] - outside).mean())


@pytest.mark.parametrize("members", [("g0", "g1"), ("TP53", "MYC"), ("Tp53", "Myc")])
def test_gene_sets_join_by_id_or_symbol(members):
    text = "Apoptosis\turl\t{0}\tOTHER\nCell cycle\t\t{0}\t{1}\t\n".format(*members)
    file = kinfold.Upload("kegg.v7.gmt", text.encode())
    network = join_gene_sets(build_network(symbol=["TP53", "MYC", "ALB"]), file)
    expected = ["Apoptosis | Cell cycle", "Cell cycle", ""]
    assert network.attributes["kegg.v7"].fillna("").tolist() == expected


@pytest.mark.parametrize(
    ("text", "message"), [("a b c", "Line 1"), ("a\tb\tc", "No gene set member")]
)
def test_gene_sets_reject_invalid_files(text, message):
    with pytest.raises(kinfold.InputError, match=message):
        join_gene_sets(build_network(x=[1, 2]), kinfold.Upload("sets.gmt", text.encode()))


def test_read_network_joins_gene_sets_as_an_option_or_a_second_file():
    edges, sets = kinfold.Upload.from_text("a,b\nb,c"), kinfold.Upload("go.gmt", b"X\tna\ta\tb\n")
    for network in (
        kinfold.read_network(edges, attributes=sets),
        kinfold.read_network([edges, sets]),
    ):
        assert network.attributes["go"].fillna("").tolist() == ["X", "X", ""]


def test_names_use_enriched_terms_then_members_and_ignore_years():
    labels = np.repeat(range(4), 10)
    topics = ["oak"] * 10 + ["elm"] * 20 + list("abcdefghij")
    network = build_network(topic=topics, year=2000 + labels)
    names = kinfold.name_communities(network, kinfold.Partition(labels))
    assert names == ("oak", "elm (g11)", "elm (g21)", "g31 / g32")
    assert kinfold.name_communities(network, kinfold.Partition(labels), ["year"])[0] == "year 2000"
    graph = nx.star_graph(3)
    partition = kinfold.Partition(np.array([0, 0, 0, 1]))
    assert kinfold.name_communities(graph, partition) == ("Around 0", "Around 3")
