import io
import zipfile

import pandas as pd
import pytest

from kinfold.export.tables import to_csv_bytes, to_excel_bytes

# The warning comes from pandas's call to calamine.
pytestmark = pytest.mark.filterwarnings("ignore:The default load_merged_cells")
NAMES = ["=SUM(A1)", "{=1+1}", "@x", "-2+3", "-5", "贾宝玉", "007", "http://example.org"]
TABLE = pd.DataFrame({"node": NAMES, "=score": [-1.5] * len(NAMES)})


def test_csv_escapes_formulas_and_preserves_numbers():
    data = to_csv_bytes(TABLE)
    restored = pd.read_csv(io.BytesIO(data), dtype={"node": str})
    assert data.startswith(b"\xef\xbb\xbf")
    assert restored["node"].tolist() == ["'=SUM(A1)", "{=1+1}", "'@x", "'-2+3", *NAMES[4:]]
    assert restored["'=score"].tolist() == TABLE["=score"].tolist()


def test_excel_writes_strings_without_formulas_or_hyperlinks():
    data = to_excel_bytes(TABLE)
    restored = pd.read_excel(io.BytesIO(data), engine="calamine", dtype={"node": str})
    assert restored.to_dict("list") == TABLE.to_dict("list")
    sheet = zipfile.ZipFile(io.BytesIO(data)).read("xl/worksheets/sheet1.xml")
    assert b"<f" not in sheet and b"hyperlink" not in sheet


def test_table_export_handles_missing_values_and_empty_tables():
    table = pd.DataFrame({"node": ["a", None], "community": pd.array([None, 2], "Int64")})
    assert to_csv_bytes(table).decode("utf-8-sig") == "node,community\na,\n,2\n"
    assert to_csv_bytes(table[:0]).decode("utf-8-sig") == "node,community\n"
    restored = pd.read_excel(io.BytesIO(to_excel_bytes(table)), engine="calamine")
    assert restored.isna().to_numpy().tolist() == [[False, True], [True, False]]
