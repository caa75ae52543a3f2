"""Find the columns of an edge table that describe an endpoint: its label or an attribute."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kinfold.io.column_roles import ColumnRoles
from kinfold.io.parsing.column_names import LABEL_WORDS, tokenize_name
from kinfold.io.parsing.ids import normalize_ids
from kinfold.io.parsing.rows import encode_values, match_regex
from kinfold.io.tabular.tables import Table
from kinfold.messages import format_quoted_list
from kinfold.model.arrays import IntArray, compute_offsets

_MISSING_LABEL = r"^(\(null\)|null|NULL|#?N/A|-)$"  # NA is excluded: it is a country code too


class NodeColumns(NamedTuple):
    labels: pa.Array | None  # one per node
    attributes: dict[str, pa.Array]
    indices: list[int]  # the table columns that supplied them
    notes: list[str]


def read_node_columns(
    table: Table,
    roles: ColumnRoles,
    endpoints: tuple[IntArray, IntArray],
    n_nodes: int,
    is_two_mode: bool,
) -> NodeColumns:
    """Read columns such as `Symbol 1` beside `ID 1`, if each node has one value in them."""
    indices: list[int] = []
    labels, attributes, notes = None, {}, []
    for words, side_to_column in _match_columns(table, roles, is_two_mode).items():
        if len(side_to_column) < 2 and not is_two_mode:
            continue
        values = _collect_node_values(
            pa.concat_arrays([table.columns[index] for index in side_to_column.values()]),
            np.concatenate([endpoints[side] for side in side_to_column]),
            n_nodes,
            allow_variants=words[-1] in LABEL_WORDS,
        )
        if values is None:
            continue
        names = format_quoted_list([table.names[index] for index in side_to_column.values()])
        indices += side_to_column.values()
        if _is_label(words, values) and (labels is None or _is_disjoint(labels, values)):
            values = normalize_ids(values)[0]
            labels = values if labels is None else pc.coalesce(labels, values)
            notes.append(f"Named the nodes by {names}.")
        else:
            attributes[" ".join(words)] = values
            notes.append(f"Read {names} as a node attribute.")
    return NodeColumns(labels, attributes, indices, notes)


def _match_columns(
    table: Table, roles: ColumnRoles, is_two_mode: bool
) -> dict[tuple[str, ...], dict[int, int]]:
    """Map each property, such as ("symbol",), to its column for side 0 (source) and 1 (target)."""
    if not table.has_header:
        return {}
    source_words, target_words = (
        set(tokenize_name(table.names[index])) for index in (roles.source, roles.target)
    )
    side_markers = (source_words - target_words, target_words - source_words)
    matches: dict[tuple[str, ...], dict[int, int]] = {}
    for index, name in enumerate(table.names[:200]):
        tokens = tokenize_name(name)
        if index in roles or not tokens:
            continue
        sides = [side for side, markers in enumerate(side_markers) if markers.intersection(tokens)]
        if len(sides) == 1:
            words = tuple(word for word in tokens if word not in side_markers[sides[0]])
            matches.setdefault(words or ("name",), {}).setdefault(sides[0], index)
        elif tokens[0] in LABEL_WORDS and index - 1 in (roles.source, roles.target):
            # An unmarked name describes the id on its left, as in user_id,name,movie_id,title.
            words = (tokens[0],) if is_two_mode else ("name",)
            matches.setdefault(words, {}).setdefault(int(index - 1 == roles.target), index)
    return matches


def _collect_node_values(
    cells: pa.Array, node_indices: IntArray, n_nodes: int, allow_variants: bool
) -> pa.Array | None:
    """Return each node's value, or None if the cells are not a function of the node.

    With `allow_variants`, a few nodes may have several spellings, and take the most frequent.
    """
    codes, values = encode_values(cells)
    is_placeholder = np.append(match_regex(values, _MISSING_LABEL), True)
    if not len(values):
        return None
    order = pc.sort_indices(values).to_numpy()
    is_valid = ~is_placeholder[codes] & (node_indices >= 0)
    ranks = np.argsort(order)[codes[is_valid]]
    pair_keys, counts = np.unique(
        node_indices[is_valid].astype(np.int64) * len(values) + ranks, return_counts=True
    )
    pair_nodes, pair_ranks = np.divmod(pair_keys, len(values))
    variant_counts = np.bincount(pair_nodes, minlength=n_nodes)
    described_count = int(np.count_nonzero(variant_counts))
    max_conflicts = max(1, described_count // 10) if allow_variants and described_count > 2 else 0
    if not described_count or np.count_nonzero(variant_counts > 1) > max_conflicts:
        return None
    # A stable sort gives a tie to the first spelling in sort order, whatever the row order.
    sorted_ranks = np.append(pair_ranks[np.lexsort((-counts, pair_nodes))], 0)
    node_ranks = sorted_ranks[compute_offsets(variant_counts)[:-1]]
    return values.take(order).take(pa.array(node_ranks, mask=variant_counts == 0))


def _is_label(words: tuple[str, ...], values: pa.Array) -> bool:
    """Whether the values name the nodes. A department name or a class label repeats."""
    is_distinct = pc.count_distinct(values).as_py() > (len(values) - values.null_count) / 2
    return words[-1] in LABEL_WORDS and is_distinct


def _is_disjoint(first: pa.Array, second: pa.Array) -> bool:
    return not pc.any(pc.and_(first.is_valid(), second.is_valid())).as_py()
