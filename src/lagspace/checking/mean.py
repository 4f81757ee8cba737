"""The mean verdict: could a better model predict the value?

If so, residuals agree in sign where the past is alike, and Σ r_i r_j over the pairs that are
close in a lag is too large. Replicates flip the residuals' signs, which keeps any pattern in
their size, so changing volatility raises no alarm.
"""

from collections.abc import Sequence
from functools import partial
from itertools import combinations

import numpy as np

from lagspace.bootstrap.resample import resample
from lagspace.bootstrap.stepdown import Family, step_down
from lagspace.bootstrap.surrogates import flipped
from lagspace.checking.regression import Regression
from lagspace.checking.settings import Settings
from lagspace.neighbors.products import LANES, Neighborhoods
from lagspace.runtime.types import Floats
from lagspace.series.lags import Lag, most_recent

#: Each lag is tested at these radii, in robust standard deviations.
RADII = (0.4, 0.8, 1.6)
#: Interactions are sought among this many of the most recent lags.
INTERACTING_LAGS = 12
#: Touching cells of this width reach as far, on average, as a radius of 0.9.
CELL = 0.6


def interacting(lags: Sequence[Lag]) -> list[tuple[int, int]]:
    """The pairs of lags that are tested together, by position."""
    return list(combinations(most_recent(lags, INTERACTING_LAGS), 2))


def judge_mean(
    regression: Regression, pairs: Sequence[tuple[int, int]], settings: Settings
) -> Family:
    """The evidence against each lag, and then against each of `pairs`."""
    neighborhoods = Neighborhoods(regression.lag_variables, RADII, pairs, CELL)
    residuals = regression.residuals / regression.residuals.std()
    replicates = resample(
        partial(_replicate_scores, regression, neighborhoods, residuals),
        settings.n_resamples,
        len(residuals),
        settings.mean_seed,
        settings.workers,
        least=LANES,
    )
    sizes = [len(RADII)] * len(regression.lag_variables) + [1] * len(pairs)
    observed = neighborhoods.scores(residuals[np.newaxis])
    return step_down(observed, replicates, sizes, settings.level)


def _replicate_scores(
    regression: Regression,
    neighborhoods: Neighborhoods,
    residuals: Floats,
    generator: np.random.Generator,
    size: int,
) -> Floats:
    errors = flipped(residuals, generator, size)
    errors -= regression.project(errors)
    return neighborhoods.scores(errors)
