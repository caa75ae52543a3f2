import pytest

from kinfold import InputError, read_temporal
from support.uploads import list_interactions, make_upload

CONTENT = "source,target,round\na,b,3\nb,c,5\n"


def test_time_column_is_accepted_for_one_file():
    temporal = read_temporal(make_upload(CONTENT, "first.csv"), time="round")
    assert list_interactions(temporal) == [("a", "b", 3), ("b", "c", 5)]


def test_time_column_is_rejected_for_several_snapshot_files():
    files = [make_upload(CONTENT, name) for name in ("first.csv", "second.csv")]
    with pytest.raises(InputError, match="time='round' cannot be used with 2 files"):
        read_temporal(files, time="round")
