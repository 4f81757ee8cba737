"""Finding the table in a text: its separator, header, extent and decimal mark."""

import csv
import re
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

ALIGNED, WIDELY_ALIGNED = r"\s+", r"\s{2,}"
SEPARATORS = ("\t", ";", ",", "|", ALIGNED, WIDELY_ALIGNED)
COMMENT = ("#", "%", "//")
#: Cells that mean a gap in any file.
GAPS = ("", ".", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NAN", "null", "NULL", "None")
NUMBER = re.compile(r"[-+−]?(\d+([.,' \u00a0\u202f]\d{3})*([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?")
#: What programs write for a number that went wrong.
FAULT = re.compile(r"[-+]?(?i:inf|infinity)|#[A-Z/0]+[!?]|#N/A")
#: A cell that still holds two numbers.
UNCUT = re.compile(r"\d[;|\t ]+[-+]?\d|\d[;|\t]|[;|\t]\d")
_CLOCK = r"\d\d?:\d\d(:\d\d(\.\d+)?)?( ?[AaPp][Mm])?( ?(Z|UTC|[-+]\d\d:?\d\d))?"
_DAYS = (
    r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}",  # 2024-01-31, 31.1.24
    r"\d{4}([-/]\d\d?|[- ]?Q\d)|\d\d?[-/]\d{4}",  # 2024-01, 2024Q1, 01/2024
    r"(\d{1,4}[-./ ]*)?[A-Za-z]{3,9}[-./ ]+(\d\d?,? )?\d{2,4}",  # 31 Jan 2024, Jan 31, 2024
    r"\d{4}[- ][A-Za-z]{3,9}",  # 2024 Jan
)
DATE = re.compile(rf"({'|'.join(_DAYS)})([T ]+{_CLOCK})?|{_CLOCK}")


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
    lines = [line for line in head if line.strip() and not is_comment(line)]
    if not any(re.search(r"\d", line) for line in lines):
        raise ValueError("The file has no numbers in it.")
    if separator is None:
        separator = _separator(lines, decimal)
    rows = [split(line, separator) for line in lines]
    width = _usual_width(rows)

    def is_row(line: str) -> bool:
        cells = split(line, separator)
        overfull = len(cells) > width and all(map(_is_datum, cells))  # a fault, not a title
        return ((len(cells) == width and _has_data(cells)) or overfull) and not is_comment(line)

    def is_title(k: int) -> bool:
        """Whether a line with a number in it, such as "Flow, 2020", stands above a header."""
        below = [split(line, separator) for line in head[k + 1 : k + 4] if not is_comment(line)]
        headed = any(
            len(cells) == width > 1 and all(cells) and not _has_data(cells) for cells in below
        )
        return headed and not all(map(_is_datum, split(head[k], separator)))

    skip = next((k for k, line in enumerate(head) if is_row(line) and not is_title(k)), None)
    if skip is None:
        raise ValueError(f"No row of numbers was found; the first line reads {lines[0][:60]!r}.")
    if width == 1 and skip > 1 and re.search(r"(^|\s)[-+]?\d[\d.,．]*$", head[skip - 1]):
        skip -= not any(map(is_comment, head[skip - 2 : skip]))  # a bad cell under the header
    names = _names(head[:skip], head[skip], separator)
    if len(rows) > 3 and not names and _is_header(split(head[skip], separator), rows[-3:]):
        names, skip = split(head[skip], separator), skip + 1
    # In one column, a lone word after the last number is a bad cell rather than a footnote.
    footer = next(
        (k for k, line in enumerate(reversed(tail)) if is_row(line) or _is_stray(line, width)), 0
    )
    cells = [cell for line in head[skip:] + tail if is_row(line) for cell in split(line, separator)]
    names += [""] * (width - len(names))
    return Layout(separator, names, skip, footer, *_marks(cells, separator, decimal))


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


def _is_datum(cell: str) -> bool:
    return bool(NUMBER.fullmatch(cell) or DATE.fullmatch(cell) or FAULT.fullmatch(cell))


def _has_data(cells: list[str]) -> bool:
    return any(map(_is_datum, cells)) or (bool(cells) and set(cells) <= set(GAPS[1:]))


def _is_stray(line: str, width: int) -> bool:
    return width == 1 and len(line.split()) == 1 and not is_comment(line)


