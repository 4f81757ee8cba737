"""A file's bytes as a table: text, compressed or not, a workbook, Parquet or an array."""

import csv
import io
import re
import sys
import warnings
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from charset_normalizer import from_bytes
from pandas.io.common import get_handle

from lagspace.files.cells import GAPS
from lagspace.files.layout import COMMENT, Layout, Options, find_layout, is_comment, split
from lagspace.files.table import Table
from lagspace.series.dates import ISO_DATE

MAX_BYTES, MAX_COLUMNS = 2**30, 10_000
#: The characters at each end of a text from which its layout is found.
HEAD, TAIL = 2**16, 2**12
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
COMPRESSION: Any = {b"\x1f\x8b\x08": "gzip", b"BZh": "bz2", b"\xfd7z": "xz", b"PK\x03": "zip"}


def read_table(path: Any, sheet: str | None, options: Options) -> Table:
    """The table in a file, in an open one or, for "-", on standard input."""
    path = sys.stdin.buffer if path == "-" else path
    _refuse_large(0 if hasattr(path, "read") else Path(path).stat().st_size)
    data = path.read(MAX_BYTES + 1) if hasattr(path, "read") else Path(path).read_bytes()
    data = data.encode("utf-8-sig") if isinstance(data, str) else data
    try:
        if data.startswith(b"PK") and b"xl/workbook" in data:
            options = "\t", options[1] or ".", *options[2:]
            data = _sheet_as_text(data, sheet, str(options[1])).encode("utf-8-sig")
        elif kind := COMPRESSION.get(data[:3]):
            with get_handle(io.BytesIO(data), "rb", compression=kind, is_text=False) as opened:
                data = opened.handle.read(MAX_BYTES + 1)
    except (ValueError, ImportError, MemoryError):
        raise
    except Exception as error:  # the archives and openpyxl raise many kinds
        raise ValueError(f"The file is not a readable xlsx or archive ({error}).") from None
    _refuse_large(len(data))  # a pipe or an archive has no size until it is read
    if data.startswith((b"PAR1\x15", b"\x93NUMPY")):
        frame = _frame(io.BytesIO(data), parquet=data.startswith(b"PAR1"))
        names = [name if isinstance(name, str) else "" for name in frame.columns]
        frame.index, frame.columns = pd.RangeIndex(1, len(frame) + 1), pd.RangeIndex(len(names))
        return Table(frame, [names])
    text = str(from_bytes(data, threshold=1.0, cp_isolation=ENCODINGS).best() or "\0")
    if "\0" in text:
        raise ValueError("The file is not text in UTF-8, UTF-16 or Windows-1252, nor a known kind.")
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    text = text.removeprefix("\ufeff").rstrip("\n \t\x1a")
    return _from_text(text.replace("'", '"') if re.match("'.*','", text) else text, options)


def _refuse_large(size: int) -> None:
    if size > MAX_BYTES:
        raise ValueError("The file is past the limit of 1 GiB; cut out the part that you need.")


def _frame(stream: io.BytesIO, *, parquet: bool) -> pd.DataFrame:
    if parquet:
        frame = pd.read_parquet(stream)
        return frame.reset_index(drop=frame.index.equals(pd.RangeIndex(len(frame))))
    array = np.load(stream)
    array = array[0] if array.ndim == 2 and len(array) == 1 else array
    if array.ndim not in (1, 2) or not array.size or array.shape[1:] > (MAX_COLUMNS,):
        raise ValueError(f"The array has shape {array.shape}; save one series, or one a column.")
    return pd.DataFrame(array.astype(array.dtype.newbyteorder("=")))


def _sheet_as_text(data: bytes, wanted: str | None, decimal: str) -> str:
    """A sheet as it would be saved. pandas would turn #DIV/0! into a gap."""
    if not find_spec("openpyxl"):
        raise ImportError("Reading xlsx needs openpyxl: pip install lagspace[xlsx]")
    from openpyxl import load_workbook

    def spell(cell: Any) -> str:
        text = " ".join(str("" if cell is None else cell).split())
        return text.replace(".", decimal) if isinstance(cell, float) else text

    book, text = load_workbook(io.BytesIO(data), data_only=True), io.StringIO()
    sheets = [each for each in book.worksheets if wanted in (None, each.title)]
    numeric = [s for s in sheets if any(type(c) in (int, float) for row in s.values for c in row)]
    if len(sheets := numeric or [each for each in sheets if any(each.values)]) != 1:
        raise ValueError(f"Choose a sheet that has data with --sheet: {book.sheetnames}.")
    columns = ([*map(spell, cells)] for cells in zip(*sheets[0].values, strict=True))
    csv.writer(text, delimiter="\t").writerows(zip(*filter(any, columns), strict=True))
    return text.getvalue()


