"""Cytoscape's simple interaction format: a source, a relation and any number of targets."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kinfold.io.edge_records import EdgeRecords, build_edge_table
from kinfold.io.parsing.rows import Rows, match_regex, to_mask

_KNOWN_RELATIONS = r"^(pp|pd|pr|rc|cr|gl|pm|mp|interacts.with|activates|inhibits|controls-.*)$"
_HEADER = r"(?i)^(interaction|relation|type|interaction.type)$"


def is_sif(rows: Rows, has_sif_suffix: bool) -> bool:
    if rows.separator not in ("\t", " ") or not len(rows) or (rows.widths == 2).any():
        return False
    if match_regex(rows.select_rows(slice(1)).get_column(1), _HEADER).any():
        return False
    if has_sif_suffix:
        return True
    sample = rows.select_rows(slice(2_000))
    relations, sources = sample.get_column(1).drop_null(), sample.get_column(0)
    targets = sample.flatten_cells(skip_columns=2)[1]
    is_numeric = match_regex(targets, r"^[-+\d.,e]+$")
    if not len(relations) or is_numeric.any() != match_regex(sources, r"^\d+$").any():
        return False  # a weight column
    if match_regex(relations, _KNOWN_RELATIONS).all():
        return True
    return bool(
        len(np.unique(sample.widths)) > 1
        and not match_regex(relations, r"\d").any()
        and not to_mask(pc.is_in(relations, pa.concat_arrays([sources, targets]))).any()
        and to_mask(pc.is_in(targets, sources)).mean() > 0.2
    )


def read_sif(rows: Rows) -> EdgeRecords:
    row_indices, targets = rows.flatten_cells(skip_columns=2)
    sources, relations = (rows.get_column(index) for index in (0, 1))
    triples = pa.table(
        {
            "source": sources.take(row_indices),
            "target": targets,
            "interaction": relations.take(row_indices),
        }
    )
    # The format specifies that repeated triples are one edge.
    triples = triples.drop_null().group_by(triples.column_names, use_threads=False).aggregate([])
    columns = {name: triples[name].combine_chunks() for name in triples.column_names}
    node_keys = pc.unique(pa.concat_arrays([sources, targets]).drop_null()).to_pylist()
    table = build_edge_table(columns, [*rows.notes, "Read the file as SIF."])
    return EdgeRecords(table, node_keys=node_keys)