def _is_header(cells: list[str], rows: list[list[str]]) -> bool:
    """Whether a line with a number in it still names the columns, as in "year,1,2,3" or ",0"."""
    numeric = [all(_is_datum(row[k]) for row in rows if k < len(row)) for k in range(len(cells))]
    return (
        numeric[0] and bool(re.fullmatch(r"|[^\W\d][\w ]*", cells[0])) and cells[0] not in GAPS[1:]
    )


def _separator(lines: list[str], decimal: str | None) -> str:
    """The first separator that cuts most lines into clean cells; a tab if there is one column."""
    merits = {each: _merit(lines[:50], lines[-200:], each) for each in SEPARATORS}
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
    if decimal == "," or len(firsts) < len(data) or not _has_data(split(lines[0], ",")):
        return "\t"
    raise ValueError(
        f"A line such as {data[0]!r} may be two columns, or one number with a decimal comma. "
        "Say which with --separator , or --decimal ,"
    )


def _merit(top: list[str], sample: list[str], separator: str) -> tuple[float, bool]:
    """The share of lines cut into equally many clean cells, and whether a header fits them."""
    rows = [row for line in sample if _has_data(row := split(line, separator))]
    width = _usual_width(rows)
    clean = [
        row
        for row in rows
        if len(row) == width > 1
        and not any(UNCUT.search(cell) and not _is_datum(cell) for cell in row)
    ]
    headers = [split(line, separator) for line in top]
    headed = any(len(row) == width and any(row) and not _has_data(row) for row in headers)
    return round(len(clean) / max(len(rows), len(sample) / 2), 1), headed


def _usual_width(rows: list[list[str]]) -> int:
    widths = Counter(len(row) for row in rows if _has_data(row))
    return max(widths, key=widths.__getitem__, default=1)


def _names(above: list[str], first_row: str, separator: str) -> list[str]:
    """The header: the line above the rows that has as many cells, even if it is a comment."""
    width = len(split(first_row, separator))
    block = [line for line in above if line.strip(' \t,;"#')]
    plain = [split(line, separator) for line in block if not is_comment(line)]
    headers: list[list[str]] = []
    while plain and len(plain[-1]) == width and (width > 1 or not headers):
        headers.append(plain.pop())
    # Of several such lines, the others give a title, groups or units.
    fullest = max(reversed(headers), key=lambda header: sum(map(bool, header)), default=[])
    if any(fullest[1:] or fullest):
        return fullest
    if plain and len(plain[-1]) == width - 1 and not _has_data(plain[-1]) and width > 1:
        return ["", *plain[-1]]  # R leaves its row names unnamed
    if not block or not is_comment(block[-1]):
        return []
    if len(cells := split(block[-1].lstrip("#%/ "), separator)) == width:
        return cells
    return _names_by_position(above[-2:], first_row) if separator == ALIGNED else []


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


def _marks(cells: list[str], separator: str, decimal: str | None) -> tuple[str, str | None]:
    """The decimal mark, and the thousands mark if there is one."""
    numbers = [cell.lstrip("+-−") for cell in cells if NUMBER.fullmatch(cell)]
    grouped = {mark: re.compile(rf"[1-9]\d{{0,2}}([{mark}]\d{{3}})+") for mark in ",."}
    marked = {mark: [each for each in numbers if mark in each] for mark in ",."}
    if decimal is None:
        # A mark is surely the decimal one if some number ends with it in any other pattern.
        sure = {
            mark: sum(
                not grouped[mark].fullmatch(each) and re.findall("[,.]", each)[-1] == mark
                for each in marked[mark]
            )
            for mark in ",."
        }
        decimal = "," if sure[","] > sure["."] else "."
        doubtful = marked[","] or (marked["."] if separator == ";" else [])
        if (
            not any(sure.values())
            and doubtful
            and all(each.count(",") + each.count(".") == 1 for each in doubtful)
        ):
            raise ValueError(
                f"In a number such as {doubtful[0]}, the mark may be for decimals or for "
                "thousands. Name the decimal mark with --decimal , or --decimal ."
            )
    other = "." if decimal == "," else ","
    spaced = {mark for each in numbers for mark in re.findall("[' \u00a0\u202f]", each)}
    fits = marked[other] and all(
        grouped[other].fullmatch(each.split(decimal)[0]) for each in marked[other]
    )
    return decimal, other if fits else next(iter(spaced), None)
