"""Finding the table in a text. It is the long run of like rows, and its names stand above it."""

import csv
import re
from collections import Counter
from itertools import islice, pairwise
from typing import NamedTuple

from lagspace.files.cells import FAULT, GAPS, NUMBER, NUMBERISH, find_marks, has_data, is_datum

ALIGNED, WIDELY_ALIGNED = r"\s+", r"\s{2,}"
SEPARATORS = ("\t", ";", ",", "|", ALIGNED, WIDELY_ALIGNED)
COMMENT = ("#", "%", "//")
#: A cell that still holds two numbers.
UNCUT = re.compile(r"\d[;|\t ]+[-+]?\d|\d[;|\t]|[;|\t]\d")
SUMMARY = re.compile(r"(?i)\W*(grand )?(total|sum|mean|average|median|summe|mittelwert)\W+\d")
#: So many rows are enough to tell what a row is like.
SAMPLE = 60
#: The separator, decimal mark, header line and marks for gaps that the user gave.
Options = tuple[str | None, str | None, int | None, list[str]]


class Layout(NamedTuple):
    separator: str
    width: int
    #: The lines that name the columns, the likeliest first.
    headers: list[list[str]]
    #: How many lines come before the first row, and after the last.
    skip: int
    footer: int
    marks: tuple[str, str]


def find_layout(head: list[str], tail: list[str], options: Options) -> Layout:
    """The layout, from a text's first and last lines. Given options are taken as they are."""
    separator, decimal, header, missing = options
    gaps = {*GAPS, *missing}
    lines = head[(header or 1) - 1 :]
    last = _uncommented(lines[::-1], SAMPLE)[::-1]
    cut = separator or _separator(_uncommented(lines, 20), last, decimal)
    sample, width = _like_rows(last, cut)
    data = [k for k in range(width) if 2 * sum(is_datum(row[k]) for row in sample) > len(sample)]

    def fit(line: str) -> float:
        """1 for a row, even with a bad cell after its first datum; a half for a bad first one."""
        cells = [] if is_comment(line) else split(line, cut)
        sound = [is_datum(cells[k]) or cells[k] in gaps for k in data if k < len(cells)]
        if width == 1 or not any(cells) or not sound:
            return 1 if NUMBERISH.fullmatch(line.strip()) or (any(cells) and any(sound)) else 0
        if is_datum(cells[data[0]]) or (all(sound) and len(cells) == width):
            return len(cells) > (1 if len(cut) == 1 else min(2, width / 2))
        return (len(cells) == width and has_data(cells)) / 2

    rows = [*islice((k for k in range(header or 0, len(head)) if fit(head[k]) == 1), 12)]
    if not rows:
        raise ValueError("The file has no numbers in rows; try --separator or --header.")
    skip = rows[0] if header is not None else _first_row(head, rows, cut, sample)
    above = head[:skip] if header is None else head[:header][-1:]
    headers = _headers(above, head[skip], cut, width)
    width = max(width, len(_trimmed(headers[0])) if headers else 0)
    if (count := len(_trimmed(split(head[skip], cut)))) > width:
        raise ValueError(f"Line {skip + 1} has {count} cells, but most rows have {width}.")
    # A lone word under one column is a fault, and a row of totals is a footnote.
    lone = [width == 1 and len(line.split()) == 1 and not is_comment(line) for line in tail]
    sums = [] if any(map(SUMMARY.match, head[skip:-9][:500])) else [*filter(SUMMARY.match, tail)]
    ends = (k for k, line in enumerate(tail[::-1]) if (fit(line) or lone[~k]) and line not in sums)
    footer = next(ends, 0)
    sample += [split(line, cut) for line in head[skip:][:SAMPLE] + tail[-SAMPLE:] if fit(line) == 1]
    return Layout(cut, width, headers, skip, footer, find_marks(sample, cut, decimal))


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


def _uncommented(lines: list[str], count: int) -> list[str]:
    return [*islice((line for line in lines if line.strip() and not is_comment(line)), count)]


def _like_rows(lines: list[str], separator: str) -> tuple[list[list[str]], int]:
    """The rows of data that have the commonest width, and that width."""
    rows = [row for line in lines if has_data(row := split(line, separator))]
    [(width, _)] = Counter(map(len, rows[::-1] or [[""]])).most_common(1)
    return [row for row in rows if len(row) == width], width


