"""How a search's equation forecasts values that the search never saw, beside a linear AR."""

from collections.abc import Callable
from itertools import count
from math import exp
from typing import NamedTuple

import numpy as np

from lagspace.building.search import Builder, Found
from lagspace.models.ar import AR, ar_by_aic
from lagspace.models.polynomial import Polynomial
from lagspace.models.terms import is_curved, lags_of
from lagspace.series.lags import SERIES, Lag
from lagspace.series.patterns import trend_share
from lagspace.series.recording import Recording
from lagspace.series.scale import is_exact
from lagspace.series.splits import evenly

#: The share of the rows, the latest, that is held out; and the most of them that are scored.
HELD_OUT, MOST_SCORED = 0.25, 100_000
#: An equation gives way to an AR that errs this much less, after their charges.
WORTHWHILE = 0.015
#: A clear win on the held-out rows is by this deviance, or chance would often decide. However
#: few they are, this ratio of errors is clear.
CLEAR, PLAIN_RATIO = 15, 1.3
#: Where a line in time explains this share of the variance, the series is leaving the range that
#: an equation knows. On business series, 0.2 was safer than 0.5.
TRENDING = 0.2


class Validation(NamedTuple):
    """Root mean square one-step errors on the held-out rows, in x's own units."""

    rows: int
    #: Of the equation, of the AR with the lowest AIC, and of that AR `with_lags_of` the equation.
    rmse: float
    linear_rmse: float
    rival_rmse: float

    def is_clear(self, winner: float, loser: float) -> bool:
        """Whether one error is clearly less than another."""
        ratio = exp(max(3 * WORTHWHILE, CLEAR / (2 * max(self.rows, 1))))
        return loser > winner * min(ratio, PLAIN_RATIO)


def validate(
    search: Callable[[Recording], Polynomial], builder: Builder, recording: Recording, delay: int
) -> Validation:
    """Run a search again, and choose an AR, with only the earlier rows."""
    times = recording.times(builder.lags)
    later = times[-max(1, round(HELD_OUT * len(times))) :]
    earlier, later = recording.before(later[0]), later[evenly(len(later), MOST_SCORED)]
    if not builder.suffices(earlier):
        return Validation(0, np.nan, np.nan, np.nan)
    equation, linear = search(earlier), lowest_aic(builder, earlier, delay)
    models = equation, linear.fit(earlier), with_lags_of(equation, linear).fit(earlier)
    errors = [recording.values[later] - m.evaluate(recording.past(m.inputs, later)) for m in models]
    exact = [is_exact(np.append(each, 0), recording.present) for each in errors]
    rmse = np.where(exact, 0, np.sqrt(np.mean(np.square(errors), axis=1)))
    return Validation(len(later), *rmse.tolist())


def lowest_aic(builder: Builder, recording: Recording, delay: int) -> AR:
    """The unfitted AR with the lowest AIC, within the lags that were searched."""
    most = next(k for k in count() if Lag(SERIES, (k + 1) * delay) not in builder.lags)
    return ar_by_aic(recording, delay, most)


def with_lags_of(equation: Polynomial, ar: AR) -> AR:
    """An AR that also reads what an equation does, such as a far season or a driver."""
    return AR([lag.public for lag in sorted({*ar.inputs, *equation.inputs})] or 0)


def forecasts_worse(
    model: Polynomial, validation: Validation, recording: Recording, delay: int
) -> bool:
    """Whether an equation lost clearly; or might not follow a trend, and did not win clearly."""
    own, rival = validation.rmse, validation.rival_rmse
    curves = filter(is_curved, model.terms)
    straight = all(lag.is_driver for lag in lags_of(curves)) and not model.transform.name
    anchored = any(lag.is_driver or lag.steps == delay for lag in model.inputs)
    unproven = own > 0 and not (straight and anchored) and not validation.is_clear(own, rival)
    if unproven and trend_share(recording.present, recording.times(())) > TRENDING:
        return True
    return validation.is_clear(rival, own)


def fits_worse(builder: Builder, found: Found, ar: Polynomial, recording: Recording) -> bool:
    """Whether an AR's many small terms, none of which pays for itself, together beat an equation.

    On a short series one product can stand in for several of them, and then extrapolates badly.
    So curves and scales pay in full, and a linear term pays the 1 that a useless one gains.
    """
    own, linear = builder.deviances([found.model, ar], recording)
    gain = own + found.lenient_charge - linear - len(ar.terms)
    return bool(gain > 2 * WORTHWHILE * found.model.rows)
