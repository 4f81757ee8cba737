"""The search for terms, run over the scales of a series and around its outliers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import comb, log
from typing import NamedTuple, Self

import numpy as np

from lagspace.building.outliers import far_out, misrecorded
from lagspace.models import least_squares
from lagspace.models.polynomial import Polynomial
from lagspace.models.scales import PLAIN, SCALES, Scale
from lagspace.models.terms import MAX_DEGREE, Term, is_curved
from lagspace.runtime.arguments import check_integer
from lagspace.runtime.types import Floats, Workers
from lagspace.runtime.workers import run
from lagspace.selection.library import Vocabulary
from lagspace.selection.terms import TermSearch
from lagspace.series.artifacts import MOST_SPIKES
from lagspace.series.lags import SERIES, Lag
from lagspace.series.recording import LagTable, Recording
from lagspace.series.scale import EPSILON, is_constant

LEAST_ROWS, MOST_PRODUCTS = 20, 100_000
#: Nonlinear terms take the nearest lags: so many of each channel, and so many in all.
CURVED_EACH, CURVED = 12, 36
#: The search is repeated at most this often as outliers come to light.
PASSES = 4
#: The powers of the mean that the noise's variance may follow.
POWERS = np.linspace(0, 2, 5)


class Found(NamedTuple):
    """An equation, fitted to the rows that were searched."""

    model: Polynomial
    #: What its terms and its scale were charged; and the same with 1 for a linear term.
    charge: float
    lenient_charge: float


@dataclass(frozen=True)
class Builder:
    """How to search."""

    #: The nearest first.
    lags: tuple[Lag, ...]
    vocabulary: Vocabulary
    max_rows: int | None

    @classmethod
    def of(cls, lags: Sequence[Lag], degree: int, thresholds: bool, max_rows: int | None) -> Self:
        """From the user's options."""
        degree = check_integer("degree", degree, most=MAX_DEGREE)
        if not isinstance(thresholds, bool | np.bool_):
            raise TypeError(f"thresholds must be True or False, not {thresholds!r}.")
        curved = min(len(lags), CURVED_EACH * len({lag.channel for lag in lags}), CURVED)
        if (count := comb(curved + degree, degree)) > MOST_PRODUCTS:
            raise ValueError(
                f"{curved} lags have {count:,} products up to degree {degree}, and the limit is "
                f"{MOST_PRODUCTS:,}; lower degree or max_lag."
            )
        vocabulary = Vocabulary(degree, bool(thresholds), curved=curved)
        return cls(_nearest_first(lags), vocabulary, max_rows)

    def widened(self, further: Iterable[Lag]) -> Self:
        """The search with further lags, and curves in as many as the limits allow."""
        lags, degree = _nearest_first({*self.lags, *further}), self.vocabulary.degree
        counts = range(1, min(len(lags), CURVED) + 1)
        curved = max(k for k in counts if comb(k + degree, degree) <= MOST_PRODUCTS)
        return replace(self, lags=lags, vocabulary=replace(self.vocabulary, curved=curved))

    def table(self, recording: Recording) -> LagTable:
        """The rows that a search uses."""
        times = recording.times(self.lags, LEAST_ROWS)
        return recording.table(self.lags, times[recording.thinned(times, self.max_rows)])

    def best(self, recording: Recording, workers: Workers) -> tuple[Found, Recording]:
        """The best equation on any scale, and the recording without its misrecorded values."""
        likeliest, *others = self.scales(recording)
        found, clean = self.around_outliers(recording, likeliest)
        if others:
            rivals = [found, *run(partial(self.on_scale, clean), others, workers, "Searching")]
            deviances = self.deviances([each.model for each in rivals], clean)
            found = rivals[np.argmin(deviances + [each.charge for each in rivals])]
        return found, clean

    def on_scale(self, recording: Recording, scale: Scale, rows: LagTable | None = None) -> Found:
        """The best equation on one scale, for some of a recording's `rows` or for all."""
        table = rows or self.table(recording)
        search = TermSearch(
            scale.table(table), replace(self.vocabulary, centred=scale.name == "log")
        )
        terms = sorted(search.best()[-1].terms, key=_reading_order)
        model, for_scale = Polynomial.of(terms, scale), log(search.rows) * bool(scale.name)
        model = model.fit_table(table.columns([*map(self.lags.index, model.inputs)]))
        curved = [*filter(is_curved, terms)]
        lenient = search.charges.of_model(curved) + len(terms) - len(curved)
        return Found(model, search.charges.of_model(terms) + for_scale, lenient + for_scale)

    def around_outliers(self, recording: Recording, scale: Scale) -> tuple[Found, Recording]:
        """The best equation on one scale, and the recording without its misrecorded values."""
        clean, most = recording, max(1, MOST_SPIKES * len(recording.present))
        # A wild lag could mislead the first search, so that goes without them. It keeps wild
        # targets, which a threshold may explain.
        table, far = self.table(recording), far_out(scale.forward(recording.values))
        own = [lag for lag in self.lags if not lag.is_driver]
        tame = np.flatnonzero(~recording.past(own, table.times, far.astype(float)).any(axis=1))
        is_partial = max(LEAST_ROWS, len(table.times) // 2) <= len(tame) < len(table.times)
        found = self.on_scale(recording, scale, table.take(tame) if is_partial else table)
        for _ in range(PASSES):
            wrong = misrecorded(found.model, clean)
            cleaner = clean.without(wrong)
            few = len(recording.present) - len(cleaner.present) <= most
            if len(wrong) and few and self.suffices(cleaner):
                clean = cleaner
            elif not is_partial:
                break
            found, is_partial = self.on_scale(clean, scale), False
        # With no memory, a series can't show that a value was out of place.
        return found, clean if any(not lag.is_driver for lag in found.model.inputs) else recording

    def suffices(self, recording: Recording) -> bool:
        """Whether there is enough to search."""
        times = recording.predictable([Lag(SERIES, 0), *self.lags])
        return len(times) >= LEAST_ROWS and not is_constant(recording.values[times])

    def scales(self, recording: Recording) -> list[Scale]:
        """The series' own scale, after any on which a simple fit is likelier."""
        admitted = [scale for scale in SCALES.values() if scale.admits(recording.values).all()]
        if len(admitted) == 1:
            return admitted
        table, deviances = self.table(recording), {}
        for scale in admitted:
            scaled = scale.table(table)
            near = (scaled.past[:, :2] - scaled.past[:, :2].mean(axis=0)) / scaled.scales[:2].clip(
                1e-300
            )
            design = np.column_stack(
                [scaled.past, near**2, near.prod(axis=1) * (len(self.lags) > 1)]
            )
            rss = least_squares.nested_errors(design, scaled.target)[-1] + 1e-300
            slopes = scale.slope(np.maximum(table.target, _least_positive(table.target) / 4))
            deviances[scale] = len(slopes) * log(rss) - 2 * np.log(slopes).sum()
        limit = deviances[PLAIN] - log(len(table.times))
        return sorted(
            [PLAIN, *(s for s in admitted if deviances[s] < limit)], key=deviances.__getitem__
        )

    def deviances(self, models: Sequence[Polynomial], recording: Recording) -> Floats:
        """n ln(RSS) for each fitted model, in x's own units.

        All the errors are weighted alike, by the power of the first model's mean that their
        variance follows. So a scale wins by its mean, and not by the shape of its noise.
        """
        table = self.table(recording)
        means = np.array([m.evaluate(recording.past(m.inputs, table.times)) for m in models])
        floor = 1e-20 * table.target.var() + (16 * EPSILON * table.target) ** 2
        squares, weights = (table.target - means) ** 2 + floor, np.ones((1, len(table.times)))
        if models[0].transform.name:
            logs = np.log(np.maximum(means[0], 1e-300))
            weights = np.exp(-np.outer(POWERS, logs - logs.mean()))
        likeliest = weights[np.argmin(weights @ squares[0])]
        return np.array(len(table.times) * np.log(squares @ likeliest))


def _nearest_first(lags: Iterable[Lag]) -> tuple[Lag, ...]:
    return tuple(sorted(lags, key=lambda lag: (lag.steps, lag)))


def _least_positive(values: Floats) -> float:
    return float(values[values > 0].min())


def _reading_order(term: Term) -> tuple[bool, int, Term]:
    return term[0].is_threshold, len(term) * (not term[0].is_threshold), term
