import pytest

from kinfold.messages import format_count


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ((0, "node"), "0 nodes"),
        ((1, "node"), "1 node"),
        ((1200, "node"), "1,200 nodes"),
        ((2.5, "vote"), "2.5 votes"),
        ((1, "community", "communities"), "1 community"),
        ((2, "community", "communities"), "2 communities"),
    ],
)
def test_format_count_uses_plural_unless_count_is_one(arguments, expected):
    assert format_count(*arguments) == expected
