"""P(the target is close | the given columns are close): a ratio of two counts."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from lagspace.neighbors.columns import Variable
from lagspace.neighbors.pairs import count_close
from lagspace.results.result import Result, result, undecided
from lagspace.runtime.arguments import MAX_LAGS, check_integer, check_positive
from lagspace.runtime.options import check_option
from lagspace.runtime.types import SeriesLike, Workers
from lagspace.series.inputs import align, as_recording
from lagspace.series.lags import SERIES
from lagspace.series.scale import require_variation
from lagspace.series.values import as_columns, per_column


@result
class ConditionalProbability(Result):
    """The share of the pairs close in the given columns that are close in the target too."""

    value: float
    #: Pairs close in the target and in the given columns.
    pairs: int
    #: Pairs close in the given columns.
    given_pairs: int
    rows: int

    @property
    def conclusion(self) -> str:
        """The finding, in one sentence."""
        if not self.given_pairs:
            return "No pair is close in the given columns, so the probability is undefined."
        return (
            f"P = {self.value:.4g}: of {self.given_pairs:,} pairs that meet the condition, "
            f"{self.pairs:,} are close in the target ({self.rows:,} rows)."
        )

    def to_frame(self) -> pd.DataFrame:
        """The probability and its counts, as one row."""
        return pd.DataFrame([vars(self)])

    def _display(self) -> pd.DataFrame:
        return pd.DataFrame()

    def __float__(self) -> float:
        return self.value


def conditional_probability(
    target: SeriesLike,
    given: SeriesLike = None,
    *,
    mu: ArrayLike = 0.4,
    radius: ArrayLike | None = None,
    theiler: int = 0,
    workers: Workers = 1,
) -> ConditionalProbability:
    """The probability that two times are close in `target`, given that they are in `given`.

    Parameters
    ----------
    target : series
        One series, or a list of trials.
    given : array_like, shape (n,) or (n, m), optional
        The conditions, row for row with `target`. With none, the probability is unconditional.
    mu : float or sequence of float
        Each column's radius, in its own standard deviations. A sequence starts with the target's.
    radius : float or sequence of float, optional
        The radii in the columns' own units, instead of `mu`.
    theiler : int
        Count only pairs more than this many samples apart.
    workers : int or map-like callable
        The number of threads, or -1 for all cores.

    Returns
    -------
    ConditionalProbability
        The `value`, with the two counts behind it.

    Notes
    -----
    P(target | given) is the number of pairs of times close in the target and in every given
    column, over the number close in every given column.

    References
    ----------
    Manuca and Savit (1995), Santa Fe Institute working paper 95-09-075, section II.

    Examples
    --------
    >>> import lagspace as ls
    >>> x = [1, 2, 3] * 10
    >>> ls.conditional_probability(x[1:], x[:-1], radius=0.5).value
    1.0
    """
    theiler, workers = check_option("theiler", theiler), check_option("workers", workers)
    recording = as_recording(target, name="target", vary=False)
    table = [recording.values] + ([] if given is None else [align(given, recording, "given")])
    joined = np.column_stack(table)
    check_integer("the number of given columns", joined.shape[1] - 1, least=0, most=MAX_LAGS)
    times = recording.including({SERIES: joined.sum(axis=1)}).times((), theiler=theiler)
    values, _ = as_columns(joined, "given")
    if radius is None:
        radii = [check_positive("mu", each) for each in per_column(mu, len(values), "mu")]
        for k, column in enumerate(values):
            require_variation(column[times], f"Column {k - 1} of given" if k else "target")
            radii[k] *= column[times].std()
    else:
        radii = per_column(radius, len(values), "radius")

    columns = Variable(values).within(radii).split()
    subsets = [range(len(columns)), range(1, len(columns))]
    counts = count_close(
        columns, subsets, times, theiler=theiler, clock=recording.clock, workers=workers
    )
    pairs, given_pairs = counts[0].tolist()
    value = pairs / given_pairs if given_pairs else np.nan
    found = ConditionalProbability(value, pairs, given_pairs, len(times))
    if not given_pairs:
        undecided(f"{found.conclusion} Use a larger mu or radius.")
    return found
