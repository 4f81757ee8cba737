"""Dates as people spell them. Each likely format is tried, and the one that fits best is taken."""

import re
from typing import Any

import pandas as pd

from lagspace.cli.cells import CLOCK, ZONE
from lagspace.series.calendar import places

#: For dates whose separators have become single spaces, by the order of their fields.
FORMATS = {
    "dmy": ["%d %m %Y", "%d %m %y"],
    "mdy": ["%m %d %Y", "%m %d %y"],
    "ymd": ["%y %m %d"],
    "plain": [
        "%Y %m %d",
        "%Y %m",
        "%m %Y",
        "%d %b %Y",
        "%d %b %y",
        "%b %d %Y",
        "%b %Y",
        "%b %y",
        "%Y %b",
        "%Y %b %d",
        "%Y M %m",
        "%G W %V %u",
    ],
}


def parse_dates(text: "pd.Series[str]", order: str | None) -> "pd.Series[Any]":
    """Dates, or seconds for bare clock times; NaT for a cell that fits no format."""
    head = text.dropna().iloc[:500].str.strip()
    zoned = re.search(rf"{CLOCK}{ZONE}$", head.iloc[0]) is not None
    # Midnight in any zone is still that day; within a day, the zone orders the clock change.
    daily = head.str.extract(f"({CLOCK})")[0].nunique() <= 1
    if re.match(r"\d{4}-\d\d(-\d\d|$)", head.iloc[0]) and not (zoned and daily):
        dates = pd.to_datetime(text, format="ISO8601", errors="coerce", utc=zoned)
        if dates.notna().any():
            return dates
    pieces = text.str.strip().str.extract(rf"^(.*?)[T ]*(?:({CLOCK})(?:{ZONE})?)?$")
    clocks = pd.to_datetime(
        "2000-01-01 " + pieces[1].fillna("0:00"), format="mixed", errors="coerce"
    )
    elapsed = clocks - pd.Timestamp("2000-01-01")
    if pieces[0].fillna("").eq("").all():
        seconds = elapsed.dt.total_seconds().where(text.notna())
        return seconds + 86400 * (seconds.diff() < -43200).cumsum()  # past midnight
    spellings = pieces[0].dropna().drop_duplicates()
    days = _days(spellings, order).set_axis(spellings)
    return days.reindex(pieces[0]).set_axis(text.index) + elapsed


def _days(spellings: "pd.Series[str]", order: str | None) -> "pd.Series[Any]":
    if order is None and re.match(r"\d\d?\.", spellings.iloc[0]):  # with dots, the day comes first
        order = "dmy"
    words = spellings.map(_words)
    forms = [
        form
        for name, group in FORMATS.items()
        if order in (None, name) or name == "plain"
        for form in group
    ]
    likely = [form for form in forms if _read(words.iloc[:5], form).notna().any()] or forms[:1]
    readings = sorted((_read(words, form) for form in likely), key=_faults)
    best = readings[0]
    if (
        any(_faults(each) == _faults(best) and not each.equals(best) for each in readings[1:])
        and best.notna().all()
    ):
        raise ValueError(
            f"A date such as {spellings.iloc[0]} can be read more than one way; say which with "
            "--dates dmy, --dates mdy or --dates ymd."
        )
    if _faults(best)[1] and not re.search(r"\d{4}", spellings.iloc[0]):
        raise ValueError(
            f"Dates such as {spellings.iloc[0]} are out of order, "
            "and their century is unknown; sort the rows."
        )
    return best


def _words(spelling: str) -> str:
    """A date as numbers and three-letter months, with a quarter as its first month."""
    if quarter := re.search(r"Q(\d)", spelling):
        return f"{spelling.replace(quarter[0], '').strip(' -')} {3 * int(quarter[1]) - 2}"
    words = re.findall(r"\d+|[A-Za-z]+", re.sub(r"^(Mon|Tue|Wed|Thu|Fri|Sat|Sun)\w*", "", spelling))
    return " ".join(word if word.isdigit() else word[:3] for word in words) + " 1" * ("W" in words)


def _read(words: "pd.Series[str]", form: str) -> "pd.Series[Any]":
    dates = pd.to_datetime(words, format=form, errors="coerce")
    if "%y" in form and dates.notna().all():
        # Two-digit years turn back a century at 69. The rows on the early side belong before it.
        leaps = (dates.diff().dt.days / 36525).round().fillna(0).cumsum()
        dates = dates.mask(leaps > leaps.min(), dates - pd.DateOffset(years=100))
    return dates


def _faults(dates: "pd.Series[Any]") -> tuple[int, bool, bool]:
    """How badly a reading fits: its unreadable cells, then disorder, then missing dates."""
    if dates.isna().any():
        return int(dates.isna().sum()), False, True
    if not (dates.is_monotonic_increasing or dates.is_monotonic_decreasing):
        return 0, True, True
    distinct = pd.DatetimeIndex(dates).unique().sort_values()
    return 0, False, bool(places(distinct, len(distinct))[-1] >= len(distinct))
