import pandas as pd
import pytest

import kinfold

EDGES = pd.DataFrame({"sender": [1], "receiver": [2]})


@pytest.mark.parametrize(
    ("call_function", "expected_name"),
    [
        (lambda: kinfold.detect("karate", "liden"), "leiden"),
        (lambda: kinfold.detect("karate", "girvan"), "girvan-newman"),
        (lambda: kinfold.detect("karate", "leiden", resolutoin=2), "resolution"),
        (lambda: kinfold.cluster("karate", measure="return"), "returns"),
        (lambda: kinfold.read_network(EDGES, source="sendr"), "sender"),
        (lambda: kinfold.read_network(EDGES, direced=True), "directed"),
        (lambda: kinfold.compute_node_table("karate", columns=["page_rank"]), "pagerank"),
        (lambda: kinfold.plot_network("karate", colour_by="club"), "color_by"),
        (lambda: kinfold.agreement_with_attribute("karate", [0] * 34, "clubs"), "club"),
        (lambda: kinfold.evolve([EDGES, EDGES], "multislise"), "multislice"),
        (lambda: kinfold.intervene([EDGES, EDGES], horizion=3), "horizon"),
        (lambda: kinfold.intervene([EDGES, EDGES], windw="1"), "window"),
    ],
)
def test_mistyped_name_gets_nearest_name(call_function, expected_name):
    with pytest.raises(kinfold.InputError, match=f"Did you mean '{expected_name}'"):
        call_function()


def test_mistyped_public_name_gets_nearest_name():
    with pytest.raises(AttributeError, match="Did you mean 'plot_network'"):
        _ = kinfold.plot_netwrok
