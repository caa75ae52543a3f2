"""Detect the placeholder values that databases write for an unknown time."""

import numpy as np

from kinfold.model.arrays import BoolArray, FloatArray
from kinfold.model.temporal import Clock

# Zero dates, and the limits of SQL and .NET date types, in any field order.
SENTINEL_TEXT = (
    r"^(000[01]|9999)[-/.]\d\d?[-/.]\d|^\d\d?[-/.]\d\d?[-/.](000[01]|9999)\b"
    r"|^0?1[-/.]0?1[-/.]1$|^(31 Dec|Dec 31,?) 9999\b|^(0?1 Jan|Jan 0?1,?) (000)?1$"
    r"|^(00000000|00010101|99991231)$"
)
_SECONDS_PER_YEAR = 365.25 * 86_400
# Ranges around the epochs and limits of SQL Server, spreadsheets, Unix time and MS-DOS.
_SENTINEL_RANGES = np.array(
    [
        ("0000-01-01", "0001-01-02"),
        ("1752-12-31", "1753-01-02"),
        ("1899-12-29", "1900-01-02"),
        ("1903-12-31", "1904-01-02"),
        ("1969-12-31", "1971-01-01"),
        ("1979-12-31", "1980-01-02"),
        ("2038-01-18", "2038-01-20"),
        ("2099-01-01", "2100-01-02"),
        ("2999-01-01", "10000-01-01"),
    ],
    "datetime64[s]",
).astype(np.float64)


def find_sentinels(times: FloatArray, clock: Clock) -> BoolArray:
    """Mark well-known placeholders that lie far outside the range of the other times."""
    if clock == "date":
        is_candidate = np.searchsorted(_SENTINEL_RANGES.ravel(), times, "right") % 2 == 1
    else:
        is_candidate = np.isin(times, (-1, 0, 9999)) & (clock == "number")
    if not is_candidate.any():
        return is_candidate
    others = np.unique(times[~is_candidate & np.isfinite(times)])
    if not len(others) or (clock == "number" and not 1000 <= others[0] <= others[-1] <= 2100):
        return np.zeros(len(times), bool)  # 0 and 9999 are placeholders only among years
    year = _SECONDS_PER_YEAR if clock == "date" else 1
    min_gap = max(3 * np.diff(others).max(), 5 * year) if len(others) > 1 else 15 * year
    return is_candidate & ((times < others[0] - min_gap) | (times > others[-1] + min_gap))
