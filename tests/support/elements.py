"""What a browser would display for the elements of an AppTest."""

import base64
import html
import json
import re
from typing import NamedTuple

import numpy as np
from streamlit.testing.v1.element_tree import Block


def iterate_visible(node, open_blocks):
    """Yield `node` and its descendants, except the content of closed tabs and containers."""
    yield node
    if not isinstance(node, Block):
        return
    children = [node.children[index] for index in sorted(node.children)]
    if node.type == "tab_container":
        default_tab = children[node.proto.tab_container.default_tab_index]
        open_label = open_blocks.get((children[0].label, "tab"), default_tab.label)
        yield from (tab for tab in children if tab.label != open_label)
        children = [tab for tab in children if tab.label == open_label]
    elif node.type in ("popover", "expander"):
        is_expanded = node.type == "expander" and node.proto.expanded
        children = children if is_expanded or get_text(node) in open_blocks else []
    for child in children:
        yield from iterate_visible(child, open_blocks)


def get_text(node):
    """Return the label or body of `node`, without HTML tags, bold markers and Markdown escapes."""
    proto = node.proto.popover if node.type == "popover" else node.proto
    if node.type == "html":
        return html.unescape(re.sub(r"(?s)<style>.*</style>|<[^>]*>", "", proto.body))
    text = getattr(proto, "label", "") or getattr(proto, "body", "")
    if node.type == "text":
        return text
    return re.sub(r"\\(.)|\*\*|\u2060", lambda match: match[1] or "", text)


def is_match(pattern, text):
    return bool(pattern.search(text)) if isinstance(pattern, re.Pattern) else pattern in text


class View(NamedTuple):
    """The data that a network view receives from `kinfold.visualization.view.payload`."""

    names: list[str]
    community_names: list[str]
    communities: list[int]
    color_indices: list[int]
    highlighted_nodes: list[list[int]]

    @classmethod
    def decode(cls, style, geometry):
        header_length = int.from_bytes(geometry[:4], "little")
        return cls(
            json.loads(geometry[-header_length:])["names"],
            style["communityNames"],
            _decode_integers(style["membership"][1]),
            _decode_integers(style["communityColorIndices"]),
            [_decode_integers(highlight["nodes"]) for highlight in style["highlights"]],
        )


def _decode_integers(text):
    return np.frombuffer(base64.b64decode(text), "<u4").tolist()
