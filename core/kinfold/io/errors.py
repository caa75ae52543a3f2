"""The error for ambiguous input, and file name prefixes for error messages."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from kinfold.errors import InputError


class AmbiguousInputError(InputError):
    """The data has several valid interpretations, and `option` selects one of them."""

    def __init__(self, question: str, option: str, choices: dict[str, Any], cli_flags: str) -> None:
        super().__init__(question, option, choices, cli_flags)
        self.question = question
        self.option = option
        self.choices = choices  # display label → option value
        self.cli_flags = cli_flags

    def __str__(self) -> str:
        return f"{self.question} Choose with {self.cli_flags}."


@contextmanager
def prefix_errors(file_name: str) -> Iterator[None]:
    """Prefix the message of any InputError raised in the block with `file_name`."""
    try:
        yield
    except AmbiguousInputError as error:
        raise AmbiguousInputError(f"{file_name}: {error.question}", *error.args[1:]) from None
    except InputError as error:
        raise type(error)(f"{file_name}: {error}") from None
