"""Read the sheets of a workbook as rows."""

import re
import unicodedata
import zipfile
from datetime import date, time
from functools import reduce
from io import BytesIO
from itertools import batched

import numpy as np
import pyarrow as pa
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from kinfold.errors import InputError
from kinfold.io import limits
from kinfold.io.parsing.rows import Rows
from kinfold.progress import report

# The reference of a cell with content. The dimension record is optional, and counts styled cells.
_CELL = rb""" r=["']([A-Z]{%d,3})(\d{1,9})["'][^<>]*+(?<!/)>(?!</)"""
_MAX_SHEET_CELLS = 40_000_000  # calamine allocates the full range, at 32 bytes per cell
_BATCH_ROWS = 20_000

Grid = dict[int, list]  # the cells of each non-empty row, by row index


def read_sheets(data: bytes) -> dict[str, Rows]:
    """Return the visible, non-empty sheets by name."""
    grids = _read_grids(data)
    sheets = {name: rows for name, grid in grids.items() if len(rows := _convert_grid(name, grid))}
    if not sheets:
        raise InputError("The workbook is empty.")
    return sheets


def _read_grids(data: bytes) -> dict[str, Grid]:
    try:
        can_merge_cells = True
        if data.startswith(b"PK"):
            with zipfile.ZipFile(BytesIO(data)) as archive:
                _check_sheet_sizes(archive)
                can_merge_cells = "xl/workbook.xml" in archive.namelist()  # not ODS or XLSB
        workbook = CalamineWorkbook.from_filelike(BytesIO(data))
        return {
            sheet.name: _read_grid(workbook, sheet.name, can_merge_cells)
            for sheet in workbook.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
        }
    except InputError, KeyboardInterrupt:
        raise
    except BaseException as error:  # calamine's Rust panics do not derive from Exception
        raise InputError(
            "The workbook cannot be opened: it is corrupt or password-protected."
        ) from error


def _read_grid(workbook: CalamineWorkbook, name: str, can_merge_cells: bool) -> Grid:
    """Read the non-empty rows, copying each vertically merged cell to all of its rows."""
    sheet = workbook.get_sheet_by_name(name, load_merged_cells=can_merge_cells)
    if sheet.start is None:
        return {}
    grid, margin = {}, [""] * sheet.start[1]
    for index, row in enumerate(sheet.iter_rows()):
        if (empty_count := row.count("")) < len(row):
            if row[len(row) - empty_count :].count("") == empty_count:
                del row[len(row) - empty_count :]
            grid[index] = margin + row
    for (top, left), (bottom, right) in (can_merge_cells and sheet.merged_cell_ranges) or ():
        if left == right < len(grid.get(top, ())):
            for row in filter(
                None, map(grid.get, range(top + 1, min(bottom, sheet.total_height) + 1))
            ):
                row += [""] * (left + 1 - len(row))
                row[left] = grid[top][left]
    return grid


def _check_sheet_sizes(archive: zipfile.ZipFile) -> None:
    limits.check_size(sum(member.file_size for member in archive.infolist()))
    for name in filter(re.compile(r"xl/worksheets/[^/]+\.xml").fullmatch, archive.namelist()):
        xml = archive.read(name)
        if not re.search(_CELL % 2, xml) and not re.search(rb' r=["\'][A-Z]\d{7}', xml):
            continue  # columns A to Z, and under a million rows
        last_column, last_row = b"A", 0
        for match in re.finditer(_CELL % 1, xml):
            if (len(match[1]), match[1]) > (len(last_column), last_column):
                last_column = match[1]
            last_row = max(last_row, int(match[2]))
        column_count = reduce(lambda count, code: count * 26 + code - 64, last_column, 0)
        description = f"cells in a sheet, up to {last_column.decode()}{last_row}"
        limits.check_count(last_row * column_count, _MAX_SHEET_CELLS, description)


def _convert_grid(name: str, grid: Grid) -> Rows:
    chunks = [pa.array([], pa.list_(pa.string()))]
    for index, batch in enumerate(batched(grid.values(), _BATCH_ROWS, strict=False)):
        report(0.5 * index * _BATCH_ROWS / len(grid), f"Reading the sheet {name}")
        string_rows = [[_format_cell(cell) for cell in row] for row in batch]
        chunks.append(pa.array(string_rows, pa.list_(pa.string())))
    return Rows.from_lists(pa.concat_arrays(chunks), np.array(list(grid), np.int64) + 1)


def _format_cell(cell: object) -> str:
    if isinstance(cell, str):
        return unicodedata.normalize("NFC", cell)
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))  # a workbook stores the id 7 as 7.0
    return cell.isoformat() if isinstance(cell, date | time) else str(cell)
