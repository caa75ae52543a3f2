"""The nearest valid names to a mistyped one, for error messages."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches

from kinfold.messages import format_quoted, join_words


def suggest_names(name: object, valid_names: Iterable[object]) -> str:
    """Return " Did you mean 'a' or 'b'?" for the valid names nearest to `name`, or ""."""
    by_folded_name = {str(valid_name).casefold(): valid_name for valid_name in valid_names}
    folded_name = str(name)[:100].casefold()
    matches = get_close_matches(folded_name, by_folded_name, 3, 0.7) or [
        candidate for candidate in by_folded_name if folded_name[2:] and folded_name in candidate
    ]
    quoted_names = [format_quoted(by_folded_name[match]) for match in matches[:3]]
    return f" Did you mean {join_words(quoted_names, 'or')}?" if matches else ""


def format_unknown_name(noun: str, name: object, valid_names: Collection[str]) -> str:
    return (
        f"There is no {noun} '{name}'.{suggest_names(name, valid_names)} "
        f"Valid {noun}s: {', '.join(valid_names)}."
    )
