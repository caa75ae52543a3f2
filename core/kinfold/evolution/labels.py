"""Snapshot labels. `times.resolve_time_range` reads each form back."""

import math
from collections.abc import Iterator

import numpy as np

from kinfold.evolution.times import (
    LABEL_RANGE_SEPARATOR,
    SECONDS_PER_DAY,
    format_elapsed,
    format_time,
    is_time_of_day,
    to_datetime64,
)
from kinfold.evolution.windows import Window, WindowGrid, is_read_as_seconds
from kinfold.model import FloatArray, TemporalNetwork


def format_labels(
    temporal: TemporalNetwork,
    window: Window,
    grid: WindowGrid,
    starts: FloatArray,
    ends: FloatArray,
    times: FloatArray,
) -> Iterator[str]:
    """Yield a label per snapshot: a calendar period, a start date or a numeric range."""
    in_seconds = is_read_as_seconds(window, temporal.clock, times)
    is_integral = bool((times == np.rint(times)).all()) and np.diff(starts).min() >= 1
    if temporal.clock == "date" and not grid.in_months:
        min_step = np.diff(starts).min()
        unit = "D" if min_step >= SECONDS_PER_DAY else "m" if min_step >= 60 else "s"
        date_prefix = "1970-01-01 " if is_time_of_day(temporal) else ""
        yield from (
            str(date).replace("T", " ").removeprefix(date_prefix)
            for date in to_datetime64(starts).astype(f"datetime64[{unit}]")
        )
        return
    for start, end in zip(starts.tolist(), ends.tolist(), strict=True):
        if grid.in_months:
            first, last = (_format_calendar_period(time, window.unit) for time in (start, end - 1))
        elif in_seconds and grid.length < SECONDS_PER_DAY:
            first = last = format_elapsed(start)
        elif in_seconds:
            unit_length = grid.length / window.amount
            first = last = f"{window.unit} {round(start / unit_length, 6) + 1:.12g}"
        elif is_integral:
            bounds = math.ceil(start), min(math.ceil(end) - 1, times[-1])
            first, last = (format_time(temporal, time) for time in bounds)
        else:
            first = last = format_time(temporal, start)
        yield first if first == last else f"{first}{LABEL_RANGE_SEPARATOR}{last}"


def _format_calendar_period(time: float, unit: str) -> str:
    year, month = str(to_datetime64(time).astype("datetime64[M]")).rsplit("-", 1)
    if unit == "quarter":
        return f"{year} Q{(int(month) + 2) // 3}"
    return year if unit == "year" else f"{year}-{month}"
