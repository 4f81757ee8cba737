"""A file's bytes as a table whose rows know their line numbers."""

import io
import re
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from charset_normalizer import from_bytes

from lagspace.cli.cells import GAPS
from lagspace.cli.layout import COMMENT, WIDELY_ALIGNED, Layout, find_layout, is_comment, split

MAX_BYTES, MAX_COLUMNS = 2**30, 10_000
#: The characters at each end of a text from which its layout is found.
HEAD, TAIL = 2**15, 2**12
COMMENT_LINE = re.compile(rf'(?m)^[ \t"]*({"|".join(COMMENT)})')
PLAIN_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ][\d:.]+)?")
ENCODINGS = ["utf_8", "utf_16", "cp1252"]


@dataclass(frozen=True)
class Table:
    #: Columns by position, indexed by line number.
    cells: pd.DataFrame
    #: Empty where a column has no name.
    names: list[str]
    decimal: str = "."
    thousands: str | None = None

    def label(self, column: int) -> str:
        """A column's name, or else its number."""
        return self.names[column] or f"column {column + 1}"

    def find(self, wanted: str) -> int:
        """A column by its name in any letter case, by its first word, or by its number from 1."""
        folded, key = [name.casefold() for name in self.names], wanted.strip().casefold()
        numbers = [str(k + 1) for k in range(len(folded))]
        for keys, text in (
            (self.names, wanted),
            (folded, key),
            ([n.split(" ")[0] for n in folded], key),
            (numbers, key),
        ):
            found = [k for k, each in enumerate(keys) if each == text]
            if len(found) > 1:
                raise ValueError(
                    f"Columns {found[0] + 1} and {found[1] + 1} are both {wanted!r}; "
                    "give the number."
                )
            if found:
                return found[0]
        raise ValueError(
            f"There is no column {wanted!r}. The columns are {self.listing(range(len(folded)))}."
        )

    def listing(self, columns: range | list[int]) -> str:
        """Columns as a user may name them."""
        names = [f"{k + 1}" + f" ({self.names[k][:40]!r})" * bool(self.names[k]) for k in columns]
        return ", ".join(names[:20]) + ", ..." * (len(names) > 20)

    def numbers(self, column: int, rows: int | None = None) -> "pd.Series[float]":
        """A column as floats, with NaN for a gap or for a cell that is no number."""
        cells = self.cells[column].iloc[:rows]
        if cells.dtype.kind in "iuf":
            return cells.astype(float)
        text = cells.astype("string").str.strip().str.replace("−", "-")
        if self.thousands:
            text = text.str.replace(
                rf"(?<=\d){re.escape(self.thousands)}(?=\d{{3}}(\D|$))", "", regex=True
            )
        if self.decimal == ",":
            text = text.str.translate(str.maketrans(",.", ".,"))
        return pd.to_numeric(text, errors="coerce").astype(float)


def first_line(rows: "pd.Series[bool]") -> int:
    """The line number of the first row that is true."""
    return int(rows.index[rows.to_numpy()][0])


def read_table(
    path: str, separator: str | None = None, decimal: str | None = None, sheet: str | None = None
) -> Table:
    """Read text, xlsx or npy, from a file or, for "-", from standard input."""
    data = _read_bytes(path)
    if data.startswith(b"\x93NUMPY"):
        return _from_array(np.load(io.BytesIO(data)))
    if data.startswith(b"PK\x03\x04"):
        return _from_sheet(data, sheet, decimal or ".")
    text = str(from_bytes(data, threshold=1.0, cp_isolation=ENCODINGS).best() or "\0")
    if "\0" in text:
        raise ValueError("The file is not text in UTF-8, UTF-16 or Windows-1252, nor xlsx or npy.")
    verbatim = path != "-" and Path(path).is_file() and data.isascii() and "\r" not in text
    return _from_text(text, separator, decimal, Path(path).absolute() if verbatim else None)


def _read_bytes(path: str) -> bytes:
    if path == "-":
        data = sys.stdin.buffer.read(MAX_BYTES + 1)
    else:
        _refuse_large(Path(path).stat().st_size)
        data = Path(path).read_bytes()
    _refuse_large(len(data))  # a pipe has no size until it is read
    return data


def _refuse_large(size: int) -> None:
    if size > MAX_BYTES:
        raise ValueError("The file is past the limit of 1 GiB; cut out the part that you need.")


def _from_array(array: np.ndarray) -> Table:
    array = array[0] if array.ndim == 2 and len(array) == 1 else array
    if array.ndim not in (1, 2) or array.shape[1:] > (MAX_COLUMNS,):
        raise ValueError(f"The array has shape {array.shape}; save one series, or one a column.")
    cells = pd.DataFrame(array.astype(array.dtype.newbyteorder("=")), range(1, len(array) + 1))
    return Table(
        cells.set_axis(range(cells.shape[1]), axis=1),
        [*(array.dtype.names or [""] * cells.shape[1])],
    )


