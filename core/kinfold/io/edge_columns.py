"""Read the columns of an edge table that have no role as edge attributes."""

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from kinfold.io.attributes import infer_column_type
from kinfold.io.parsing.column_names import CODE_WORDS, ROW_NUMBER_WORDS, tokenize_name
from kinfold.io.parsing.rows import encode_values, is_unique, match_regex
from kinfold.io.tabular.tables import Table


def select_attribute_columns(table: Table, used_columns: list[int | None]) -> list[int]:
    """Return the non-empty columns that are neither in `used_columns` nor row numbers."""
    return [
        index
        for index, cells in enumerate(table.columns)
        if index not in used_columns
        and cells.null_count < len(cells)
        and not _is_row_number(table, index)
    ]


def read_attribute_columns(table: Table, columns: list[int]) -> pd.DataFrame:
    """Return one row per table row. Codes stay text, so that merging does not average them."""
    return pd.DataFrame(
        {
            table.names[index]: _convert_cells(
                table.columns[index], table.names[index], table.separator
            )
            for index in columns
        },
        index=range(len(table)),
    )


def _convert_cells(cells: pa.Array, name: str, separator: str | None) -> pd.Series:
    # Inferring the type from the distinct values is faster, since categories repeat.
    codes, values = encode_values(cells)
    is_code = bool(CODE_WORDS.intersection(tokenize_name(name)))
    typed_values = None if is_code else infer_column_type(values, separator)
    if typed_values is None or typed_values.dtype == "str":
        return cells.to_pandas().astype("str")
    if cells.null_count and typed_values.dtype == "int64":
        typed_values = typed_values.astype("Int64")
    return pd.Series(typed_values.array.take(codes, allow_fill=True))


def _is_row_number(table: Table, column: int) -> bool:
    """Whether the column only numbers the rows, as pandas' index and Gephi's `Id` do."""
    cells, name = table.columns[column], table.names[column]
    if table.is_row_index(column):
        return True
    has_index_name = name.lower() in (*ROW_NUMBER_WORDS, "#") or not (table.has_header or column)
    if not (has_index_name and is_unique(cells) and match_regex(cells, r"^e?\d{1,9}$").all()):
        return False
    return pc.max(pc.utf8_ltrim(cells, "e").cast(pa.int64())).as_py() <= len(cells)
