"""Dates as people spell them. Each likely format is tried, and the one that fits best is taken."""

import io
import re
from contextlib import suppress
from functools import partial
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
    rf"\s?(?:(?P<half>[AaPp])\.?[Mm]\.?)? ?\(?(?P<zone>{ZONE})?\)?(?:\[[\w/]+\])?"
)
SUMMER_TIME = r".+DT|[CEWM]ES[TZ]|BST"
_DAYS = (
    r"\d{1,4}[-/.年]\d\d?[-/.月]\d{1,4}日?|\d+ days",  # 2024-01-31, 31.1.24
    r"\d{4}([-/]|[- ]?[QMWqmw])\d\d?|(\d\d?[-/]|Q\d[- ])\d{4}",  # 2024-01, 2024Q1, 01/2024
    rf"([A-Za-z]{{3,9}},? )?(\d{{1,4}}[-./ a-z]{{0,3}})?{MONTH}[-./ ]*(\d\d?\w*,? )?\d{{2,4}}",
    rf"\d{{4}}[- ]{MONTH}",  # 2024 Jan
)
#: Rarer spellings, and the usual one of each.
RESPELLINGS = {
    r"(\d{8})[T :_](\d{4}(?:\d\d)?Z?)": "{0}T{1}",  # 20240131T0850
    r"(\w{3} \w{3} +\d\d?) (\d\d:[\d:]+(?: [A-Z]{3,4})?) (\d{4})": "{0} {2} {1}",  # ctime
    r"(.*?\d:\d\d) [-–] \d.*:\d\d": "{0}",  # a period, by its start
    r"(\d{1,4}[-/.]\d\d?[-/.]\d{2,4}|\d\d[A-Za-z]{3}\d{4})(?![ T]\d\d?:)[ T_:-]"
    r"(\d\d?)(?:[-._h:](\d\d))?(?:[-._:](\d\d))?( [AP]M|)": "{0} {1}:{2}:{3}{4}",  # 31.1.2024 08.50
    r"(\d\d?)\.(\d\d)\.00": "{0}:{1}",  # 08.50.00
    r"(.*日)(\d\d?:.*)": "{0} {1}",
    r"(\d{4}):([1-4])": "{0}Q{1}",
    r"(\d{4}):(\d\d?)": "{0}M{1}",
}
_STAMP = rf"({'|'.join(_DAYS)}|\d{{8}}(?=[T ])|(?=\d\d?:))([T ,_]*{CLOCK.pattern})?"
DATE = re.compile("|".join([_STAMP, *RESPELLINGS]))
ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ][\d:.]+)?|\d{8}T\d{4,6}Z?")
ISO_OFFSET = r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:[\d.]+[-+][\d:]+"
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
    for spelling, usual in RESPELLINGS.items():
        if text.iloc[:50].str.fullmatch(spelling).all():
            text = text.str.replace(spelling, partial(_respelled, usual), regex=True)
    first = str(text.iloc[0]).strip()
    if " days" in first:
        return pd.to_timedelta(text, errors="coerce").dt.total_seconds()
    zoned = re.fullmatch(ISO_OFFSET, first) and text.iloc[:50].str[11:16].nunique() > 1
    if zoned or ISO_DATE.fullmatch(first):
        with suppress(ValueError):
            return pd.to_datetime(text, format="ISO8601", utc=bool(zoned))
    # Days and times of day both recur, so each spelling is read once.
    (day, days), (clock, clocks) = _days_and_clocks(text)
    seconds, utc = _seconds(pd.Series(clocks, dtype=object).replace("", "0:00"), clock[-1])
    spellings = pd.Series(days, dtype=object).str.strip(" ,_")
    if not spellings.any():
        return pd.Series(seconds[clock], text.index).where(text.notna())
    midnights = _days(spellings[spellings != ""], order).reindex(spellings.index).to_numpy()
    dates = midnights[day] + (seconds * 1e6).round().astype("m8[us]")[clock]
    return pd.Series(dates, text.index).dt.tz_localize("UTC" if utc else None)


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
    if len(digits) in (6, 7, 8, 10, 12, 14) and "1500" < digits < "2400":
        days, clock = np.divmod(codes, 10 ** max(len(digits) - 8, 0))
        dates = _packed(days, {6: "%Y%m", 7: "%Y%j"}.get(len(digits), "%Y%m%d"))
        dates += unpack_clock(clock * 10 ** (14 - len(digits))).astype("m8[s]")
        if not dates.hasnans:
            return dates.rename(numbers.name)
    # Other numbers often fit these forms by chance, so they must also even out the steps.
    readings = [pd.Index(unpack_clock(codes * 100 ** (codes.max() <= 2400)).astype("m8[s]"))]
    if len(digits) in (5, 6):
        readings += [_packed(10 * codes + 1, "%G%V%u"), _packed(codes, "%y%m%d")]
    if len(digits) == 8:
        readings += [_packed(codes // 100, "%y%m%d") + (codes % 100).astype("m8[h]")]
    for times in readings:
        luck = times.dtype.kind == "m"  # 1959 may be followed by the year 2000
        if not times.hasnans and _evenness(times.to_numpy().view(int)) > _evenness(codes) + luck:
            return times.rename(numbers.name)
    return numbers


def unpack_clock(hhmmss: Any) -> Any:
    """The seconds since midnight; NaN where the digits are no time of day."""
    hours, minutes, seconds = hhmmss // 10000, hhmmss // 100 % 100, hhmmss % 100
    valid = (hours <= 24) & (minutes < 60) & (seconds < 60)
    return np.where(valid, 3600 * hours + 60 * minutes + seconds, np.nan)


def _packed(codes: Integers, form: str) -> Any:
    which, distinct = pd.factorize(codes)
    return pd.to_datetime(distinct.astype(str), format=form, errors="coerce")[which]


def _evenness(ticks: Integers) -> int:
    return int(np.count_nonzero(np.diff(ticks) == np.median(np.diff(ticks))))


def _respelled(usual: str, found: re.Match[str]) -> str:
    return usual.format(*found.groups("00"))


def _days_and_clocks(text: "pd.Series[Any]") -> list[tuple[Any, Any]]:
    """Each half of the stamps, as codes and spellings. pandas' parser cuts them fastest."""
    cells = "\1\2_".join(text.to_numpy(object, na_value="").tolist())
    letters = np.frombuffer(bytearray(f"___{cells}\1\2", "utf-8"), np.uint8)
    before = np.flatnonzero(letters == ord(":")) - 2
    before -= letters[before] - ord("0") < 10  # an hour of two digits
    letters[before[np.isin(letters[before], [*b"T ,_"])]] = 1
    marks: Any = {"sep": "\1", "lineterminator": "\2", "quoting": 3, "na_filter": False}
    stream = io.BytesIO(letters.data)
    halves = pd.read_csv(stream, header=None, usecols=[0, 1], dtype="category", **marks)
    return [pd.factorize(half) for _, half in halves.items()]


def _seconds(clocks: "pd.Series[Any]", last: int) -> tuple[Any, bool]:
    """Each time of day in seconds, and whether that is in UTC."""
    fields = clocks.str.extract(rf"^{CLOCK.pattern}\s*$")
    h, m, east, past = (fields[name].astype(float) for name in ("h", "m", "east", "past"))
    h = h.mask(fields["half"].notna(), h % 12 + 12 * fields["half"].isin(["P", "p"]))
    s = fields["s"].fillna("0").str.replace(",", ".").astype(float)
    seconds = (3600 * h + 60 * m + s).where((m < 60) & (s <= 60))
    # Midnight in any zone is still that day; and in 08:00-09:00, 09:00-10:00 there is no offset.
    if seconds.nunique() <= 1 or (east.nunique() > 3 and {*fields["sign"]} == {"-"}):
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
    spelling = re.sub(r"(?<=\d)[qmw](?=\d)", lambda letter: letter[0].upper(), spelling)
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
