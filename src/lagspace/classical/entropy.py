"""Richman and Moorman's sample entropy."""

import math

from lagspace.classical.embedding import count_embedded, embedding_times
from lagspace.neighbors.columns import Variable
from lagspace.results.result import undecided
from lagspace.runtime.arguments import MAX_LAGS, check_integer
from lagspace.runtime.options import checks_options
from lagspace.runtime.types import SeriesLike, Workers
from lagspace.series.inputs import as_recording


@checks_options
def sample_entropy(
    x: SeriesLike,
    dim: int = 2,
    *,
    mu: float = 0.2,
    delay: int = 1,
    theiler: int = 0,
    workers: Workers = 1,
) -> float:
    """-ln P(the next values are close | the last `dim` values are close), exactly.

    Parameters
    ----------
    x : series
        One series, or a list of trials.
    dim : int
        The length of the templates.
    mu : float
        The radius, in standard deviations (ddof 0) of the whole series.
    delay, theiler, workers
        The spacing of the lags, the Theiler window, and the threads; see :doc:`/conventions`.

    Returns
    -------
    float
        NaN, with a warning that gives the counts, if no longer template matches.

    Notes
    -----
    It is ln(B / A), where B pairs of times are close in the `dim` values before them, and A of
    those pairs are close in their own values too.

    References
    ----------
    Richman and Moorman (2000), American Journal of Physiology 278, H2039-H2049.

    Examples
    --------
    >>> import lagspace as ls
    >>> ls.sample_entropy([1, 2, 3] * 10)
    0.0
    """
    dim, recording = check_integer("dim", dim, least=0, most=MAX_LAGS), as_recording(x)
    times = embedding_times(recording, dim + 1, delay, theiler)
    column = Variable(recording.filled).within(mu * recording.scale)
    steps = [range(dim + 1), range(1, dim + 1)]
    longer, shorter = count_embedded(column, steps, recording, times, delay, theiler, workers)[0]
    if not longer:
        undecided(
            f"Sample entropy is undefined: {shorter} pairs match over {dim} values, and none over "
            f"{dim + 1}. Use a larger mu, a smaller dim or a longer series."
        )
        return math.nan
    return math.log(shorter / longer)
