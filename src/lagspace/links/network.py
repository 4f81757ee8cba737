"""What `find_links` returns."""

from collections.abc import Hashable
from dataclasses import field
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from lagspace.results.axes import BLUE, Axes, labelled, literal
from lagspace.results.result import Result, number, result
from lagspace.series.lags import describe_lags, join_words

Pair: TypeAlias = tuple[Hashable, Hashable]

#: The first line names at most this many links.
NAMED = 4


@result
class Links(Result):
    """Which channels help to predict which others. Mappings are by (source, target)."""

    #: (source, lag, target), the strongest pair first. A pair may have more than one lag.
    links: list[tuple[Hashable, int, Hashable]]
    channels: list[Hashable]
    #: The lags that were tried.
    lags: list[int]
    level: float
    n_resamples: int
    #: The fewest rows that any target was tested on.
    rows: int
    #: How many terms were spent on the trends and seasons that the channels show.
    time_terms: int
    #: For every pair, a p-value that allows for all the pairs and lags.
    pvalue: dict[Pair, float] = field(repr=False)
    #: For each linked pair, the share that the source explains of the variance that the target's
    #: own past and its other parents leave.
    effect: dict[Pair, float] = field(repr=False)

    @property
    def conclusion(self) -> str:
        """The finding, in one sentence."""
        if not self.links:
            return (
                f"No evidence, at this length ({self.rows:,} rows), that any of the "
                f"{len(self.channels)} channels drives another at {describe_lags(self.lags)}."
            )
        named = [
            f"{source} drives {target} at {describe_lags(self._lags(source, target))}"
            for source, target in self.effect
        ]
        rest = [f"{len(named) - NAMED} more pairs are linked"] * (len(named) > NAMED + 1)
        return f"Links: {join_words(named[:NAMED] + (rest or named[NAMED:]))}."

    @property
    def details(self) -> list[str]:
        """What a link means, and how the test was made."""
        timed = " and for the channels' trends, shifts and seasons" * bool(self.time_terms)
        return [
            "A link means that the source's past helps to predict the target, given what was "
            "measured. A hidden driver or observation noise can make one, and the lag is an "
            "estimate.",
            f"Each test allows for the target's own past and its other parents{timed}. The chance "
            f"of any false pair is {100 * self.level:g}%; {self.n_resamples:,} replicates, "
            f"{self.rows:,} rows.",
        ]

    def to_frame(self) -> pd.DataFrame:
        """A row for each link. Its p-value and effect are its pair's."""
        rows = [(s, t, lag, self.pvalue[s, t], self.effect[s, t]) for s, lag, t in self.links]
        frame = pd.DataFrame(rows, columns=["source", "target", "lag", "pvalue", "effect"])
        return frame.set_index(["source", "target"])

    def to_dict(self) -> dict[str, Any]:
        """The result as plain values. `pvalue` and `effect` are nested: by source, then target."""
        found = super().to_dict()
        for name, by_pair in ("pvalue", self.pvalue), ("effect", self.effect):
            found[name] = {}
            for (source, target), value in by_pair.items():
                found[name].setdefault(str(source), {})[str(target)] = value
        return found

    def _display(self) -> pd.DataFrame:
        frame = self.to_frame()
        names = pd.Index([f"{source} → {target}" for source, target in frame.index], name="link")
        return (
            frame.assign(effect=[f"{share:.1%}" for share in frame["effect"]])
            .map(number)
            .set_axis(names)
        )

    def plot(self, ax: Axes | None = None) -> Axes:
        """The graph. Each arrow has its lags, and is wider the more it explains."""
        ax = labelled(ax, "Who drives whom", "numbers: lags", "width: variance explained")
        angles = np.pi / 2 - 2 * np.pi * np.arange(len(self.channels)) / len(self.channels)
        places = dict(zip(self.channels, np.exp(1j * angles), strict=True))
        for name, place in places.items():
            ax.plot(place.real, place.imag, "o", color="black", markersize=5)
            side = "center" if abs(place.real) < 0.1 else "left" if place.real > 0 else "right"
            ax.text(1.12 * place.real, 1.15 * place.imag, literal(str(name)), ha=side, va="center")
        for (source, target), effect in self.effect.items():
            start, end = places[source], places[target]
            # The arcs bend, so that the two directions of a pair stay apart.
            style = {"arrowstyle": "-|>", "connectionstyle": "arc3,rad=0.15", "shrinkA": 6}
            style |= {"shrinkB": 6, "color": BLUE, "linewidth": 0.8 + 4 * effect**0.5}
            ax.annotate("", (end.real, end.imag), (start.real, start.imag), arrowprops=style)
            middle, lags = (start + end) / 2 - 0.075j * (end - start), self._lags(source, target)
            box = {"facecolor": "white", "linewidth": 0, "pad": 1}
            text = ", ".join(map(str, lags))
            ax.text(middle.real, middle.imag, text, ha="center", va="center", bbox=box)
        ax.set(xlim=(-1.6, 1.6), ylim=(-1.3, 1.3), xticks=[], yticks=[], aspect="equal")
        ax.spines[:].set_visible(False)
        return ax

    def _lags(self, *pair: Hashable) -> list[int]:
        return sorted(lag for source, lag, target in self.links if (source, target) == pair)
