"""Finding the table in a text: its separator, header, extent and decimal mark."""

import csv
import re
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from lagspace.cli.cells import (
    FAULT,
    GAPS,
    NUMBER,
    NUMBERISH,
    UNCUT,
    YEARS,
    find_marks,
    has_data,
    is_datum,
)

ALIGNED, WIDELY_ALIGNED = r"\s+", r"\s{2,}"
SEPARATORS = ("\t", ";", ",", "|", ALIGNED, WIDELY_ALIGNED)
ENDS_IN_DECIMAL = re.compile(r"(^|\s)[-+]?\d+[.,]\d+$")
#: So many lines at each end are enough to tell the layout.
SAMPLE = 120
COMMENT = ("#", "%", "//")


class Layout(NamedTuple):
    separator: str
    names: list[str]
    #: The lines before the first row, and those after the last.
    skip: int
    footer: int
    decimal: str
    thousands: str | None


def find_layout(
    head: list[str], tail: list[str], separator: str | None, decimal: str | None
) -> Layout:
    """The layout, from a text's first and last lines. Given options are taken as they are."""
    lines = [line for line in head if line.strip() and not is_comment(line)][:SAMPLE]
    if not any(re.search(r"\d", line) for line in lines):
        raise ValueError("The file has no numbers in it.")
    if separator is None:
        separator = _separator(lines, decimal)
    rows = [split(line, separator) for line in lines]
    width = _usual_width(rows)

    def is_row(line: str) -> bool:
        cells = split(line, separator)
        if is_comment(line) or not cells:
            return False
        if width == 1 and NUMBERISH.fullmatch(line.strip()):
            return True
        # A ragged row is a fault to report, not a title; but a year-by-month table gives its span.
        ragged = len(cells) > 1 and all(map(is_datum, cells[:2])) and not YEARS.fullmatch(line)
        return ragged or (len(cells) == width and has_data(cells))

    def is_title(k: int) -> bool:
        """Whether a line with a number in it, such as "Rate, 100", stands above a header."""
        below = [split(line, separator) for line in head[k + 1 : k + 50] if not is_comment(line)]
        headed = [len(cells) == width > 1 and all(cells) and not has_data(cells) for cells in below]
        rows_follow = any(headed) and any(map(is_row, head[k + 1 + headed.index(True) :]))
        return rows_follow and not is_datum(split(head[k], separator)[0])

    skip = next((k for k, line in enumerate(head) if is_row(line) and not is_title(k)), None)
    if skip is None:
        raise ValueError(f"No row of numbers was found; the first line reads {lines[0][:60]!r}.")
    if width == 1 and skip > 1 and ENDS_IN_DECIMAL.search(head[skip - 1]):
        skip -= not any(map(is_comment, head[skip - 2 : skip]))  # a bad cell under the header
    if len(first := split(head[skip], separator)) > width:
        raise ValueError(f"Line {skip + 1} has {len(first)} cells, but most rows have {width}.")
    if len(rows) > 4 and len(first) == width and _is_header(first, rows[-3:]):
        names, skip = first, skip + 1
    else:
        names = _names(head[:skip], head[skip], width, separator)
    # In one column, a lone word after the last number is a bad cell rather than a footnote.
    ending = (is_row(line) or _is_stray(line, width) for line in reversed(tail))
    footer = next((k for k, found in enumerate(ending) if found), 0)
    sample = [
        split(line, separator)
        for line in head[skip : skip + SAMPLE] + tail[-SAMPLE:]
        if is_row(line)
    ]
    names += [""] * (width - len(names))
    return Layout(separator, names, skip, footer, *find_marks(sample, separator, decimal))


def is_comment(line: str) -> bool:
    """Whether a line is a comment. A spreadsheet's #N/A is not."""
    return line.lstrip(' \t"').startswith(COMMENT) and not FAULT.match(line.lstrip(' \t"'))


def split(line: str, separator: str) -> list[str]:
    """A line's cells."""
    if separator == ALIGNED:
        line, separator = line.strip().replace("\t", " "), " "
    if len(separator) > 1:
        return re.split(separator, line.strip())
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def _is_stray(line: str, width: int) -> bool:
    return width == 1 and len(line.split()) == 1 and not is_comment(line)


