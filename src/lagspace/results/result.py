"""The base of every result: a conclusion in words, then a table."""

import html
import inspect
import math
import textwrap
import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any, TypeVar, dataclass_transform

import numpy as np
import pandas as pd

from lagspace.series.lags import Lag

Fields = TypeVar("Fields")
Key = TypeVar("Key")
Entry = TypeVar("Entry")

WIDTH = 88


@dataclass_transform(frozen_default=True, eq_default=False, field_specifiers=(field,))
def result(cls: type[Fields]) -> type[Fields]:
    """Make a frozen dataclass. Mark bulky fields `field(repr=False)` to keep them out of JSON."""
    return dataclass(frozen=True, eq=False, repr=not issubclass(cls, Result))(cls)


class Result(ABC):
    """What an analysis found. It prints a conclusion in words, then details and a table."""

    @property
    @abstractmethod
    def conclusion(self) -> str:
        """The finding, in one sentence."""

    @property
    def details(self) -> list[str]:
        """Further sentences: what the finding rests on, and what to do next."""
        return []

    @abstractmethod
    def to_frame(self) -> pd.DataFrame:
        """The figures as a table.

        Returns
        -------
        DataFrame
            The printed table's figures, at full precision.
        """

    def to_dict(self) -> dict[str, Any]:
        """The result as plain values.

        Returns
        -------
        dict
            Ready for `json.dumps`. NaN becomes None, and bulky arrays are left out.
        """
        return {"conclusion": self.conclusion, "details": self.details, **_plain_fields(self)}

    def _tabulate(self, index: str, *names: str) -> pd.DataFrame:
        """Some fields that are mappings with the same keys, as columns."""
        return pd.DataFrame({name: getattr(self, name) for name in names}).rename_axis(index)

    def _display(self) -> pd.DataFrame:
        """The table as it is printed."""
        return self.to_frame().map(number)

    def _compact(self) -> pd.DataFrame:
        """The printed table, with its index's name on the heading line."""
        table = self._display()
        return table.set_axis(table.columns.rename(table.index.name), axis=1).rename_axis(None)

    def __repr__(self) -> str:
        details = [textwrap.fill(line, WIDTH, subsequent_indent="  ") for line in self.details]
        table = self._compact()
        parts = [self.conclusion, "\n".join(details), table.to_string() if table.size else ""]
        return "\n\n".join(filter(None, parts))

    def _repr_html_(self, pictures: str = "") -> str:
        details = "".join(f"<p>{html.escape(line)}</p>" for line in self.details)
        table = self._compact()
        figures = table.to_html(border=0) if table.size else ""
        heading = f"<p><strong>{html.escape(self.conclusion)}</strong></p>"
        return f"<div>{heading}{pictures}{details}{figures}</div>"


class Keyed(Result, Mapping[Key, Entry]):
    """A result that is also a mapping: that of its first field."""

    @property
    def _entries(self) -> dict[Key, Entry]:
        entries: dict[Key, Entry] = next(iter(vars(self).values()))
        return entries

    def __getitem__(self, key: Key) -> Entry:
        return self._entries[key]

    def __iter__(self) -> Iterator[Key]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)


def number(value: Any) -> str:
    """A table's cell, to four significant figures."""
    if isinstance(value, bool | np.bool_):
        return "yes" if value else ""
    if isinstance(value, int | np.integer):
        return f"{value:,}"
    if not isinstance(value, float):
        return str(value)
    if math.isnan(value):
        return "-"
    return f"{value:,.0f}" if 1e4 <= abs(value) < 1e9 else f"{value:.4g}"


def undecided(message: str) -> None:
    """Warn, from the user's own line, that the data can't decide something."""
    level, frame = 1, inspect.currentframe()
    while frame and frame.f_globals.get("__name__", "").startswith("lagspace."):
        level, frame = level + 1, frame.f_back
    warnings.warn(message, UserWarning, stacklevel=level)


def _plain_fields(value: Any) -> dict[str, Any]:
    return {item.name: _plain(getattr(value, item.name)) for item in fields(value) if item.repr}


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic | pd.Series | pd.Index):
        return _plain(value.tolist())
    if isinstance(value, Result):
        return value.to_dict()
    if is_dataclass(value):
        return _plain_fields(value)
    if isinstance(value, Mapping):
        return {Lag.of(key).label: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if value is None or isinstance(value, str | int) else str(value)
