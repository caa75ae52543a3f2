"""The members of a workspace: Parquet tables and source files, each with a checksum.

Tables are written uncompressed, and the zip compresses them, so a reader knows a table's size
before it decompresses it.
"""

import hashlib
import json
from collections.abc import Callable, Mapping, MutableMapping
from dataclasses import dataclass, field, replace
from io import BytesIO
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pydantic_core import from_json

from kinfold import progress
from kinfold.errors import InputError
from kinfold.io import limits
from kinfold.workspace.containers import Container
from kinfold.workspace.footer import read_column_chunks
from kinfold.workspace.integrity import check_integrity

# Interactions are stored in the source file, with times, and as edges; results add to that.
MAX_WORKSPACE_BYTES = 4 * limits.MAX_BYTES
INDEX, NUMBER, TEXT = pa.int32(), pa.float64(), pa.string()
_COLUMN_TYPES = {
    "text": (TEXT, "str"),
    "number": (NUMBER, "float64"),
    "integer": (pa.int64(), "int64"),
    "optional integer": (pa.int64(), "Int64"),
    "boolean": (pa.bool_(), "bool"),
    "optional boolean": (pa.bool_(), "boolean"),
    "json": (TEXT, "object"),
}


@dataclass(frozen=True)
class ArchiveDirectory:
    """A directory of a workspace that is being written or read."""

    container: Container
    checksums: dict[str, str] = field(default_factory=dict)  # by path; empty in format 1
    cache: MutableMapping[Any, Any] = field(default_factory=dict)  # of `write_cached`
    path: str = ""
    sizes: list[int] = field(default_factory=list)  # uncompressed, shared by all directories

    def __truediv__(self, name: object) -> ArchiveDirectory:
        return replace(self, path=f"{self.path}{name}/")

    def write_bytes(self, name: str, content: bytes) -> None:
        self._count_bytes(len(content))
        digest = self.checksums[self.path + name] = hashlib.sha256(content).hexdigest()
        self.container.write_member(self.path + name, digest, content)

    def read_bytes(self, name: str) -> bytes:
        """Verify the checksum before any parser runs."""
        path, digest = self.path + name, self.checksums.get(self.path + name, "")
        check_integrity(digest or not self.checksums, f"{path} has no checksum")
        self._count_bytes(self.container.get_size(path, digest))
        content = self.container.read_member(path, digest)
        is_intact = not digest or hashlib.sha256(content).hexdigest() == digest
        check_integrity(is_intact, f"{path} does not match its checksum")
        return content

    def write_cached[Value, Entry](
        self, value: Value, write_value: Callable[[ArchiveDirectory, Value], Entry]
    ) -> Entry:
        """Call `write_value`, unless the container still has the members that it last wrote."""
        cached = self.cache.get(value)
        if cached is None or not all(map(self.container.has_digest, cached[1].values())):
            part = replace(self, checksums={}, sizes=[])
            entry = write_value(part, value)
            digests = {path[len(self.path) :]: digest for path, digest in part.checksums.items()}
            cached = self.cache[value] = entry, digests, part.sizes
        entry, digests, sizes = cached
        self.checksums.update({self.path + name: digest for name, digest in digests.items()})
        for size in sizes:
            self._count_bytes(size)
        return entry

    def write_columns(self, name: str, types: Mapping[str, pa.DataType], *columns: Any) -> None:
        buffer = BytesIO()
        table = pa.table(list(columns), schema=pa.schema(types))
        write_options = {"compression": None, "use_dictionary": False, "write_statistics": False}
        pq.write_table(table, buffer, store_schema=False, **write_options)
        self.write_bytes(f"{name}.parquet", buffer.getvalue())

    def read_columns(self, name: str, types: Mapping[str, pa.DataType]) -> list[np.ndarray]:
        """Read columns that must have no nulls, as writable arrays."""
        columns = self._read_table(name, types).columns
        check_integrity(not any(column.null_count for column in columns), f"{name} has blank cells")
        return [np.array(column.to_numpy()) for column in columns]

    def write_frame(self, name: str, frame: pd.DataFrame) -> dict[str, str]:
        """Write a table with columns of any type, and return the types for the manifest."""
        column_types = {str(title): _get_column_type(column) for title, column in frame.items()}
        columns = [
            [json.dumps(cell, default=_to_json_value) for cell in column]
            if column_type == "json"
            else column
            for column_type, (_, column) in zip(column_types.values(), frame.items(), strict=True)
        ]
        if column_types:
            self.write_columns(name, _to_arrow_types(column_types), *columns)
        return column_types

    def read_frame(self, name: str, column_types: Mapping[str, str]) -> pd.DataFrame:
        if not column_types:
            return pd.DataFrame()
        table = self._read_table(name, _to_arrow_types(column_types))
        frame = {}
        for title, column_type in column_types.items():
            cells = table[title]
            if column_type == "json":
                frame[title] = pd.Series(list(map(from_json, cells.to_pylist())), dtype=object)
            else:
                nullable = cells.to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get)
                frame[title] = nullable.astype(_COLUMN_TYPES[column_type][1])
        return pd.DataFrame(frame)

    def _read_table(self, name: str, types: Mapping[str, pa.DataType]) -> pa.Table:
        content = self.read_bytes(f"{name}.parquet")
        schema = pq.ParquetFile(pa.BufferReader(content)).schema_arrow
        check_integrity(schema.equals(pa.schema(types)), f"{name} has the wrong columns")
        chunks = read_column_chunks(content)
        check_integrity(not any(chunk.is_compressed for chunk in chunks), f"{name} is compressed")
        limits.check_count(sum(abs(c.value_count) for c in chunks), limits.MAX_CELLS, "cells")
        # Dictionary encoding stores a repeated string once, so measure the decoded size first.
        text_columns = [title for title, column_type in types.items() if column_type == TEXT]
        table = pq.ParquetFile(pa.BufferReader(content), read_dictionary=text_columns).read()
        table.validate(full=True)
        decoded_size = sum(
            pc.sum(pc.binary_length(chunk.dictionary).take(chunk.indices)).as_py() or 0
            for title in text_columns
            for chunk in table[title].chunks
        )
        self._count_bytes(max(table.nbytes, decoded_size), replace_last=True)
        return table.cast(pa.schema(types))

    def _count_bytes(self, size: int, replace_last: bool = False) -> None:
        """Add `size` to the total or, with `replace_last`, raise the last entry to `size`."""
        self.sizes.append(max(size, self.sizes.pop()) if replace_last else size)
        limits.check_size(size)
        if sum(self.sizes) > MAX_WORKSPACE_BYTES:
            limit = MAX_WORKSPACE_BYTES // 10**6
            raise InputError(f"A workspace is limited to {limit:,} MB of uncompressed data.")
        progress.report(
            len(self.sizes) / (max(len(self.checksums), len(self.sizes)) + 3), "Workspace"
        )


def _get_column_type(column: pd.Series) -> str:
    dtype = column.dtype
    if dtype == "str":
        return "text"
    if name := {"i": "integer", "u": "integer", "b": "boolean"}.get(dtype.kind):
        return name if isinstance(dtype, np.dtype) else f"optional {name}"
    return "number" if dtype.kind == "f" else "json"


def _to_arrow_types(column_types: Mapping[str, str]) -> dict[str, pa.DataType]:
    return {title: _COLUMN_TYPES[column_type][0] for title, column_type in column_types.items()}


def _to_json_value(cell: object) -> object:
    return cell.item() if isinstance(cell, np.number | np.bool_) else str(cell)