def _is_header(cells: list[str], rows: list[list[str]]) -> bool:
    """Whether a line with numbers in it still names the columns, as "year,1,2" and "0,1,2" do."""
    below = [row for row in rows if len(row) == len(cells) and is_datum(row[0])]
    if len(below) < len(rows) or any(ENDS_IN_DECIMAL.search(cell) for cell in cells):
        return False
    if cells == [str(k) for k in range(len(cells))]:  # pandas' own names
        if not all(re.fullmatch(r"-?\d+\.\d+", cell) for row in below for cell in row):
            return False
        firsts = [abs(float(row[0])) for row in below]
        return len(cells) > 1 or min(firsts) > 3 * (max(firsts) - min(firsts))
    named = re.match(r"[^\W\d]|$", cells[0]) and not is_datum(cells[0]) and cells[0] not in GAPS[1:]
    return bool(named) and (cells[0] != "" or cells[1] == "0")


def _separator(lines: list[str], decimal: str | None) -> str:
    """The first separator that cuts most lines into clean cells; a tab if there is one column."""
    merits = {each: _merit(lines[:20], lines[-60:], each) for each in SEPARATORS}
    best = max(merits, key=merits.__getitem__)
    share, headed = merits[best]
    if share < 0.5:
        return "\t"
    data = [line.strip() for line in lines if NUMBER.fullmatch(line.strip())]
    if best != "," or len(data) < len(lines) / 2:
        return best
    # Each line is two whole numbers, or one with a comma in it.
    firsts = [int(line.split(",")[0]) for line in data if re.fullmatch(r"-?\d+,[\d.]+", line)]
    counting = len(firsts) == len(data) and len({b - a for a, b in pairwise(firsts)} - {0}) == 1
    if decimal != "," and (headed or (counting and len(set(firsts)) == len(firsts))):
        return ","
    if decimal == "," or len(firsts) < len(data) or not has_data(split(lines[0], ",")):
        return "\t"
    raise ValueError(
        f"A line such as {data[0]!r} may be two columns, or one number with a decimal comma. "
        "Say which with --separator , or --decimal ,"
    )


def _merit(top: list[str], sample: list[str], separator: str) -> tuple[float, bool]:
    """The share of lines cut into equally many clean cells, and whether a header fits them."""
    rows = [row for line in sample if has_data(row := split(line, separator))]
    width = _usual_width(rows)
    clean = [
        row
        for row in rows
        if len(row) == width > 1
        and not any(UNCUT.search(cell) and not is_datum(cell) for cell in row)
    ]
    headers = [split(line, separator) for line in top]
    headed = any(len(row) == width and any(row) and not has_data(row) for row in headers)
    return round(len(clean) / max(len(rows), len(sample) / 2), 1), headed


def _usual_width(rows: list[list[str]]) -> int:
    widths = Counter(len(row) for row in rows if has_data(row))
    return max(widths, key=widths.__getitem__, default=1)


def _names(above: list[str], first_row: str, width: int, separator: str) -> list[str]:
    """The header: the line above the rows that has as many cells, even if it is a comment."""
    filled = len(_trimmed(split(first_row, separator)))
    block = [line for line in above if line.strip(' \t,;"#')]
    plain = [split(line, separator) for line in block if not is_comment(line)]
    headers: list[list[str]] = []
    for cells in reversed(plain):
        fits = len(_trimmed(cells)) <= width and len(cells) >= min(width, filled)
        if not fits or has_data(cells) or (headers and width == 1):
            break
        headers.append(cells[:width])
    # Of several such lines, the others give a title, groups or units.
    fullest = max(reversed(headers), key=lambda header: sum(map(bool, header)), default=[])
    if any(fullest[1:] or fullest):
        return fullest
    if plain and len(plain[-1]) == width - 1 > 0 and not has_data(plain[-1]):
        return ["", *plain[-1]]  # R leaves its row names unnamed
    if not block or not is_comment(block[-1]):
        return []
    if len(cells := split(block[-1].lstrip("#%/ "), separator)) == width:
        return cells
    return _names_by_position(above[-2:], first_row) if separator == ALIGNED else []


def _trimmed(cells: list[str]) -> list[str]:
    """Without the empty cells that a trailing separator makes."""
    return cells[: max((k + 1 for k, cell in enumerate(cells) if cell), default=0)]


def _names_by_position(comments: list[str], first_row: str) -> list[str]:
    """Words in the last comment lines, given to the aligned column that each stands over."""
    columns = [match.span() for match in re.finditer(r"\S+", first_row)]
    names: list[list[str]] = [[] for _ in columns]
    for line in comments:
        for word in re.finditer(r"\S+( \S+)*", " " + line[1:]):
            under = [k for k, (a, b) in enumerate(columns) if a < word.end() and word.start() < b]
            if len(under) > 1:
                return []
            for k in under:
                names[k].append(word[0])
    return [" ".join(words) for words in names]
