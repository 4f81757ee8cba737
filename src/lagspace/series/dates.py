"""Dates as people spell them. Each likely format is tried, and the one that fits best is taken."""

import re
from contextlib import suppress
from itertools import repeat
from typing import Any

import numpy as np
import pandas as pd

from lagspace.runtime.types import Integers
from lagspace.series.calendar import places

_NAMES = "jan,feb,mar mär mrz,apr,may mai,jun,jul,aug,sep,oct okt,nov,dec dez"
#: By how their names begin, in English or German.
MONTHS = {name: k for k, names in enumerate(_NAMES.split(","), 1) for name in names.split()}
MONTH = rf"(?i:({'|'.join(MONTHS)})[^\W\d]{{0,7}})"
ZONE = r"Z|[A-Z]{3,4}|(?:UTC|GMT)?(?P<sign>[-+])(?P<east>\d\d?):?(?P<past>\d\d)?"
CLOCK = re.compile(
    r"(?P<h>\d\d?):(?P<m>\d\d(?:\.\d+)?)(?::(?P<s>\d\d(?:[.,]\d+)?))?"
    rf"\s?(?:(?P<half>[AaPp])\.?[Mm]\.?)? ?(?P<zone>{ZONE})?"
)
SUMMER_TIME = r".+DT|[CEWM]ES[TZ]|BST"
_DAYS = (
    r"\d{1,4}[-/.年]\d\d?[-/.月]\d{1,4}日?|\d+ days",  # 2024-01-31, 31.1.24
    r"\d{4}([-/]|[- ]?[QMW])\d\d?|(\d\d?[-/]|Q\d[- ])\d{4}",  # 2024-01, 2024Q1, 01/2024
    rf"([A-Za-z]{{3,9}},? )?(\d{{1,4}}[-./ a-z]{{0,3}})?{MONTH}[-./ ]*(\d\d?\w*,? )?\d{{2,4}}",
    rf"\d{{4}}[- ]{MONTH}",  # 2024 Jan
)
COMPACT = r"\d{8}[T :_]\d{4}(?:\d\d)?Z?"  # 20240131T0850
_STAMP = rf"({'|'.join(_DAYS)}|\d{{8}}(?=[T ])|(?=\d\d?:))([T ,_]*{CLOCK.pattern})?"
DATE = re.compile(f"{_STAMP}|{COMPACT}")
ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ][\d:.]+)?")
#: For dates whose separators have become single spaces, by the order of their fields.
FORMATS = {
    "dmy": "%d %m %Y|%d %m %y",
    "mdy": "%m %d %Y|%m %d %y",
    "ymd": "%y %m %d",
    "any": "%Y %m %d|%Y%m%d|%Y %m|%m %Y|%G W%V %u|%Y M%m|%Y M%m %d|M%m %Y|M%m %y|M%m %d %Y"
    "|%d M%m %Y|%d M%m %y",
}


def part_number(name: str) -> int | None:
    """1 for January, Jan., M01 or Q1."""
    found = re.fullmatch(rf"{MONTH}|[MQW](\d\d?)", name.strip(" ."))
    return found and (MONTHS[found[1].casefold()] if found[1] else int(found[2]))


