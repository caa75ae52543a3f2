"""Parse time range bounds, detect outlier timestamps and format times."""

import math
import re

import numpy as np
import pandas as pd

from kinfold.errors import InputError
from kinfold.model import FloatArray, TemporalNetwork

SECONDS_PER_DAY = 86_400
_MAX_OUTLIER_FRACTION = 0.01
_MAX_CLUSTERED_OUTLIER_FRACTION = 0.1
_CLUSTERED_OUTLIER_GAP = 3  # times the extent of the other timestamps
_SECONDS_PER_YEAR = 365.25 * SECONDS_PER_DAY
SECONDS_PER_UNIT = {
    "second": 1,
    "minute": 60,
    "hour": 3600,
    "day": SECONDS_PER_DAY,
    "week": 7 * SECONDS_PER_DAY,
    "month": _SECONDS_PER_YEAR / 12,
    "quarter": _SECONDS_PER_YEAR / 4,
    "year": _SECONDS_PER_YEAR,
}
LABEL_RANGE_SEPARATOR = " – "
_CLOCK_PATTERN = re.compile(
    r"(?:day (-?\d+),? )?(\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))?", re.IGNORECASE
)
_ORDINAL_PATTERN = re.compile(rf"({'|'.join(SECONDS_PER_UNIT)}) (-?\d+(?:\.\d+)?)", re.IGNORECASE)


def resolve_time_range(
    temporal: TemporalNetwork, start: str | None, end: str | None
) -> tuple[float, float]:
    """Return the inclusive time range. An omitted `start` or `end` excludes outlier times."""
    end_times = () if temporal.end_times is None else temporal.end_times
    min_time, max_time = compute_inlier_range(np.append(temporal.times, end_times))
    if temporal.end_times is not None and temporal.clock != "date":
        min_time, max_time = float(temporal.times.min()), float(temporal.end_times.max())
    if start is not None:
        min_time = _parse_period(temporal, start, "start")[0]
        max_time = max_time if max_time >= min_time else math.inf
    if end is not None:
        max_time = _parse_period(temporal, end, "end")[1]
        min_time = min_time if start is not None or min_time <= max_time else -math.inf
    return min_time, max_time


def compute_inlier_range(times: FloatArray) -> tuple[float, float]:
    """Return the range of `times` without outliers.

    Outliers are at most 1% of the times at either end, beyond a gap longer than the extent of the
    rest; or at most 10%, beyond a gap of over a year and three times that extent.
    """
    sparse_range = _trim_tails(times, _MAX_OUTLIER_FRACTION, 1, 0)
    clustered_range = _trim_tails(
        times, _MAX_CLUSTERED_OUTLIER_FRACTION, _CLUSTERED_OUTLIER_GAP, _SECONDS_PER_YEAR
    )
    return max(sparse_range[0], clustered_range[0]), min(sparse_range[1], clustered_range[1])


def _trim_tails(
    times: FloatArray, fraction: float, gap_factor: float, min_gap: float
) -> tuple[float, float]:
    tail_size = int(len(times) * fraction)
    partitioned = np.partition(times, [tail_size, -tail_size - 1])
    lower_tail, upper_tail = (
        np.sort(partitioned[: tail_size + 1]),
        np.sort(partitioned[-tail_size - 1 :]),
    )
    max_gap = max(gap_factor * (upper_tail[0] - lower_tail[-1]) or math.inf, min_gap)
    lower_gaps, upper_gaps = (
        np.flatnonzero(np.diff(lower_tail) > max_gap),
        np.flatnonzero(np.diff(upper_tail) > max_gap),
    )
    return (
        float(lower_tail[lower_gaps[-1] + 1 if len(lower_gaps) else 0]),
        float(upper_tail[upper_gaps[0] if len(upper_gaps) else -1]),
    )


def to_datetime64(seconds: FloatArray | float) -> np.ndarray:
    return np.floor(seconds).astype(np.int64).astype("datetime64[s]")