def _from_text(text: str, options: Options) -> Table:
    comments = re.findall(r"^(?:[ \t]*(?:[#%].*)?\n)*", text[: 2**20])[0]  # however many
    head = text[: text.find("\n", len(comments) + HEAD) % (len(text) + 1)].split("\n")
    tail = text[text.rfind("\n", 0, max(len(text) - TAIL, 0)) + 1 :].split("\n")
    if max(map(len, head + tail)) > 2**17:
        raise ValueError("A line is over 131,072 characters long; put the series down one column.")
    layout = find_layout(head, tail, options)
    if layout.width > MAX_COLUMNS or (len(head) - layout.skip == 1 and layout.width > 9):
        raise ValueError(f"A line has {layout.width:,} values; put the series down one column.")
    start = sum(len(line) + 1 for line in head[: layout.skip])
    stop = len(text) - sum(len(line) + 1 for line in tail[len(tail) - layout.footer :])
    return Table(_rows(text[start:stop], layout), layout.headers, *layout.marks)


def _rows(body: str, layout: Layout) -> pd.DataFrame:
    """The cells, by line number. A blank line is no row, but in a single column it is a gap."""
    lines = body.split("\n") if any(mark[0] in body and mark in body for mark in COMMENT) else []
    comments = [number for number, line in enumerate(lines, layout.skip + 1) if is_comment(line)]
    kept = "\n".join("" if is_comment(line) else line for line in lines) if comments else body
    with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
        cells = _parse(kept, layout)
    if not isinstance(cells.index, pd.RangeIndex):
        raise ValueError(f"Line {layout.skip + 1} has a quotation mark that isn't closed.")
    cells.index += layout.skip + 1
    cells = cells.drop(index=comments, errors="ignore") if comments else cells
    unfinished = cells.iloc[:, -1].isna()
    if not unfinished.any():
        return cells
    if layout.width == 1:
        return cells.iloc[::2] if len(cells) > 2 and unfinished.iloc[1::2].all() else cells
    lines, aligned = [""] * (layout.skip + 1) + body.split("\n"), len(layout.separator) > 1
    suspects = cells.index[unfinished if aligned else cells.iloc[:, 1:].isna().all(axis=1)]
    for k in suspects if aligned else ():
        count, above = (
            len(split(s, layout.separator)) for s in (lines[k], lines[k - 1][: len(lines[k])])
        )
        # The last row may stop early, as this year's does, if its cells stand under those above.
        if lines[k].strip() and count < layout.width and (k < len(lines) - 1 or count != above):
            raise ValueError(f"Line {k} has a cell missing, so its columns shift; put NA there.")
    return cells.drop(index=[k for k in suspects if not lines[k].strip(" ")])


def _parse(body: str, layout: Layout) -> pd.DataFrame:
    separator = layout.separator
    first = split(body[: body.find("\n")], separator)
    try:
        if len(first) > layout.width:  # pandas would make an index of the spare cells
            raise pd.errors.ParserError("line 1 has too many cells")
        return pd.read_csv(
            io.BytesIO(body.encode()),
            sep=separator,
            names=range(layout.width),
            decimal=layout.marks[0],
            na_values=GAPS,
            keep_default_na=False,
            skip_blank_lines=False,
            # These two only save time.
            skipinitialspace=f"{separator} " in body[:HEAD],
            parse_dates=[k for k, cell in enumerate(first) if ISO_DATE.fullmatch(cell)],
            date_format="ISO8601",
            engine="python" if len(separator) > 3 else "c",
        )
    except pd.errors.ParserError as error:
        # Some rows may end in spare separators or, if aligned, in a remark such as "Provisional".
        remark = rf"^((?: *\S+(?= )){{{layout.width}}}) +[A-Za-z].*"
        spare = remark if len(separator) > 1 else rf"(){re.escape(separator)}+ *$"
        if (mended := re.sub(spare, r"\1", body, flags=re.MULTILINE)) != body:
            return _parse(mended, layout)
        cause = str(error).split("error: ")[-1].strip()
        cause = re.sub(r"(?<=line )\d+|(?<=row )\d+", lambda n: str(int(n[0]) + layout.skip), cause)
        raise ValueError(f"The rows don't make a table: {cause}.") from None