def _first_row(head: list[str], rows: list[int], cut: str, sample: list[list[str]]) -> int:
    """Of the first lines that look like rows, the one that starts the table."""
    skip, width = rows[0], len(sample[0]) if sample else 1

    def is_words(line: str) -> bool:
        cells = split(line, cut)
        return len({*cells} - {*GAPS}) > width / 2 and not (has_data(cells) or is_comment(line))

    # New names after so few rows mean that those were a table about the table.
    for before, after in pairwise(rows if width > 1 else []):
        if any(map(is_words, {*head[before + 1 : after]} - {*head[:skip]})):
            skip = after
    # Straight under the names, lines that end in a decimal are rows with a bad first cell.
    for k in range(skip - 1, 0, -1):
        cells = split(head[k], cut)
        if len(cells) != width or not re.fullmatch(r"([^#%]* )?[-+]?\d+[.,]\d+", cells[-1]):
            break
        if is_words(head[k - 1]):
            return k
    if skip and is_words(head[skip - 1]):
        return skip
    # pandas names columns ",0" or "0,1,2", which shows when the rows are decimals far from 0.
    first, last = split(head[skip], cut), [row[0] for row in sample[-3:] if "." in row[0]]
    sizes = [abs(float(cell)) for cell in last if re.fullmatch(r"-?\d+\.\d+", cell)]
    unlike = len(sizes) == 3 and (width > 1 or min(sizes) > 3 * (max(sizes) - min(sizes)))
    counted = [*map(str, range(width))]
    return skip + (first == ["", *counted[:-1]] or (first == counted and unlike))


def _separator(top: list[str], sample: list[str], decimal: str | None) -> str:
    """The first separator that cuts most lines into clean cells; a tab if there is one column."""

    def merit(separator: str) -> tuple[float, bool]:
        rows = [row for line in sample if has_data(row := split(line, separator))]
        clean = [row for row in rows if all(is_datum(c) or not UNCUT.search(c) for c in row)]
        width = _like_rows(sample, separator)[1]
        share = sum(len(row) > 1 for row in clean) / max(len(rows), len(sample) / 2, 1)
        names = [row for line in top if any(row := split(line, separator)) and not has_data(row)]
        longer = len(separator) == 1 and width > 2  # rows may omit their last cells
        headed = any(len(row) >= width if longer else len(row) == width for row in names)
        return (round(share, 1), headed) if share >= 0.5 and width > 1 else (0, False)

    best = max(SEPARATORS, key=merit)
    numbers = [line.strip() for line in sample if NUMBER.fullmatch(line.strip())]
    if best != "," or len(numbers) < len(sample) / 2:
        return best
    # Each line is two whole numbers, or one with a comma in it.
    firsts = [int(line.split(",")[0]) for line in numbers if re.fullmatch(r"-?\d+,[\d.]+", line)]
    counting = len(firsts) == len(numbers) and len({b - a for a, b in pairwise(firsts)}) == 1
    if decimal != "," and (merit(",")[1] or (counting and firsts[0] != firsts[1])):
        return ","
    if decimal == "," or len(firsts) < len(numbers) or not has_data(top[0].split(",")):
        return "\t"
    raise ValueError(
        f"A line such as {top[0]!r} may be two columns, or one number with a decimal comma. "
        "Say which with --separator , or --decimal ,"
    )


def _headers(above: list[str], first_row: str, cut: str, width: int) -> list[list[str]]:
    """The lines above the rows that have a cell for each column, even if they are comments."""
    filled, ranked, breaks = min(width, len(_trimmed(split(first_row, cut)))), [], 0
    separators = [",", cut, WIDELY_ALIGNED] if cut == ALIGNED else [cut]
    for k, line in enumerate(above[:-21:-1]):
        bare = line.lstrip("#%/ ") if is_comment(line) else line
        cuts = [split(bare, each) for each in separators]
        if k == 0 and first_row.startswith('"'):
            cuts.append(["", *split(line, cut)])  # R leaves its row names unnamed
        room = width if len(cut) > 1 or width == 1 else 2**31  # rows may omit their last cells
        cells = next((c for c in cuts if len(c) >= filled and len(_trimmed(c)) <= room), [])
        # Titles, groups and units repeat a word or leave cells empty, and don't name the time.
        words = {c for c in cells[:width] if c.isdigit() or re.match(r"[^\W\d]", c)}
        timed = any(re.match("(?i)date|time|year", word) for word in words)
        rank = breaks, -len(words), len(_trimmed(cells)) > width, not timed, k if width == 1 else -k
        ranked += [(rank, cells)] * any(cells)
        breaks += not any(cells) or has_data(cells)
    if cut == ALIGNED and above and not ranked and not has_data(above[-1].split()):
        return [_names_by_position(above[-2:], first_row)]
    return [cells for _, cells in sorted(ranked)]


def _trimmed(cells: list[str]) -> list[str]:
    """Without the empty cells that a trailing separator makes."""
    return cells[: max((k + 1 for k, cell in enumerate(cells) if cell), default=0)]


def _names_by_position(lines: list[str], first_row: str) -> list[str]:
    """The words that stand over each aligned column."""
    words = [word for line in lines for word in re.finditer(r"[^\s#%]\S*( \S+)*", line)]
    columns = [cell.span() for cell in re.finditer(r"\S+", first_row)]
    over = [[word for word in words if a < word.end() and word.start() < b] for a, b in columns]
    alone = Counter(word for each in over for word in each)
    return [" ".join(word[0] for word in each if alone[word] == 1) for each in over]
