"""`read`: a file as pandas series, labelled by time."""

from collections.abc import Sequence
from os import PathLike
from typing import IO, Any

from pandas.api.types import is_list_like

from lagspace.files.formats import read_table
from lagspace.files.selection import EVERY, Column, select

SEPARATORS = {"tab": "\t", r"\t": "\t", "space": r"\s+", " ": r"\s+"}


def read(
    path: str | PathLike[str] | IO[Any],
    column: Column | Sequence[Column | None] | None = None,
    *,
    time: Column | Sequence[Column] | None = None,
    trial: Column | None = None,
    missing: str | float | Sequence[str | float] | None = None,
    header: int | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    dates: str | None = None,
    date_format: str | None = None,
    sheet: str | None = None,
) -> Any:
    """Read a series from a file as it was published. What isn't given is found from the file.

    Parameters
    ----------
    path : str, path or open file
        Text, which may be compressed; xlsx; Parquet; or npy.
    column : str, int or a list of them, optional
        By name, or by number from 1. By default, the only column that isn't a time or an index.
        "*" gives all such columns, as a DataFrame.
    time : str, int or a list of them, optional
        The columns that give the time, or "none" to take the rows in file order.
    trial : str or int, optional
        A column that names separate runs.
    missing : str, number or a list of them, optional
        Marks for a gap. "none" says that a value such as -999 is real.
    header : int, optional
        The line that has the names, from 1, or 0 if there is none.
    separator, decimal : str, optional
        A character, "tab" or "space"; and "." or ",".
    dates : {"dmy", "mdy", "ymd"}, optional
        How to read 01/02/24.
    date_format : str, optional
        The dates' format, as for `strptime`.
    sheet : str, optional
        The sheet of a workbook.

    Returns
    -------
    Series, DataFrame or list
        A Series in time order; a DataFrame for a list of columns; a list of either with `trial`.
        Its `attrs` name the columns that gave the "time", and hold any "notes".

    Examples
    --------
    >>> import io, lagspace as ls
    >>> ls.read(io.StringIO("Gauge 12\\nDatum;flow\\n30.01.2024;1,5\\n31.01.2024;2,25")).to_dict()
    {Timestamp('2024-01-30 00:00:00'): 1.5, Timestamp('2024-01-31 00:00:00'): 2.25}
    """
    marks, separator = [*map(str, _listed(missing))], SEPARATORS.get(separator or "", separator)
    try:
        if decimal not in (None, ".", ",") or dates not in (None, "dmy", "mdy", "ymd"):
            raise ValueError("--decimal is a point or a comma, and --dates is dmy, mdy or ymd.")
        table = read_table(path, sheet, (separator, decimal, header, marks))
        wanted = _listed(column) or [None]
        frames = select(table, wanted, trial, _listed(time), marks, date_format or dates)
    except ValueError as error:
        if "--" in str(error):
            error.add_note("In Python an option is a keyword: --time none is time='none'.")
        raise
    found = [
        frame if is_list_like(column) or column == EVERY else frame.iloc[:, 0] for frame in frames
    ]
    return found[0] if trial is None else found


def _listed(value: Any) -> list[Any]:
    return [] if value is None else [*value] if is_list_like(value) else [value]
