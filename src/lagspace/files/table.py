"""A table whose rows know their line numbers, and whose columns answer to several names."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

import pandas as pd


class Table(NamedTuple):
    #: Columns by position, indexed by line number.
    cells: pd.DataFrame
    #: The lines that name the columns, the likeliest first.
    headers: list[list[str]]
    decimal: str = "."
    thousands: str = " "

    @property
    def columns(self) -> range:
        return range(self.cells.shape[1])

    def take(self, rows: Any) -> "Table":
        """The rows with some line numbers, or where a mask is true."""
        return self._replace(cells=self.cells.loc[rows])

    def name(self, column: int, line: int = 0) -> str:
        """What a header has over a column."""
        return "".join(self.headers[line][column : column + 1]) if self.headers else ""

    def label(self, column: int) -> str:
        """A column's name, or else its number."""
        return self.name(column) or f"column {column + 1}"

    def is_called(self, column: int, pattern: str) -> bool:
        """Whether the column's name matches, in any case and with any unit in brackets."""
        return bool(re.fullmatch(rf"(?i)<?({pattern})>?( ?[(\[].*)?", self.name(column)))

    def find(self, wanted: str | int) -> int:
        """A column by a name in any letter case, by its first word, or by its number from 1."""
        key = str(wanted).strip().casefold()
        searches = [
            [k for k in self.columns if spell(self.name(k, line)) == text]
            for line in range(len(self.headers))
            for spell, text in ((str, str(wanted)), (str.casefold, key), (_first_word, key))
        ]
        # Only the header itself overrides a column's number; lines of settings hold numbers too.
        searches.insert(3, [k for k in self.columns if str(k + 1) == key])
        found = next(filter(None, searches), None)
        if not found:
            raise ValueError(
                f"There is no column {wanted!r}. The columns are {self.listing(self.columns)}. "
                "If the names are on another line, give it as --header."
            )
        if len(found) > 1:
            raise ValueError(f"Columns {self.listing(found)} are all {wanted!r}; give the number.")
        return found[0]

    def listing(self, columns: Iterable[int]) -> str:
        """Columns as a user may name them."""
        names = [f"{k + 1} ({self.name(k)[:40]!r})".removesuffix(" ('')") for k in columns]
        return ", ".join(names[:20]) + ", ..." * (len(names) > 20)

    def numbers(self, column: int) -> "pd.Series[float]":
        """A column as floats, with NaN for a gap or for a cell that is no number."""
        cells = self.cells[column]
        if cells.dtype.kind in "iuf":
            return cells.astype(float)
        # pandas may have made numbers of some cells, which are spelled as the others are.
        text = cells.map(lambda c: str(c).replace(".", self.decimal) if isinstance(c, float) else c)
        text = text.astype("string").str.strip().str.replace("−", "-")
        text = text.str.replace(rf"(?<=\d)[{self.thousands}](?=\d{{3}}(\D|$))", "", regex=True)
        if self.decimal == ",":
            text = text.str.translate(str.maketrans(",.", ".,"))
        return pd.to_numeric(text, errors="coerce").astype(float)


def _first_word(name: str) -> str:
    return name.casefold().split(" ")[0]
