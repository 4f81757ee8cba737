"""How a search's equation forecasts values that the search never saw, beside a linear AR."""

from collections.abc import Callable
from itertools import count
from math import log
from typing import NamedTuple

import numpy as np

from lagspace.building.search import Builder, Found
from lagspace.models.ar import ar_by_aic
from lagspace.models.polynomial import Polynomial
from lagspace.models.terms import lags_of
from lagspace.series.lags import SERIES, Lag
from lagspace.series.patterns import trend_share
from lagspace.series.recording import Recording
from lagspace.series.scale import is_exact
from lagspace.series.splits import evenly

#: The share of the rows, the latest, that is held out; and the most of them that are scored.
HELD_OUT, MOST_SCORED = 0.25, 100_000
#: An equation gives way to an AR that errs this much less, by AIC or held out.
WORTHWHILE = 0.015
#: Held out, the AR must also win by this deviance, or chance would often decide.
CLEAR = 15
#: Where a line in time explains this share of the variance, curves must cut the AR's held-out
#: error to this share. On business series that halved the equations that erred 10% more.
TRENDING, DEMANDED = 0.5, 0.9


class Validation(NamedTuple):
    """Root mean square one-step errors on the held-out rows, in x's own units."""

    rows: int
    rmse: float
    linear_rmse: float

    @property
    def favours_linear(self) -> bool:
        """Whether the AR is clearly the better."""
        if not self.rmse > self.linear_rmse > 0:
            return False
        gain = log(self.rmse / self.linear_rmse)
        return gain > max(3 * WORTHWHILE, CLEAR / (2 * self.rows))


def validate(
    search: Callable[[Recording], Polynomial], builder: Builder, recording: Recording, delay: int
) -> Validation:
    """Run a search again, and choose an AR, with only the earlier rows."""
    times = recording.times(builder.lags)
    later = times[-max(1, round(HELD_OUT * len(times))) :]
    earlier, later = recording.before(later[0]), later[evenly(len(later), MOST_SCORED)]
    if not builder.suffices(earlier):
        return Validation(0, np.nan, np.nan)
    rivals = search(earlier), linear_rival(builder, earlier, delay)
    errors = [recording.values[later] - m.evaluate(recording.past(m.inputs, later)) for m in rivals]
    exact = [is_exact(np.append(each, 0), recording.present) for each in errors]
    rmse = np.where(exact, 0, np.sqrt(np.mean(np.square(errors), axis=1)))
    return Validation(len(later), *rmse.tolist())


def linear_rival(builder: Builder, recording: Recording, delay: int) -> Polynomial:
    """The fitted AR with the lowest AIC, within the lags that were searched."""
    most = next(k for k in count() if Lag(SERIES, (k + 1) * delay) not in builder.lags)
    return ar_by_aic(recording, delay, most).fit(recording)


def extrapolates(model: Polynomial, validation: Validation, recording: Recording) -> bool:
    """Whether a trend will carry curves, or a scale, of no proven use out of their range."""
    curves = [term for term in model.terms if term[1:] or term[0].is_threshold]
    straight = all(lag.is_driver for lag in lags_of(curves)) and not model.transform.name
    if straight or not validation.rmse > DEMANDED * validation.linear_rmse:
        return False
    return trend_share(recording.present, recording.times(())) > TRENDING


def fits_worse(builder: Builder, found: Found, ar: Polynomial, recording: Recording) -> bool:
    """Whether an AR's many small terms, none of which pays for itself, together beat an equation.

    On a short series one product can stand in for several of them, and then extrapolates badly.
    So the equation's curves and scale must pay in full against the whole AR.
    """
    own, linear = builder.deviances([found.model, ar], recording)
    gain = own + found.lenient_charge - linear - 2 * len(ar.terms)
    return bool(gain > 2 * WORTHWHILE * found.model.rows)
