"""What every model can do."""

import copy
from abc import ABC, abstractmethod
from typing import Any, NamedTuple, Self

import numpy as np

from lagspace.models.scales import PLAIN, Scale
from lagspace.models.simulation import time_line
from lagspace.runtime.arguments import MAX_POINTS, check_integer
from lagspace.runtime.seeds import spawned
from lagspace.runtime.types import Floats, Integers, LagLike, Seed, SeriesLike
from lagspace.runtime.workers import checkpoint
from lagspace.series.inputs import as_recording
from lagspace.series.lags import SERIES, Lag
from lagspace.series.recording import LagTable, Recording

#: A path has diverged once it is this many times the size of the data.
DIVERGED = 1e6


class Assessment(NamedTuple):
    """A model set against the rows that it is to be tested on."""

    #: Fitted; None where only predictions were given.
    model: "Model | None"
    #: What is tested.
    predictions: Floats
    #: What is scored: each row's prediction made without that row, where the model can do so.
    held_out: Floats
    #: (row, term): what the model's own fitting would take out of any replicate's errors.
    terms: Floats | None = None


class Model(ABC):
    """A rule that predicts each value of a series from some lags of it and of its drivers.

    This is the base of `AR`, `Polynomial`, `KernelAR`, `Regressor` and `Function`.

    Attributes
    ----------
    rows : int
        The number of rows that the model was fitted on.
    is_fitted : bool
        Whether it can predict.
    """

    inputs: tuple[Lag, ...]
    rows = 0
    is_fitted = False
    #: Whether a test fits the model again to each replicate.
    refitted = False
    #: The rows that it was fitted on.
    training: LagTable
    #: The scale on which its noise is added. It reads and predicts x itself, whatever this is.
    transform: Scale = PLAIN

    @property
    def lags(self) -> tuple[LagLike, ...]:
        """The lags that the model reads, in samples. A driver's is ``("name", k)``."""
        return tuple(lag.public for lag in self.inputs)

    def fit(self, x: SeriesLike, *, exog: Any = None) -> Self:
        """Fit the model to a series.

        Parameters
        ----------
        x : series
            The training data: one series, or a list of trials.
        exog : mapping or DataFrame, optional
            The drivers that the model reads.

        Returns
        -------
        Model
            A new model of the same form. This one is unchanged.
        """
        recording = as_recording(x, exog)
        times = recording.times(self.inputs, self.least_rows)
        return self.fit_table(recording.table(self.inputs, times))

    def predict(self, x: SeriesLike, *, exog: Any = None) -> Any:
        """Predict each value of a series from the values before it.

        Parameters
        ----------
        x : series
            One series, or a list of trials.
        exog : mapping or DataFrame, optional
            The drivers that the model reads.

        Returns
        -------
        ndarray or list of ndarray
            As long as `x`, with NaN where a lag is missing. A list of trials gives a list.
        """
        self._require_fitted("predict(x)")
        recording = as_recording(x, exog, vary=False)
        table = recording.table(self.inputs, recording.predictable(self.inputs))
        predictions = self._predict(table) if len(table.times) else table.target
        return recording.restore(recording.spread(predictions, table.times))

    def simulate(
        self, n: int, *, start: SeriesLike | None = None, exog: Any = None, rng: Seed = None
    ) -> Floats:
        """Run the fitted model forward, adding a residual drawn at random at each step.

        Parameters
        ----------
        n : int
            The number of steps.
        start : array_like, optional
            The values before the first step, oldest first. By default, the path continues
            from the last row that the model was fitted on.
        exog : mapping or DataFrame, optional
            The drivers at the `n` steps, with their earlier values taken from the training
            data; or at the times of `start` and then the steps.
        rng : int or Generator, optional
            The seed.

        Returns
        -------
        ndarray
            The `n` new values, in x's own units.

        Raises
        ------
        ValueError
            If the path diverges.

        Notes
        -----
        Residuals are drawn independently, on the model's own scale, so the path has none of
        the changing volatility that the data may have.

        Examples
        --------
        >>> import lagspace as ls
        >>> model = ls.Polynomial("x1^2 + x2").fit(ls.datasets.henon(200, rng=0))
        >>> model.simulate(3, start=[0, 0], rng=0).round(3)
        array([ 1.   , -0.4  ,  1.076])
        """
        n = check_integer("n", n, most=MAX_POINTS)
        if not self.rows:
            raise ValueError(f"{self} has no residuals to draw; use model.fit(x).simulate(n).")
        model, line = self.on_own_scale(time_line(self.training, n, start, exog))
        residuals = model.training.target - model._predict(model.training)
        times = np.arange(len(line.values))[-n:]
        path = model.iterate(line, times, spawned(rng).choice(residuals, (1, n)))[0, times]
        wild = ~(np.abs(path) < DIVERGED * np.nanmax(np.abs(line.values)))
        path = self.transform.inverse(np.where(wild, 0, path))
        wild |= path > DIVERGED * np.abs(self.training.target).max()
        if wild.any():
            raise ValueError(
                f"The simulation of {self} diverges at step {wild.argmax() + 1:,}: the model is "
                "unstable, or noise threw it outside the range where it holds. Try fewer steps or "
                "another seed, or thresholds in place of powers."
            )
        return path

    @property
    def least_rows(self) -> int:
        """The fewest rows that the model can be fitted on."""
        return len(self.inputs) + 2

    @abstractmethod
    def fit_table(self, table: LagTable) -> Self:
        """A new model, fitted to a lag table."""

    @abstractmethod
    def evaluate(self, past: Floats) -> Floats:
        """The prediction for each row of `past`, (row, lag)."""

    def design(self, past: Floats) -> Floats:
        """The values of the terms that the model is known to hold, (row, term)."""
        return past[:, :0]

    def on_own_scale(self, recording: Recording) -> tuple[Self, Recording]:
        """The model of y = g(x) and the recording of y, where g is the model's `transform`."""
        if not self.transform.name:
            return self, recording
        self.transform.require(recording.values)
        model = self._with(transform=PLAIN)
        if self.rows:
            model.training = self.transform.table(self.training)
        return model, recording.including({SERIES: self.transform.forward(recording.values)})

    def for_testing(self, recording: Recording) -> Self:
        """The model as a test on this recording takes it, which settles `refitted`."""
        return self

    def assess(self, table: LagTable) -> Assessment:
        """Predict a table's rows for a test, fitting the model to them first if need be."""
        model = self if self.is_fitted else self.fit_table(table)
        predictions = model.evaluate(table.past)
        return Assessment(model, predictions, predictions)

    def predict_each(self, past: Floats, targets: Floats) -> Floats:
        """The predictions of a batch of replicates: (batch, row, lag) and (batch, row)."""
        return self.evaluate(past.reshape(targets.size, past.shape[-1])).reshape(targets.shape)

    def iterate(self, recording: Recording, times: Integers, shocks: Floats) -> Floats:
        """Series, (batch, time), in which each of `times` is the prediction plus a shock."""
        series = np.tile(recording.values, (len(shocks), 1))
        bound = DIVERGED * np.nanmax(np.abs(recording.values))
        with np.errstate(all="ignore"):
            for k in range(len(times)):
                checkpoint()
                past = recording.past(self.inputs, times[k : k + 1], series)[:, 0]
                # Estimators refuse infinity, so a diverging replicate is held at the bound.
                value = np.nan_to_num(self.evaluate(past) + shocks[:, k], nan=bound)
                series[:, times[k]] = value.clip(-bound, bound)
        return series

    def _predict(self, table: LagTable) -> Floats:
        return self.evaluate(table.past)

    def _require_fitted(self, use: str) -> None:
        if not self.is_fitted:
            raise ValueError(f"{self} is not fitted yet; use model.fit(x).{use}.")

    def _with(self, **attributes: Any) -> Self:
        """A copy with some attributes changed."""
        changed = copy.copy(self)
        vars(changed).update(attributes)
        return changed

    def _fitted(self, table: LagTable, **attributes: Any) -> Self:
        return self._with(
            **{"training": table, **attributes}, is_fitted=True, rows=len(table.times)
        )
