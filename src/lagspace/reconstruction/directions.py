"""What `optimize_space` returns."""

from dataclasses import field
from typing import Any

import numpy as np
import pandas as pd

from lagspace.models.polynomial import Polynomial
from lagspace.models.text import formula
from lagspace.results.axes import BLUE, GREY, Axes, labelled, legend, scatter, shades
from lagspace.results.result import Result, result
from lagspace.runtime.arguments import check_integer
from lagspace.runtime.types import Floats, SeriesLike
from lagspace.series.inputs import as_recording


@result
class Space(Result):
    """An optimised reconstruction space. Mappings are by the number of directions, from 1."""

    #: (direction, term)
    coefficients: Floats
    terms: Polynomial
    #: S_j on pairs that the search never saw, and the number of pairs close in the directions.
    held_out: dict[int, float]
    pairs: dict[int, int]
    #: S_j on the rows that the search did see.
    training: dict[int, float]
    #: S'_j, of the first j plain lags, on the held-out pairs.
    plain: dict[int, float]
    #: Each direction's δ, 1 - S_(j-1) / S_j, on the held-out pairs.
    delta: dict[int, float]
    #: S_0: the chance that two values are close, given nothing.
    unconditional: float
    #: How many of the first directions raise the held-out S convincingly.
    useful: int
    joint: bool
    mu: float
    theiler: int
    #: The rows searched and scored, and those that `max_rows` chose them from.
    rows: int
    held_out_rows: int
    available_rows: int
    #: The held-out values, and their coordinates, (row, direction).
    target: Floats = field(repr=False)
    coordinates: Floats = field(repr=False)

    @property
    def n_directions(self) -> int:
        """The number of directions."""
        return len(self.coefficients)

    @property
    def formulas(self) -> list[str]:
        """Each direction as text."""
        return [
            f"y{j} = {formula(self.terms.names, row)}" for j, row in enumerate(self.coefficients, 1)
        ]

    def transform(self, x: SeriesLike, *, exog: Any = None) -> Any:
        """Put a series in the space's coordinates.

        Parameters
        ----------
        x : series
            One series, or a list of trials.
        exog : mapping or DataFrame, optional
            The drivers that the terms name.

        Returns
        -------
        ndarray or list of ndarray
            (len(x), direction). Row t uses only values of x before t, or is NaN.
        """
        recording = as_recording(x, exog, vary=False)
        times = recording.predictable(self.terms.inputs)
        coordinates = self.project(recording.past(self.terms.inputs, times))
        return recording.restore(recording.spread(coordinates.T, times).T)

    def project(self, past: Floats) -> Floats:
        """Put rows of lags in the space's coordinates.

        Parameters
        ----------
        past : ndarray
            (row, lag), in the order of ``terms.lags``.

        Returns
        -------
        ndarray
            (row, direction).
        """
        return self.terms.design(past) @ self.coefficients.T

    @property
    def conclusion(self) -> str:
        """The finding, in one sentence."""
        if not self.useful:
            return "No useful direction: none predicts held-out values better than chance."
        j = self.n_directions
        plain = self.plain.get(j, np.nan)
        against = "" if np.isnan(plain) else f"{plain:.2f} for as many plain lags and "
        return (
            f"{j} direction{'s' * (j > 1)} give{'s' * (j == 1)} S = {self.held_out[j]:.2f} "
            f"on held-out data, against {against}{self.unconditional:.2f} by chance."
        )

    @property
    def details(self) -> list[str]:
        """The directions, and how they were scored."""
        lines = self.formulas
        if 0 < self.useful < self.n_directions and not self.joint:
            lines.append(
                f"Directions after y{self.useful} add nothing convincing on held-out data."
            )
        if not self.useful or self.pairs[self.n_directions] < 100:
            lines.append("On a short or noisy series, a larger mu gives more pairs to judge by.")
        used = self.rows + self.held_out_rows
        capped = f", of {self.available_rows:,} (max_rows)" * (used < self.available_rows)
        return [
            *lines,
            f"S is the chance that two times close in the directions have close values "
            f"(μ = {self.mu:g}, Theiler window {self.theiler}). {self.rows:,} rows searched, "
            f"{self.held_out_rows:,} held out{capped}.",
        ]

    def to_frame(self) -> pd.DataFrame:
        """A row for each direction."""
        return self._tabulate("direction", "held_out", "pairs", "training", "plain", "delta")

    def plot(self, ax: Axes | None = None, *, direction: int | None = None) -> Axes:
        """The held-out series against one direction; by default against each, side by side."""
        count = self.n_directions
        if not count:
            ax = labelled(ax, "No useful direction", "plain lags", "held-out S", whole_x=True)
            ax.plot([*self.plain], [*self.plain.values()], "o-", color=BLUE, label="plain lags")
            ax.axhline(self.unconditional, color=GREY, linestyle="--", label="chance")
            return legend(ax)
        if direction is not None:
            j = check_integer("direction", direction, most=count)
            ax = labelled(ax, f"The series against y{j}", f"y{j}", "x")
            scatter(ax, self.coordinates[:, j - 1], self.target, color=BLUE)
            return ax
        ax = labelled(ax, "The held-out series by direction", "direction, over its range", "x")
        for j, (values, color) in enumerate(zip(self.coordinates.T, shades(count), strict=True)):
            centred = (values - values.min()) / np.ptp(values) - 0.5
            scatter(ax, j + 0.85 * centred, self.target, color=color)
        ax.set_xticks(range(count), [f"y{j}\nS = {s:.2f}" for j, s in self.held_out.items()])
        return ax