def _from_sheet(data: bytes, sheet: str | None, decimal: str) -> Table:
    try:
        sheets = pd.read_excel(io.BytesIO(data), sheet_name=None, header=None, engine="openpyxl")
    except ImportError:
        raise ImportError("Reading xlsx needs openpyxl: pip install openpyxl") from None
    except Exception as error:  # openpyxl and zipfile raise many kinds
        raise ValueError(
            f"The file is a zip archive, but not a readable xlsx workbook ({error})."
        ) from None
    found = [name for name, cells in sheets.items() if len(cells) and sheet in (None, name)]
    if len(found) != 1:
        raise ValueError(
            f"Choose a sheet that has data with --sheet: the workbook has {list(sheets)}."
        )
    cells = sheets[found[0]].dropna(axis=1, how="all").replace(r"[\r\n]+", " ", regex=True)
    separator = ";" if decimal == "," else ","
    text = cells.to_csv(header=False, index=False, sep=separator, decimal=decimal)
    return _from_text(text, separator, decimal)


def _from_text(
    text: str, separator: str | None, decimal: str | None, file: Path | None = None
) -> Table:
    """`file` is one that holds exactly this text."""
    text = text.removeprefix("\ufeff")
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    end = len(text)
    while end and text[end - 1] in "\n \t\x1a":  # as rstrip, without copying the text
        end -= 1
    head, tail = _ends(text, end)
    layout = find_layout(head, tail, separator, decimal)
    if len(layout.names) > MAX_COLUMNS:
        raise ValueError(
            f"The table has {len(layout.names):,} columns; put the series down one column."
        )
    if len(head) - layout.skip == 1 and len(layout.names) > 9:
        raise ValueError("The values are all on one line; put the series down one column.")
    start = sum(len(line) + 1 for line in head[: layout.skip])
    stop = end - sum(len(line) + 1 for line in tail[len(tail) - layout.footer :])
    comments = []
    if any(text.find(mark[0], start, stop) >= 0 for mark in COMMENT) and COMMENT_LINE.search(
        text, start, stop
    ):
        comments = [k for k, line in enumerate(text[start:stop].split("\n")) if is_comment(line)]
    if file and not comments and stop >= len(text) - 1 and '"' not in text[:start]:
        # Given the file itself, pandas reads it in parallel.
        cells = _parse(file, layout.skip, head[layout.skip :], layout)
    else:
        body = text[start:stop]
        if comments:
            body = "\n".join(line for line in body.split("\n") if not is_comment(line))
        cells = _parse(io.BytesIO(body.encode()), 0, head[layout.skip :], layout)
    numbers = pd.RangeIndex(layout.skip + 1, layout.skip + 1 + len(cells) + len(comments))
    cells.index = numbers.delete(comments) if comments else numbers
    return Table(
        _without_blank_lines(cells, text, layout.separator),
        layout.names,
        layout.decimal,
        layout.thousands,
    )


def _parse(source: Path | io.BytesIO, skip: int, sample: list[str], layout: Layout) -> pd.DataFrame:
    first = split(sample[0], layout.separator) if sample else []
    try:
        return pd.read_csv(
            source,
            skiprows=skip,
            compression=None,
            sep=layout.separator,
            names=list(range(len(layout.names))),
            decimal=layout.decimal,
            na_values=GAPS,
            keep_default_na=False,
            skip_blank_lines=False,
            # These two only save time.
            skipinitialspace=f"{layout.separator} " in "".join(sample),
            parse_dates=[k for k, cell in enumerate(first) if PLAIN_DATE.fullmatch(cell)],
            date_format="ISO8601",
            engine="python" if layout.separator == WIDELY_ALIGNED else "c",
        )
    except pd.errors.ParserError as error:
        cause = str(error).split("error: ")[-1].strip()
        cause = re.sub(
            r"(?<=line )\d+|(?<=row )\d+", lambda n: str(int(n[0]) + layout.skip - skip), cause
        )
        raise ValueError(f"The rows don't make a table: {cause}.") from None


def _ends(text: str, end: int) -> tuple[list[str], list[str]]:
    """The first and the last lines, whole. The head runs on past a long preamble."""
    preamble = re.match(r"([ \t]*([#%][^\n]*)?\n)*", text[: 2**20])
    stop = text.find("\n", HEAD + (preamble.end() if preamble else 0), end)
    head = text[: end if stop < 0 else stop].split("\n")
    if max(map(len, head)) > 2**17:
        raise ValueError("A line is over 131,072 characters long; put the series down one column.")
    return head, text[text.rfind("\n", 0, max(end - TAIL, 0)) + 1 : end].split("\n")


def _without_blank_lines(cells: pd.DataFrame, text: str, separator: str) -> pd.DataFrame:
    """A blank line is no row, except in a single column, where it is how a gap is saved."""
    unfinished = cells.iloc[:, -1].isna()
    if not unfinished.any():
        return cells
    if cells.shape[1] == 1:
        double_spaced = len(cells) > 2 and unfinished.iloc[1::2].all()
        return cells.iloc[::2] if double_spaced else cells
    lines, blank = text.split("\n"), []
    for number in cells.index[unfinished]:
        if not lines[number - 1].strip(" "):
            blank.append(number)
        elif (
            separator.startswith(r"\s")
            and len(split(lines[number - 1], separator)) < cells.shape[1]
        ):
            raise ValueError(
                f"Line {number} has a cell missing, so its columns can't be told apart; "
                "put NA in the gap."
            )
    return cells.drop(index=blank)
