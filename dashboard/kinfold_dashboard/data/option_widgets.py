"""Widgets that write reading options to an import request."""

from collections.abc import Callable, Mapping
from typing import Any

import streamlit as st

from kinfold_dashboard.session.import_request import ImportRequest

AUTOMATIC = {"Automatic": None}


def bind_option(
    request: ImportRequest, name: str, to_options: Callable[[Any], dict[str, Any]] | None = None
) -> dict[str, Any]:
    """Return widget kwargs that write the value, or `to_options(value)`, to `request`."""
    key = request.get_widget_key(name)

    def on_change() -> None:
        value = st.session_state[key]
        request.update_options(**(to_options(value) if to_options else {name: value}))

    return {"key": key, "on_change": on_change}


def render_option_select(
    request: ImportRequest,
    name: str,
    label: str,
    choices: Mapping[str, Any],
    cleared_options: tuple[str, ...] = (),
    **widget_options: Any,
) -> None:
    """Render `choices` (label → value), of which the first is the default."""
    value = request.options.get(name)
    if value is not None and value not in choices.values():  # typed, or set by a question
        choices = {**choices, str(value): value}
    values, cleared = list(choices.values()), dict.fromkeys(cleared_options)
    st.selectbox(
        label,
        list(choices),
        values.index(value) if value in values else 0,
        **widget_options,
        **bind_option(request, name, lambda choice: cleared | {name: choices.get(choice, choice)}),
    )
