"""The origin at the end of a history, with what is known of its drivers' future."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from lagspace.forecasting.origins import ALWAYS, Origins
from lagspace.runtime.types import Floats, SeriesLike
from lagspace.series.inputs import as_recording, channel, named_drivers
from lagspace.series.recording import Recording
from lagspace.series.scale import LARGEST
from lagspace.series.values import as_floats, refuse_infinite


def as_history(training: Recording, history: SeriesLike, exog: Any) -> Recording:
    """What a forecast continues, with the drivers that the training data had."""
    given = training if history is None else history
    recording = as_recording(given, exog, name="history", vary=False)
    if history is None and exog is not None:
        hint = "(the drivers' past; their coming values go in future=)"
        named = named_drivers(exog, training.listed).items()
        recording = training.including(
            {name: channel(each, training, f"exog {name!r} {hint}") for name, each in named}
        )
    if not len(recording.places[-1]):
        raise ValueError("history is too short: it needs a value, and has none.")
    if np.isnan(recording.values[-1]):
        raise ValueError(
            "history ends in a gap; cut it at its last value, and forecast from there."
        )
    if any(np.nanmax(np.abs(each), initial=0) > LARGEST for each in recording.channels.values()):
        raise ValueError(f"history has a value beyond {LARGEST:g}, which is too extreme.")
    for name, values in training.drivers.items():
        if np.isnan(recording.channel(name)).all() and not np.isnan(values).all():
            raise ValueError(f"The driver {name!r} has no value beside the history.")
    if unknown := [name for name in recording.drivers if name not in training.drivers]:
        raise ValueError(f"exog has {unknown[0]!r}, but the forecaster was not fitted with it.")
    return recording


def known_future(
    future: Any, history: Recording, labels: pd.Index | None, horizon: int
) -> dict[str, Floats]:
    """Drivers' values over the horizon, NaN where unknown. Pandas objects match by `labels`."""
    named, known = {} if future is None else named_drivers(future, False), {}
    drivers, length = [*history.drivers], len(history.places[-1])
    if [*named] == ["exog"] and len(drivers) == 1:
        named = {drivers[0]: named["exog"]}
    for name, given in named.items():
        if name not in drivers:
            raise ValueError(f"future has {name!r}, but the fitted drivers are {drivers}.")
        if labels is not None and isinstance(given, pd.Series):
            if given.index.isin(labels).any():
                given = given.reindex(labels)
            elif not given.index.equals(pd.RangeIndex(len(given))):
                raise ValueError(
                    f"future {name!r} has no value at the forecast's times, from {labels[0]}. "
                    "Give it those labels, or pass an array to match by position."
                )
        values = np.atleast_1d(as_floats(given, f"future {name!r}"))
        # Values as many as the history's are more likely its own than those that follow it.
        if values.ndim > 1 or horizon < len(values) in (length, length + horizon):
            raise ValueError(
                f"future {name!r} must be the {horizon} values after the history, but has shape "
                f"{values.shape}."
            )
        refuse_infinite(values, f"future {name!r}")
        known[name] = np.append(values, np.full(horizon, np.nan))[:horizon]
    return known


def origin_after(recording: Recording, future: Mapping[str, Floats], horizon: int) -> Origins:
    """The origin after a recording's last value. A driver is known up to its first gap."""
    blank, channels = np.full(horizon, np.nan), recording.channels.items()
    extended = {name: np.append(values, future.get(name, blank)) for name, values in channels}
    gaps = {name: np.flatnonzero(np.isnan(values)) for name, values in future.items()}
    known = {name: int(gap[0]) if len(gap) else ALWAYS for name, gap in gaps.items()}
    known = {name: steps for name, steps in known.items() if steps}
    return Origins(recording.including(extended), np.array([len(recording.values)]), known)
