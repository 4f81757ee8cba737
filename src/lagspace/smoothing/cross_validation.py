"""Leave-one-out errors of the kernel estimate, each order at its best bandwidth."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np

from lagspace.defaults import KERNELS
from lagspace.runtime.arguments import check_choice, check_integer, check_positive
from lagspace.runtime.types import Booleans, Floats, Integers, Workers
from lagspace.series.recording import LagTable
from lagspace.series.values import as_floats
from lagspace.smoothing.smoother import Smoother

#: None to choose by cross-validation, "paper" for Cheng & Tong's rule, or the values to try.
Bandwidth: TypeAlias = float | Sequence[float] | Floats | str | None

#: The search starts on 12 points down from here. Epanechnikov's reach is √5 of its sd.
FIRST_BANDWIDTH = {"gaussian": 2.0, "epanechnikov": 4 * 2**0.5}
GRID_POINTS = 12
#: It is widened by so many points at a time, within these limits, while that gains this share.
EXTRA_POINTS, NARROWEST, WIDEST, LEAST_GAIN = 8, 1e-6, 30.0, 1e-5
#: Steps of √2 leave CV a few percent above its minimum at worst.
CONTENDING = 1.05
MAX_BANDWIDTHS = 200
#: Given a guess, it starts on so many points, from one step above that.
GUIDED_POINTS = 4


class Scores(NamedTuple):
    """For each order."""

    bandwidths: Floats
    #: (order, scored row): the squared error with the row left out, and with it left in.
    left_out: Floats
    left_in: Floats
    #: CV at every bandwidth tried.
    tried: list[dict[float, float]]


def standardised(past: Floats, table: LagTable) -> Floats:
    """Lags in standard deviations of the series that `table` was cut from."""
    standard: Floats = (past - table.past[0]) / np.where(table.scales > 0, table.scales, 1)
    return standard


def narrowed(bandwidth: Floats | float, lags: Integers | int, growth: Floats | float) -> Floats:
    """The best bandwidth for `growth` times the rows, as it goes with n^(-1 / (lags + 4))."""
    return np.asarray(bandwidth * growth ** (-1 / (lags + 4)))


@dataclass(frozen=True)
class CrossValidation:
    """How to score a lag table."""

    kernel: str = "gaussian"
    bandwidth: Bandwidth = None
    theiler: int = 0
    workers: Workers = 1

    def __post_init__(self) -> None:
        check_choice("kernel", self.kernel, KERNELS)
        if isinstance(self.bandwidth, str):
            check_choice("a bandwidth given by name", self.bandwidth, ["paper"])
        elif self.bandwidth is not None:
            values = as_floats(self.bandwidth, "bandwidth").ravel()
            check_integer("the number of bandwidths", len(values), most=MAX_BANDWIDTHS)
            for value in values:
                check_positive("bandwidth", value)

    def score(
        self,
        table: LagTable,
        scored: Integers,
        *,
        every: int | None = None,
        neighbors: Integers | slice = slice(None),
        guesses: Floats | None = None,
    ) -> Scores:
        """Score all the table's lags on some rows; or the first `every`, 2 `every`, and so on.

        The estimates are made from the rows `neighbors`. With `guesses` at each order's bandwidth
        the search is shorter, and skips the orders whose guess is NaN.
        """
        clock = table.clock
        if np.maximum(clock - clock[0], clock[-1] - clock).min() <= self.theiler:
            raise ValueError(
                f"x is too short for theiler={self.theiler}: every row needs a neighbour outside "
                f"that window, which takes at least {2 * self.theiler + 2} rows."
            )
        search = _Search(self, table, scored, neighbors)
        orders = np.arange(1, table.past.shape[1] + 1)
        every = every or len(orders)
        wanted = orders % every == 0
        if guesses is not None:
            wanted[every - 1 :: every] = ~np.isnan(guesses)
            top, steps = np.nanmax(guesses), 2 * np.log2(np.nanmax(guesses) / np.nanmin(guesses))
            search.widen(wanted, _grid(top * 2**0.5, GUIDED_POINTS + round(steps)))
        elif self.bandwidth is None:
            search.widen(wanted, _grid(FIRST_BANDWIDTH[self.kernel], GRID_POINTS))
            search.refine(wanted)
        elif isinstance(self.bandwidth, str):
            for order in orders[wanted]:
                search.attempt(np.array([len(clock) ** (-1 / (2 * order + 1))]), orders == order)
        else:
            values = as_floats(self.bandwidth, "bandwidth").clip(1e-100, 1e100)
            search.attempt(np.unique(values)[::-1], wanted)
        return Scores._make(each[every - 1 :: every] for each in search.best)


class _Search:
    """The best bandwidth so far for each order."""

    def __init__(
        self,
        method: CrossValidation,
        table: LagTable,
        scored: Integers,
        neighbors: Integers | slice,
    ) -> None:
        points, targets, clock = (
            standardised(table.past[neighbors], table),
            table.target,
            table.clock,
        )
        self.method, self.points = method, standardised(table.past[scored], table)
        self.smoother = Smoother(
            points, targets[neighbors], clock[neighbors], method.kernel, method.theiler
        )
        self.times, self.targets = clock[scored], targets[scored]
        shape = points.shape[1], len(scored)
        blank = np.full(shape[0], np.nan), np.full(shape, np.inf), np.full(shape, np.inf)
        self.best = Scores(*blank, [{} for _ in range(shape[0])])

    def attempt(self, bandwidths: Floats, wanted: Booleans) -> None:
        estimates, weights = self.smoother.estimate(
            self.points, self.times, bandwidths, wanted, self.method.workers
        )
        errors = (estimates - self.targets[:, np.newaxis, np.newaxis]) ** 2
        scores, lowest = errors.mean(axis=0), self.best.left_out.mean(axis=1)
        for d in np.flatnonzero(wanted):
            self.best.tried[d].update(zip(bandwidths.tolist(), scores[d].tolist(), strict=True))
            k = scores[d].argmin()
            if scores[d, k] < lowest[d]:
                self.best.bandwidths[d] = bandwidths[k]
                self.best.left_out[d] = errors[:, d, k]
                # Put back, the row has weight 1 and no error.
                self.best.left_in[d] = errors[:, d, k] * (1 - 1 / (1 + weights[:, d, k])) ** 2

    def widen(self, wanted: Booleans, first: Floats) -> None:
        """Try the first grid, and go on past either end for the orders that are best there."""
        self.attempt(first, wanted)
        edge = first[-1]
        while edge > NARROWEST and (open_ended := self._still_falling(wanted, edge)).any():
            self.attempt(grid := _grid(edge / 2**0.5, EXTRA_POINTS), open_ended)
            edge = grid[-1]
        edge = first[0]
        while edge < WIDEST and (open_ended := self._still_falling(wanted, edge)).any():
            edge *= 2 ** (EXTRA_POINTS / 2)
            self.attempt(_grid(edge, EXTRA_POINTS), open_ended)

    def refine(self, wanted: Booleans) -> None:
        """Try halfway to the next points, for the orders that could still come first."""
        scores = self.best.left_out.mean(axis=1)
        contenders = wanted & (scores <= CONTENDING * scores.min())
        best = self.best.bandwidths[contenders]
        points = 2 + round(2 * np.log2(best.max() / best.min()))
        self.attempt(_grid(best.max() * 2**0.25, points), contenders)

    def _still_falling(self, wanted: Booleans, edge: float) -> Booleans:
        falling: Booleans = wanted & (self.best.bandwidths == edge)
        for d in np.flatnonzero(falling):
            lowest, second = sorted(self.best.tried[d].values())[:2]
            falling[d] = lowest < (1 - LEAST_GAIN) * second
        return falling


def _grid(top: float, points: int) -> Floats:
    return top * 2 ** (-np.arange(points) / 2)
