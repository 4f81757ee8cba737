"""Rules that take a channel's recent past to its next values."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from lagspace.forecasting.library import Baseline, Library, Training
from lagspace.models.model import Model
from lagspace.runtime.types import Floats, Integers
from lagspace.series.lags import Lag, reach
from lagspace.series.splits import evenly, folds
from lagspace.smoothing.local import LocalFit
from lagspace.smoothing.process import GaussianProcess, Kernel

#: The blocks of time that a global process, and a user's model, are refitted without.
PROCESS_BLOCKS, MODEL_BLOCKS = 16, 5


class Rule(ABC):
    """A fitted map from some lags to the next values."""

    inputs: tuple[Lag, ...]
    #: The coefficients that were fitted to all the rows, even in held-out forecasts.
    parameters = 0
    #: The rows that it can't be trusted far from, if any.
    support: Library | None = None

    @abstractmethod
    def predict(self, past: Floats, clock: Floats | None = None) -> Floats:
        """The next values, (row, step). Given the rows' times, they are held out."""


class Linear(Rule):
    """Least squares."""

    def __init__(self, library: Library) -> None:
        self.library, self.inputs = library, library.coordinates.lags
        self.parameters = library.points.shape[1]

    def predict(self, past: Floats, clock: Floats | None = None) -> Floats:
        """The next values, (row, step)."""
        library = self.library
        return library.coordinates.unwarped(library.plane(library.locate(past)))

    def __str__(self) -> str:
        return f"linear AR in {self.library.coordinates}"


class Local(Rule):
    """A fit to the nearest neighbours, of what a global baseline leaves."""

    def __init__(self, library: Library, fit: LocalFit) -> None:
        self.library = self.support = library
        self.fit, self.inputs = fit, library.coordinates.lags
        self.baseline = library.line if fit.width else library.plane
        self.parameters = len(self.baseline.slopes)
        self.largest = 1.5 * np.abs(self.baseline.residuals).max(axis=0)

    def predict(self, past: Floats, clock: Floats | None = None) -> Floats:
        """The next values, (row, step). Given the rows' times, they are held out."""
        return predict_together([self], past, clock)[0]

    def __str__(self) -> str:
        return f"{self.fit} in {self.library.coordinates}"


def predict_together(rules: Sequence[Local], past: Floats, clock: Floats | None) -> list[Floats]:
    """The predictions of local rules that share a library, from one search for neighbours."""
    library, most = rules[0].library, max(rule.fit.neighbors for rule in rules)
    queries = library.locate(past)
    nearest = library.nearest.query(queries @ library.axes, most, clock, library.theiler)[1]
    predictions = []
    for rule in rules:
        local = rule.fit.apply(library.points, rule.baseline.residuals, queries, nearest)
        warped = rule.baseline(queries) + local.clip(-rule.largest, rule.largest)
        predictions.append(library.coordinates.unwarped(warped))
    return predictions


class Blocks:
    """Consecutive blocks of rows, and the rows that remain when each is held out."""

    def __init__(self, clock: Floats, count: int, theiler: int) -> None:
        parts = folds(clock.astype(np.intp), count, theiler)
        self.kept = [kept for kept, _ in parts]
        self.starts = np.array([clock[block[0]] for _, block in parts[1:]])

    def of(self, clock: Floats) -> Integers:
        """The block that each time falls in."""
        return self.starts.searchsorted(clock, side="right")


class Process(Rule):
    """One Gaussian process for the whole library, or for `cap` evenly spread rows of it."""

    def __init__(self, library: Library, baseline: Baseline, kernel: Kernel, cap: int) -> None:
        self.library = self.support = library
        self.baseline, self.inputs = baseline, library.coordinates.lags
        rows = evenly(len(library.points), cap)
        self.blocks = Blocks(library.clock[rows], PROCESS_BLOCKS, library.theiler // 4)
        left_out = [np.delete(np.arange(len(rows)), kept) for kept in self.blocks.kept]
        self.process = GaussianProcess(
            library.points[rows], baseline.residuals[rows], kernel, left_out
        )
        self.parameters = 1 + len(set(kernel.rates))

    @classmethod
    def anisotropic(cls, library: Library, cap: int) -> "Process":
        """The process with the likeliest length scale for each coordinate."""
        points, target = library.points, library.line.residuals[:, 0]
        return cls(
            library, library.line, Kernel.tuned(points, target, np.eye(points.shape[1])), cap
        )

    def predict(self, past: Floats, clock: Floats | None = None) -> Floats:
        """The next values, (row, step). Given the rows' times, they are held out."""
        library, queries = self.library, self.library.locate(past)
        if clock is None:
            rest = self.process.predict(queries)
        else:
            rest = self.process.held_out(queries, self.blocks.of(clock))
        return library.coordinates.unwarped(self.baseline(queries) + rest)

    def __str__(self) -> str:
        return f"global Gaussian process in {self.library.coordinates}"


class Given(Rule):
    """A user's model, fitted afresh."""

    def __init__(self, model: Model, training: Training) -> None:
        recording, self.inputs = training.recording, model.inputs
        margin = min(reach(model.inputs), training.theiler)
        least = (model.least_rows + 2 * margin + 1) * MODEL_BLOCKS // (MODEL_BLOCKS - 1) + 1
        times = recording.times(model.inputs, max(least, MODEL_BLOCKS))
        table = recording.table(model.inputs, times)
        self.model, self.blocks = model.fit_table(table), Blocks(table.clock, MODEL_BLOCKS, margin)
        self.without = [model.fit_table(table.take(kept)) for kept in self.blocks.kept]

    def predict(self, past: Floats, clock: Floats | None = None) -> Floats:
        """The next value, (row, 1). Given the rows' times, it is held out."""
        with np.errstate(all="ignore"):
            if clock is None:
                return self.model.evaluate(past)[:, np.newaxis]
            blocks, predictions = self.blocks.of(clock), np.empty((len(past), 1))
            for block in set(blocks.tolist()):
                predictions[blocks == block, 0] = self.without[block].evaluate(
                    past[blocks == block]
                )
        return predictions

    def __str__(self) -> str:
        return "the given model"
