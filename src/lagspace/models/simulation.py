"""The time line on which a fitted model is run forward."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from lagspace.runtime.types import Floats, SeriesLike
from lagspace.series.inputs import as_recording
from lagspace.series.lags import SERIES, reach
from lagspace.series.recording import LagTable, Recording
from lagspace.series.values import as_floats


def time_line(training: LagTable, n: int, start: SeriesLike | None, exog: Any) -> Recording:
    """The values that the first step reads, and then `n` places to fill, beside their drivers."""
    depth, own = reach(training.lags), reach(lag for lag in training.lags if not lag.is_driver)
    channels = {SERIES: _last(training, SERIES, depth)}
    lead = depth
    if start is not None:
        given = as_floats(start, "start").ravel()
        lead = len(given)
        if lead < own or not np.isfinite(given[lead - own :]).all():
            raise ValueError(
                f"start must end in {own} values with no gap, oldest first, as the model reads "
                f"back to lag {own}."
            )
        channels[SERIES][depth - own :] = given[lead - own :]
    # `Model.iterate` bounds a path by the largest value on the line.
    channels[SERIES] = np.append(channels[SERIES], np.full(n, np.abs(training.target).max()))
    drivers = _drivers(exog, n, lead)
    for name in {lag.channel for lag in training.lags if lag.is_driver}:
        channels[name] = np.append(_last(training, name, depth), drivers.channel(name))[
            -depth - n :
        ]
        for lag in training.lags:
            if lag.channel == name and np.isnan(channels[name][depth - lag.steps :][:n]).any():
                raise ValueError(f"The driver {name!r} has a gap, which a simulation can't cross.")
    return Recording(channels, [np.arange(depth + n)], [None])


def _drivers(exog: Any, n: int, lead: int) -> Recording:
    """The drivers by name. They are matched by position."""
    columns = exog.values() if isinstance(exog, Mapping) else [] if exog is None else [exog]
    length = max(map(len, columns), default=n)
    if length not in (n, lead + n):
        raise ValueError(
            f"exog has {length} values. Give {n}, one for each step, or {lead + n}, to cover the "
            "start too."
        )
    return as_recording(np.zeros(length), exog, vary=False)


def _last(table: LagTable, channel: str, count: int) -> Floats:
    """A channel's values up to the table's last row, with any gaps interpolated."""
    values = table.channels[channel]
    known = np.flatnonzero(~np.isnan(values))
    return np.array(np.interp(table.times[-1] + np.arange(1 - count, 1), known, values[known]))
