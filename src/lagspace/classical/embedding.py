"""Pair counts in delay embeddings: what BDS, the dimension and the entropies are all made of."""

from collections.abc import Sequence

from lagspace.neighbors.columns import Column
from lagspace.neighbors.pairs import count_close
from lagspace.runtime.types import Counts, Integers, Workers
from lagspace.series.lags import consecutive
from lagspace.series.patterns import trend_share
from lagspace.series.recording import Recording

#: A series whose ranks owe this much of their variance to a trend is no attractor.
TRENDING = 0.81


def embedding_times(
    recording: Recording, dim: int, delay: int, theiler: int, least: int = 2
) -> Integers:
    """The times at which a vector of `dim` values ends."""
    return recording.times(consecutive(dim - 1, delay), least=least, theiler=theiler)


def follows_trend(recording: Recording, times: Integers) -> bool:
    """Whether the series seldom returns to where it has been."""
    return trend_share(recording.values[times].argsort().argsort().astype(float), times) > TRENDING


def count_embedded(
    column: Column,
    steps: Sequence[range],
    recording: Recording,
    times: Integers,
    delay: int,
    theiler: int,
    workers: Workers = 1,
) -> Counts:
    """Counts, (batch, subset), of the pairs close at each subset's steps back, `delay` apart."""
    columns = [column.lagged(k * delay) for k in range(max(each.stop for each in steps))]
    clock = recording.clock if theiler else None
    return count_close(columns, steps, times, theiler=theiler, clock=clock, workers=workers)
