"""What a cell can look like, and which mark is the decimal one."""

import re
from itertools import zip_longest

#: Cells that mean a gap in any file.
GAPS = ("", ".", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NAN", "null", "NULL", "None")
SPACES = "[' \u00a0\u202f]"
NUMBER = re.compile(r"[-+−]?(\d+([.,' \u00a0\u202f]\d{3})*([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?")
#: What programs write for a number that went wrong.
FAULT = re.compile(r"[-+]?(?i:inf|infinity)|#[A-Z/0]+[!?]|#N/A")
#: A number, if perhaps with a unit or a sign such as < or $.
NUMBERISH = re.compile(r"[^\w\s]{0,3} ?\d[\d.,eE+-]* ?\S{0,4}")
YEARS = re.compile(r"\s*[12]\d{3}\s+[12]\d{3}\s*")
#: A cell that still holds two numbers.
UNCUT = re.compile(r"\d[;|\t ]+[-+]?\d|\d[;|\t]|[;|\t]\d")
CLOCK = r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AaPp][Mm])?"
ZONE = r" ?(?:Z|[A-Z]{3,4}|[-+]\d\d:?\d\d)"
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
_DAYS = (
    r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}",  # 2024-01-31, 31.1.24
    r"\d{4}([-/]|[- ]?[QMW])\d\d?|(\d\d?[-/]|Q\d[- ])\d{4}",  # 2024-01, 2024Q1, 01/2024
    rf"([A-Za-z]{{3}},? )?(\d{{1,4}}[-./ ]*)?{_MONTH}[-./ ]*(\d\d?,? )?\d{{2,4}}",  # Jan 31, 2024
    rf"\d{{4}}[- ]{_MONTH}",  # 2024 Jan
)
DATE = re.compile(rf"({'|'.join(_DAYS)})([T ]+{CLOCK}({ZONE})?)?|{CLOCK}")


def is_datum(cell: str) -> bool:
    """Whether a cell is a number or a date."""
    return bool(NUMBER.fullmatch(cell) or DATE.fullmatch(cell) or FAULT.fullmatch(cell))


def has_data(cells: list[str]) -> bool:
    """Whether a line's cells hold a datum, or only gaps."""
    return any(map(is_datum, cells)) or (bool(cells) and set(cells) <= set(GAPS[1:]))


def find_marks(
    rows: list[list[str]], separator: str, decimal: str | None
) -> tuple[str, str | None]:
    """The decimal mark, and the thousands mark if there is one."""
    columns = [
        [cell.lstrip("+-−") for cell in column if NUMBER.fullmatch(cell)]
        for column in zip_longest(*rows, fillvalue="")
    ]
    numbers = [number for column in columns for number in column]
    if decimal is None:
        # A mark is surely the decimal one if it comes last in a number that it doesn't just group.
        sure = [
            marks[-1]
            for n in numbers
            if (marks := re.findall("[,.]", n)) and not _groups(marks[-1], n)
        ]
        decimal = "," if sure.count(",") > sure.count(".") else "."
        for column in () if sure else columns:
            _refuse_doubt(column, separator)
    other = "." if decimal == "," else ","
    grouped = [_groups(other, number.split(decimal)[0]) for number in numbers if other in number]
    spaces = re.findall(SPACES, "".join(numbers))
    return decimal, other if grouped and all(grouped) else next(iter(spaces), None)


def _groups(mark: str, number: str) -> bool:
    return bool(re.fullmatch(rf"[1-9]\d{{0,2}}([{mark}]\d{{3}})+", number))


def _refuse_doubt(column: list[str], separator: str) -> None:
    """1,250 is always in doubt; 1.250 is among semicolons, or beside a plain 980."""
    continental = separator == ";" or any(re.fullmatch(r"\d{3}", number) for number in column)
    doubtful = [number for number in column if "," in number or ("." in number and continental)]
    if doubtful and all(number.count(",") < 2 for number in doubtful):
        raise ValueError(
            f"In a number such as {doubtful[0]}, the mark may be for decimals or for thousands. "
            "Name the decimal mark with --decimal , or --decimal ."
        )
