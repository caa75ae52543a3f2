from kinfold import evolve
from kinfold.validation.survival import event_survival
from support.timelines import build_clique_timeline


def test_event_table_numbers_communities_from_one():
    # By snapshot and descending size, the communities have sizes 6, 4 and then 6, 5.
    temporal = build_clique_timeline([range(6), range(10, 14)], [range(6), range(20, 25)])
    events = event_survival(evolve(temporal, "cpm"), runs=1).events
    columns = ["event", "from community", "to community", "size"]
    assert events[columns].to_numpy(object, na_value=None).tolist() == [
        ["continuing", 1, 3, 6],
        ["forming", None, 4, 5],
        ["dissolving", 2, None, 4],
    ]
