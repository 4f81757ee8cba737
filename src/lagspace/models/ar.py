"""The linear autoregression, and the choice of its order."""

from math import log10

import numpy as np

from lagspace.models import least_squares
from lagspace.models.polynomial import Polynomial
from lagspace.runtime.types import Lags
from lagspace.series.lags import consecutive, lags_argument
from lagspace.series.recording import Recording
from lagspace.series.splits import evenly

MAX_AIC_ORDER = 30
AIC_ROWS = 20_000


class AR(Polynomial):
    """A linear autoregression with an intercept, fitted by least squares.

    Parameters
    ----------
    lags : int or sequence
        The order, or the lags themselves. A driver's lag is ``("name", k)``.
    delay : int
        The spacing of the lags, when `lags` is a number.

    Notes
    -----
    The model is x = c + Σ aₖ xk + noise. It has the attributes of a `Polynomial`.

    Examples
    --------
    >>> import lagspace as ls
    >>> ls.AR(2).fit(ls.datasets.sunspots())
    AR(2): x = 14.91 + 1.392 x1 - 0.6903 x2
    """

    def __init__(self, lags: Lags, *, delay: int = 1) -> None:
        super().__init__(lags=lags, delay=delay)

    def __str__(self) -> str:
        return f"AR({lags_argument(self.inputs)})"


def ar_by_aic(recording: Recording, delay: int = 1, most: int | None = None) -> AR:
    """The unfitted AR whose order has the lowest AIC, with every order scored on the same rows.

    `most` is an order that the caller knows the gaps to afford.
    """
    length = len(recording.times((), least=4))
    # However gappy the series, half its rows must survive the longest order and a few more lags.
    afforded = recording.affordable(delay) - 3 if most is None else most
    lags = consecutive(min(afforded, int(10 * log10(length)), length // 10, MAX_AIC_ORDER), delay)
    times = recording.times(lags)
    table = recording.table(lags, times[evenly(len(times), AIC_ROWS)])
    # Errors less than a delay apart share their shocks, so only rows that far apart count.
    independent = min(len(table.times), len(np.unique(times // delay)))
    return AR(least_squares.order_by_aic(table.past, table.target, independent)[0], delay=delay)