def parse_dates(text: "pd.Series[Any]", order: str | None) -> "pd.Series[Any]":
    """Dates, or seconds for times with no date; NaT for a cell that fits no format."""
    first = str(text.iloc[0]).strip()
    if " days" in first:
        return pd.to_timedelta(text, errors="coerce").dt.total_seconds()
    if (
        re.fullmatch(rf"{ISO_DATE.pattern}[-+][\d:]+", first)
        and text.iloc[:50].str[11:16].nunique() > 1
    ):
        with suppress(ValueError):
            return pd.to_datetime(text, format="ISO8601", utc=True)
    if ISO_DATE.fullmatch(first) or re.fullmatch(COMPACT, first):
        with suppress(ValueError):
            iso = text if "-" in first else text.str.replace("[ :_]", "T", regex=True)
            return pd.to_datetime(iso, format="ISO8601")
    # Days and times of day both recur, so each spelling is read once.
    cells = text.to_numpy(object, na_value="")
    colons = np.fromiter(map(str.find, cells, repeat(":")), int)
    cuts = np.where(colons < 0, 2**30, colons.clip(min=2) - 2).tolist()
    day, days = pd.factorize(np.fromiter(map(lambda c, k: c[:k], cells, cuts), object))
    clock, clocks = pd.factorize(np.fromiter(map(lambda c, k: c[k:], cells, cuts), object))
    seconds, zoned = _seconds(pd.Series(clocks, dtype=object).replace("", "0:00"), clock[-1])
    elapsed = pd.Series(seconds[clock], text.index).where(text.notna())
    spellings = pd.Series(days, dtype=object).str.strip("T ,_")
    if not spellings.any():
        return elapsed
    midnights = _days(spellings[spellings != ""], order).reindex(spellings.index).to_numpy()[day]
    dates = midnights + (elapsed * 1e6).round().to_numpy().astype("timedelta64[us]")
    return pd.Series(dates, text.index).dt.tz_localize("UTC" if zoned else None)


def unpack(numbers: pd.Index) -> Any:
    """Numbers such as 20240131, 202452 or 2024.01 as dates, and 0850, 0900 as times of day."""
    values = np.asarray(numbers, float)
    if len(values) < 3 or not 0 <= values.min() <= values.max() < 1e14:
        return numbers
    scaled = 100 * values if 1500 < values[0] < 2400 and (values % 1).all() else values
    codes, digits = np.rint(scaled).astype(np.int64), f"{scaled[0]:.0f}"
    if np.abs(scaled - codes).max() > 1e-6 or (len(digits) != 7 and (codes % 100).max() >= 60):
        return numbers
    if scaled is not values and {*codes % 100} <= {10, 20, 30, 40}:  # 2024.1 to 2024.4
        codes = codes - codes % 100 * 7 // 10 - 2
    dated = len(digits) in (6, 7, 8, 10, 12, 14) and "1500" < digits < "2400"
    days, clock = np.divmod(codes, 10 ** max(len(digits) - 8, 0))
    form = {6: "%Y%m", 7: "%Y%j"}.get(len(digits), "%Y%m%d")
    if dated and not (dates := _packed(days, form) + _hms(clock, 14 - len(digits))).hasnans:
        return dates.rename(numbers.name)
    # Other numbers often fit these forms by chance, so they must also even out the steps.
    readings = [_hms(codes, 2 * (codes.max() <= 2400))]
    if len(digits) in (5, 6):
        readings += [_packed(10 * codes + 1, "%G%V%u"), _packed(codes, "%y%m%d")]
    for times in readings:
        luck = times.dtype.kind == "m"  # 1959 may be followed by the year 2000
        if not times.hasnans and _evenness(times.asi8) > _evenness(codes) + luck:
            return times.rename(numbers.name)
    return numbers


def _packed(codes: Integers, form: str) -> Any:
    which, distinct = pd.factorize(codes)
    return pd.to_datetime(distinct.astype(str), format=form, errors="coerce")[which]


