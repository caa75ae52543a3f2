"""The column chunks in a Parquet footer, which is encoded in Thrift's compact protocol.

PyArrow's `RowGroupMetaData.column` and `.compression` abort the interpreter on a corrupt footer,
whereas its `read` raises. So the checks that must precede `read` take their input from here.
"""

from io import BytesIO
from typing import Any, NamedTuple

from kinfold.workspace.integrity import check_integrity

_TRUE, _FALSE, _BYTE, _I16, _I32, _I64, _DOUBLE, _BINARY, _LIST, _SET, _MAP, _STRUCT = range(1, 13)
# (field id, type) in parquet.thrift. A reader skips a field whose type differs.
_ROW_GROUPS, _COLUMNS, _METADATA = (4, _LIST), (1, _LIST), (3, _STRUCT)
_CODEC, _VALUE_COUNT = (4, _I32), (5, _I64)


class ColumnChunk(NamedTuple):
    is_compressed: bool
    value_count: int


def read_column_chunks(content: bytes) -> list[ColumnChunk]:
    """Raise ValueError, TypeError, LookupError or RecursionError if the footer is corrupt."""
    footer_size = int.from_bytes(content[-8:-4], "little")
    footer = _read_struct(BytesIO(content[-8 - footer_size : -8]))
    return [
        ColumnChunk(column[_METADATA][_CODEC] != 0, column[_METADATA][_VALUE_COUNT])
        for row_group in footer[_ROW_GROUPS]
        for column in row_group[_COLUMNS]
    ]


def _read_struct(stream: BytesIO) -> dict[tuple[int, int], Any]:
    values, field_id = {}, 0
    while header := stream.read(1)[0]:
        delta, kind = divmod(header, 16)
        field_id = field_id + delta if delta else _read_value(stream, _I16)
        values[field_id, kind] = None if kind in (_TRUE, _FALSE) else _read_value(stream, kind)
    return values


def _read_value(stream: BytesIO, kind: int) -> Any:
    if kind in (_TRUE, _FALSE, _BYTE):
        return stream.read(1)[0]
    if kind in (_I16, _I32, _I64):
        zigzag = _read_varint(stream)
        return (zigzag >> 1) ^ -(zigzag & 1)
    if kind in (_DOUBLE, _BINARY):
        content = stream.read(size := 8 if kind == _DOUBLE else _read_varint(stream))
        check_integrity(len(content) == size, "the footer of a table is truncated")
        return content
    if kind in (_LIST, _SET):
        count, item_kind = divmod(stream.read(1)[0], 16)
        count = _read_varint(stream) if count == 15 else count
        return [_read_value(stream, item_kind) for _ in range(count)]
    check_integrity(kind == _STRUCT, "the footer of a table has an unknown type")
    return _read_struct(stream)


def _read_varint(stream: BytesIO) -> int:
    value = 0
    for shift in range(0, 70, 7):
        byte = stream.read(1)[0]
        value |= (byte & 0x7F) << shift
        if byte < 0x80:
            break
    return value
