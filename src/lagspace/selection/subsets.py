"""The scores of the subsets of lags tried so far. On a long series only the best are finished."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from lagspace.runtime.types import Integers, Workers
from lagspace.runtime.workers import run
from lagspace.selection.order import linear_errors, mean_errors
from lagspace.selection.uncertainty import criterion
from lagspace.series.recording import LagTable
from lagspace.series.splits import evenly
from lagspace.smoothing.cross_validation import CrossValidation, narrowed

Subset = tuple[int, ...]

#: On a long series a subset first meets this many neighbours, and a finalist at most this many.
HEAT, FINAL = 2000, 64_000
#: So many new subsets of each size are finalists, if their log CV is this near the best.
FINALISTS, NEAR = 2, 0.1


class Score(NamedTuple):
    """A subset's mean squared errors, and the kernel's bandwidth."""

    cv: float
    linear: float
    bandwidth: float
    neighbors: int


class SubsetSearch:
    """Subsets of a table's columns, judged by log CV plus `penalty` for each lag."""

    def __init__(
        self,
        method: CrossValidation,
        table: LagTable,
        scored: Integers,
        penalty: float,
        workers: Workers,
    ) -> None:
        self.method, self.penalty, self.workers = method, penalty, workers
        rows = len(table.times)
        thinned = method.bandwidth is None and len(scored) < rows and rows > 2 * HEAT
        self.heat, self.final = (HEAT, min(FINAL, rows)) if thinned else (rows, rows)
        self.samples = {count: _sample(table, scored, count) for count in {self.heat, self.final}}
        cv = mean_errors(table, scored, method.theiler).mean()
        linear = linear_errors(table.columns(()), scored).mean()
        self.scores: dict[Subset, Score] = {(): Score(float(cv), float(linear), np.nan, rows)}

    def error(self, subset: Subset) -> float:
        """The lower of the kernel's and the line's, unless a bandwidth asks for the kernel."""
        cv, linear, *_ = self.scores[subset]
        return min(cv, linear) if self.method.bandwidth is None else cv

    def ranked_with(self, subsets: Iterable[Subset]) -> list[Subset]:
        """Try some more, and return all those tried, best first."""
        new = [subset for subset in dict.fromkeys(subsets) if subset not in self.scores]
        self._score_all(new)
        # Few neighbours tell against larger subsets, so each size has its own finalists.
        standing = self._standing(new)
        for size in {*map(len, new)}:
            best = [subset for subset in standing if len(subset) == size][:FINALISTS]
            self._finish(each for each in best if standing[each] < min(standing.values()) + NEAR)
        while True:
            ranking = [*self._standing([*self.scores])]
            # A lag stays only if it beats its own absence on equal terms.
            if not self._finish({ranking[0], *one_fewer(ranking[0])} & self.scores.keys()):
                return ranking

    def _standing(self, subsets: list[Subset]) -> dict[Subset, float]:
        errors = np.array([self.error(subset) for subset in [(), *subsets]])
        values = criterion(errors, np.array([0, *map(len, subsets)]), self.penalty)[1:]
        return {subsets[k]: values[k] for k in values.argsort(kind="stable")}

    def _finish(self, subsets: Iterable[Subset]) -> bool:
        """Score some of those tried against all the final's neighbours. False if they all were."""
        unfinished = [each for each in subsets if self.scores[each].neighbors < self.final]
        self._score_all(unfinished)
        return bool(unfinished)

    def _score_all(self, subsets: list[Subset]) -> None:
        found = run(self._score, subsets, self.workers, "Trying lags")
        self.scores.update(zip(subsets, found, strict=True))

    def _score(self, subset: Subset) -> Score:
        """In the heat; or in the final, if it has run that."""
        count, guess = self.heat, None
        if subset in self.scores:
            count = self.final
            guess = narrowed(self.scores[subset].bandwidth, len(subset), count / self.heat)[None]
        table, scored, neighbors = self.samples[count]
        table = table.columns(subset)
        found = self.method.score(table, scored, neighbors=neighbors, guesses=guess)
        cv, linear = found.left_out[0].mean(), linear_errors(table, scored)[-1].mean()
        return Score(float(cv), float(linear), float(found.bandwidths[0]), count)


def one_fewer(subset: Subset) -> list[Subset]:
    """The subset without each of its lags in turn."""
    return [tuple(k for k in subset if k != dropped) for dropped in subset]


def _sample(table: LagTable, scored: Integers, count: int) -> tuple[LagTable, Integers, Integers]:
    """A table of only the scored rows and `count` neighbours, and where each are in it."""
    neighbors = evenly(len(table.times), count)
    kept = np.union1d(scored, neighbors)
    return table.take(kept), kept.searchsorted(scored), kept.searchsorted(neighbors)
