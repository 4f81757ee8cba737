"""What a cell can look like, and which mark is the decimal one."""

import re
from itertools import zip_longest

from lagspace.series.dates import DATE

#: Cells that mean a gap in any file.
GAPS = ("", ".", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NAN", "null", "NULL", "None")
NUMBER = re.compile(r"[-+−]?(\d+([.,' \u00a0\u202f]\d{3})*([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?")
#: What programs write for a number that went wrong.
FAULT = re.compile(r"[-+]?(?i:inf|infinity)|#[A-Z/0]+[!?]|#N/A")
#: A number, if perhaps with a unit or a sign such as < or $.
NUMBERISH = re.compile(r"[^\w\s]{0,3} ?\d[\d.,eE+-]* ?\S{0,4}")
GROUPED = re.compile(r"[1-9]\d{0,2}([.,])\d{3}(\1\d{3})*")


def is_datum(cell: str) -> bool:
    """Whether a cell is a number or a date."""
    return bool(NUMBER.fullmatch(cell) or FAULT.fullmatch(cell) or DATE.fullmatch(cell))


def has_data(cells: list[str]) -> bool:
    """Whether any cell is a number or a date."""
    return any(map(is_datum, cells))


def find_marks(rows: list[list[str]], cut: str, decimal: str | None) -> tuple[str, str]:
    """The decimal mark, and the marks that may group thousands."""
    cells = zip_longest(*rows, fillvalue="")
    columns = [[cell.lstrip("+-−") for cell in each if NUMBER.fullmatch(cell)] for each in cells]
    marked = [number for column in columns for number in column if re.search("[.,]", number)]
    # A mark is surely the decimal one if it comes last in a number that it doesn't just group.
    sure = [re.findall("[.,]", number)[-1] for number in marked if not GROUPED.fullmatch(number)]
    for column in () if sure or decimal else columns:
        # 1,250 is always in doubt; 1.250 is among semicolons, or beside a plain 980.
        continental = cut == ";" or any(re.fullmatch(r"\d{3}", number) for number in column)
        doubtful = [number for number in column if "," in number or ("." in number and continental)]
        if doubtful and all(number.count(",") < 2 for number in doubtful):
            raise ValueError(
                f"In a number such as {doubtful[0]}, the mark may be for decimals or for "
                "thousands. Name the decimal mark with --decimal , or --decimal ."
            )
    decimal = decimal or ("," if sure.count(",") > sure.count(".") else ".")
    other = "." if decimal == "," else ","
    grouped = [GROUPED.fullmatch(number.split(decimal)[0]) for number in marked if other in number]
    return decimal, "' \u00a0\u202f" + other * (bool(grouped) and all(grouped))
