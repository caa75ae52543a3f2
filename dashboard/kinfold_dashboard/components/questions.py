"""Questions with one button per choice. Questions and labels can contain users' text."""

import re
from collections.abc import Callable, Mapping
from typing import Any

import streamlit as st

from kinfold.io.errors import AmbiguousInputError
from kinfold_dashboard.components import widgets

_WORD_JOINER = "\u2060"


def render_question(error: AmbiguousInputError, update_options: Callable[..., None]) -> None:
    """Render `error`; a click calls `update_options` with the option as its keyword."""
    widgets.render_notice(error.question, "warning")
    render_choices(
        error.choices, lambda value: update_options(**{error.option: value}), error.option
    )


def render_choices(choices: Mapping[str, Any], on_select: Callable[[Any], None], name: str) -> None:
    with st.container(horizontal=True, gap="xsmall"):
        for index, (label, value) in enumerate(choices.items()):
            key = f"choice-{name}-{index}"
            st.button(_escape_markdown(label), key, on_click=on_select, args=(value,))


def _escape_markdown(text: str) -> str:
    # Streamlit matches URLs, emoji codes and arrows after unescaping; the joiner prevents that.
    return re.sub(r"[!-/:-@\[-`{-~]", rf"{_WORD_JOINER}\\\g<0>", " ".join(text.split()))