def is_time_of_day(temporal: TemporalNetwork) -> bool:
    """Return whether the timestamps are times without a date, which are read on 1970-01-01."""
    return (
        temporal.clock == "date"
        and 0 <= temporal.times.min() <= temporal.times.max() < SECONDS_PER_DAY
    )


def format_elapsed(seconds: float) -> str:
    """Format seconds from time 0, such as "day 1 08:30"."""
    day, remainder = divmod(round(seconds, 6), SECONDS_PER_DAY)
    minutes, second = divmod(remainder, 60)
    suffix = f":{second:09.6f}".rstrip("0").removesuffix(".") if second else ""
    return f"day {day + 1:.0f} {minutes // 60:02.0f}:{minutes % 60:02.0f}{suffix}"


def format_time(temporal: TemporalNetwork, time: float) -> str:
    if temporal.clock == "label":
        return temporal.labels[int(time)]
    if temporal.clock == "number":
        return f"{time:.12g}"
    if is_time_of_day(temporal):
        return format_elapsed(time).removeprefix("day 1 ")
    return str(to_datetime64(time)).replace("T", " ").removesuffix(":00").removesuffix(" 00:00")


def _parse_period(temporal: TemporalNetwork, value: str, name: str) -> tuple[float, float]:
    """Return the first and last time covered by `value` of parameter `name`, such as "2001"."""
    text = value.strip()
    if LABEL_RANGE_SEPARATOR in text and text not in temporal.labels:
        first, last = text.split(LABEL_RANGE_SEPARATOR, 1)
        return _parse_period(temporal, first, name)[0], _parse_period(temporal, last, name)[1]
    if temporal.clock == "label":
        labels = [label.casefold() for label in temporal.labels]
        if text.casefold() not in labels:
            raise InputError(
                f"Invalid {name}: there is no snapshot '{text}'. "
                f"The labels range from {temporal.labels[0]} to {temporal.labels[-1]}."
            )
        return (float(labels.index(text.casefold())),) * 2
    is_elapsed = temporal.clock == "number" or is_time_of_day(temporal)
    if is_elapsed and (period_range := _parse_elapsed(text)):
        return period_range[0], math.nextafter(period_range[1], -math.inf)
    if temporal.clock == "number" or re.fullmatch(r"\d{9,}", text):
        number = float(pd.to_numeric(text, errors="coerce"))
        if math.isnan(number):
            raise InputError(f"The timestamps are numeric, so {name} must be too, got '{text}'.")
        return number, number
    if re.match(r"\d\d?[./-]\d\d?[./-]", text):
        raise InputError(
            f"Ambiguous {name} '{text}': it may have the day or the month first. "
            "Use the format 2024-03-31."
        )
    try:
        period = pd.Period(re.sub(r"(?i)(?<=\d) (?=q\d$)", "", text))
        start, stop = (bound.asfreq("s", "start").ordinal for bound in (period, period + 1))
    except (ValueError, OverflowError, AttributeError) as error:
        raise InputError(
            f"Invalid {name}: '{text}' is not a date. Use the format 2024-03-31 or 2024-03."
        ) from error
    return float(start), math.nextafter(stop, -math.inf)


def _parse_elapsed(text: str) -> tuple[float, float] | None:
    """Return the half-open range in seconds of "week 2", "day 1 08:30" or "08:30"."""
    if match := _ORDINAL_PATTERN.fullmatch(text):
        length = SECONDS_PER_UNIT[match[1].lower()]
        return (float(match[2]) - 1) * length, float(match[2]) * length
    if match := _CLOCK_PATTERN.fullmatch(text):
        day, hour, minute, second = match.groups()
        start = (int(day or 1) - 1) * SECONDS_PER_DAY + 3600 * int(hour) + 60 * int(minute)
        return start + float(second or 0), start + float(second or 59) + 1
    return None