def _hms(codes: Integers, omitted: int) -> Any:
    """Times of day from HHMMSS less so many of its last digits; NaT where there is none."""
    hours, rest = np.divmod(codes * 10**omitted, 10000)
    seconds = (3600 * hours + 60 * (rest // 100) + rest % 100).astype("timedelta64[s]")
    return pd.TimedeltaIndex(seconds).where((hours <= 24) & (rest < 6000))


def _evenness(ticks: Integers) -> int:
    return int(np.count_nonzero(np.diff(ticks) == np.median(np.diff(ticks))))


def _seconds(clocks: "pd.Series[Any]", last: int) -> tuple[Any, bool]:
    """Each time of day in seconds, and whether that is in UTC."""
    fields = clocks.str.extract(rf"^[T ,_]*{CLOCK.pattern}\s*$")
    h, m, east, past = (fields[name].astype(float) for name in ("h", "m", "east", "past"))
    h = h.mask(fields["half"].notna(), h % 12 + 12 * fields["half"].isin(["P", "p"]))
    s = fields["s"].fillna("0").str.replace(",", ".").astype(float)
    seconds = (3600 * h + 60 * m + s).where((m < 60) & (s <= 60))
    if seconds.nunique() <= 1:  # midnight in any zone is still that day
        return seconds.to_numpy(), False
    # Of a zone's name only the change of the clocks matters. They stay as in the last row.
    summer = fields["zone"].fillna("").str.fullmatch(SUMMER_TIME).astype(int)
    offset: Any = (3600 * east + 60 * past.fillna(0)) * np.where(fields["sign"] == "-", -1, 1)
    zoned = east.notna().any() or fields["zone"].isin(["Z", "UTC"]).all()
    return (seconds - offset.fillna(3600 * (summer - summer[last]))).to_numpy(), bool(zoned)


def _days(spellings: "pd.Series[str]", order: str | None) -> "pd.Series[Any]":
    first = spellings.iloc[0]
    if order is None and re.match(r"\d\d?\.", first):  # with dots, the day comes first
        order = "dmy"
    words = spellings.map(_words)
    groups = [group for name, group in FORMATS.items() if order in (None, name) or name == "any"]
    forms = "|".join(groups).split("|")
    likely = [form for form in forms if _read(words.iloc[:5], form).notna().any()] or forms[:1]
    readings = [_read(words, form) for form in likely]
    faults = [_faults(reading) for reading in readings]
    best, *equals = (r for r, fault in zip(readings, faults, strict=True) if fault == min(faults))
    if best.notna().all() and not all(map(best.equals, equals)):
        raise ValueError(
            f"A date such as {first} can be read more than one way; say which with "
            "--dates dmy, --dates mdy or --dates ymd, or give its --date-format."
        )
    if min(faults)[1] and not re.search(r"\d{4}", first):
        raise ValueError(
            f"Dates such as {first} are out of order, and their century is unknown; "
            "sort the rows, or give their --date-format."
        )
    return best


def _words(spelling: str) -> str:
    """A date as numbers, with M before one that is surely a month, and W before a week."""
    spelling = re.sub(MONTH, lambda name: f" M{part_number(name[0])} ", spelling)
    spelling = re.sub(r"Q(\d)", lambda quarter: f" M{3 * int(quarter[1]) - 2} ", spelling)
    return " ".join(re.findall(r"[MW]?\d+", spelling)) + " 1" * bool(re.search(r"W\d", spelling))


def _read(words: "pd.Series[str]", form: str) -> "pd.Series[Any]":
    dates = pd.to_datetime(words, format=form, errors="coerce")
    if "%y" in form and dates.notna().all():
        # Two-digit years turn back a century at 69. The rows on the early side belong before it.
        leaps = (dates.diff().dt.days / 36525).round().fillna(0).cumsum()
        dates = dates.mask(leaps > leaps.min(), dates - pd.DateOffset(years=100))
    return dates


def _faults(dates: "pd.Series[Any]") -> tuple[int, bool, bool, bool]:
    """How badly a reading fits: its unreadable cells, then disorder, then missing dates."""
    if dates.isna().any():
        return int(dates.isna().sum()), False, True, True
    if not (dates.is_monotonic_increasing or dates.is_monotonic_decreasing):
        return 0, True, True, True
    distinct = pd.DatetimeIndex(dates).unique().sort_values()
    span = places(distinct, len(distinct))[-1] + 1
    return 0, False, span > 2 * len(distinct), span > len(distinct)
