"""Who drives whom: directed, lagged links among channels."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from lagspace import defaults
from lagspace.bootstrap.stepdown import require_replicates, step_down
from lagspace.links.common import functions_of_time
from lagspace.links.network import Links
from lagspace.links.sources import Inflow
from lagspace.links.target import Target
from lagspace.runtime.arguments import check_integer
from lagspace.runtime.options import checks_options
from lagspace.runtime.seeds import streams
from lagspace.runtime.types import Floats, Lags, Seed, Workers
from lagspace.runtime.workers import run
from lagspace.series.inputs import as_recording, named_drivers
from lagspace.series.lags import SERIES, own_lags
from lagspace.series.recording import Recording
from lagspace.series.scale import require_variation

MAX_ROWS = 20_000
#: Channels times lags. The search's products grow as its square.
MAX_CANDIDATES = 600


@checks_options
def find_links(
    data: Any,
    lags: Lags = defaults.LINK_LAGS,
    *,
    level: float = defaults.LEVEL,
    n_resamples: int = defaults.N_RESAMPLES,
    delay: int = 1,
    max_rows: int | None = MAX_ROWS,
    rng: Seed = None,
    workers: Workers = 1,
) -> Links:
    """Find which channels help to predict which others, and at what lag.

    Each link allows for the target's own past and its other parents, so a common driver or a
    chain gives no false one. Nor do the trends, shifts and seasons that the channels show.

    Parameters
    ----------
    data : DataFrame, mapping or array_like of shape (time, channel)
        Or a list of these, for separate trials. An array's channels are named 0, 1, 2, ...
    lags : int or sequence of int
        How many lags of each channel to try, or which.
    level : float
        The chance of any false pair.
    n_resamples : int
        The number of replicates.
    delay : int
        The spacing of the lags of an oversampled series.
    max_rows : int or None
        On a longer series, use this many evenly spread rows.
    rng, workers
        The seed of the replicates, and the threads; see :doc:`/conventions`.

    Returns
    -------
    Links
        `links` lists (source, lag, target), and ``pvalue[source, target]`` has every pair.

    See Also
    --------
    check : Whether one model misses a driver.

    Notes
    -----
    The search for terms chooses each target's parents. A source is then tested by the score
    tests of `check`, on the residuals of a richer fit to the other parents: this is Granger
    causality in the mean, nonlinear and robust to changing variance. One step-down test covers
    all the pairs.

    References
    ----------
    Granger (1969), Investigating causal relations by econometric models and cross-spectral
    methods, Econometrica 37, 424-438.

    Westfall and Young (1993), Resampling-Based Multiple Testing, Wiley.

    Examples
    --------
    >>> import numpy as np
    >>> import lagspace as ls
    >>> rain, noise, wind = np.random.default_rng(0).normal(size=(3, 400))
    >>> flow = np.roll(rain, 2) ** 2 + noise
    >>> ls.find_links({"rain": rain, "flow": flow, "wind": wind}, rng=0).links
    [('rain', 2, 'flow')]
    """
    require_replicates(n_resamples, level)
    steps = [lag.steps for lag in own_lags(lags, delay)]
    labels, recording = _channels(data)
    check_integer("channels times lags", len(labels) * len(steps), most=MAX_CANDIDATES)
    timed = functions_of_time(recording, max_rows)
    inflows = partial(_inflows, recording, steps, timed, max_rows, n_resamples, level)
    tasks = list(zip(labels, streams(rng, len(labels)), strict=True))
    found, rows = zip(*run(inflows, tasks, workers, "Finding links"), strict=True)

    flows: dict[tuple[Hashable, Hashable], Inflow] = {
        (labels[source], labels[target]): inflow
        for target, sources in zip(labels, found, strict=True)
        for source, inflow in sources.items()
    }
    evidence = np.transpose([inflow.evidence for inflow in flows.values()])
    pvalues = np.nan_to_num(step_down(evidence[0], evidence[1:], level).pvalues, nan=1)
    pvalue = dict(zip(flows, pvalues.tolist(), strict=True))
    linked = [pair for pair in flows if pvalue[pair] <= level and flows[pair].steps]
    linked.sort(key=lambda pair: -flows[pair].effect)
    return Links(
        links=[
            (source, lag, target)
            for source, target in linked
            for lag in flows[source, target].steps
        ],
        channels=[*labels.values()],
        lags=steps,
        level=level,
        n_resamples=n_resamples,
        rows=min(rows),
        time_terms=len(timed),
        pvalue=pvalue,
        effect={pair: flows[pair].effect for pair in linked},
    )


def _channels(data: Any) -> tuple[dict[str, Hashable], Recording]:
    """The user's label for each channel's name, and a recording with them all as drivers."""
    first: Any = data[0] if isinstance(data, list | tuple) and len(data) else None
    listed = isinstance(first, Mapping) or np.ndim(first) == 2
    trials = [_labelled(trial) for trial in (data if listed else [data])]
    if len(trials[0]) < 2:
        raise ValueError("data needs at least two channels, one a column, with time down the rows.")
    if any(trial.keys() != trials[0].keys() for trial in trials):
        raise ValueError("Every trial must have the same channels.")
    series = (
        {label: [trial[label] for trial in trials] for label in trials[0]} if listed else trials[0]
    )
    if not listed:  # so that an error names the channel
        for name, values in series.items():
            if np.asarray(values).dtype.kind not in "biuf":
                as_recording(values, name=f"The channel {name!r}")
    name, values = next(iter(series.items()))
    recording = as_recording(values, series, name=f"The channel {name!r}")
    for name, channel in recording.drivers.items():
        known = channel[~np.isnan(channel)]
        if not len(known):
            raise ValueError(f"The channel {name!r} has no value at any of the others' times.")
        require_variation(known, f"The channel {name!r}")
    return dict(zip(recording.drivers, series, strict=True)), recording


def _labelled(trial: Any) -> dict[Hashable, Any]:
    if isinstance(trial, np.ndarray | list | tuple) and np.ndim(trial) == 2:
        if np.shape(trial)[1] > np.shape(trial)[0]:
            raise ValueError(f"data has shape {np.shape(trial)}; transpose it to (time, channel).")
        return dict(enumerate(np.asanyarray(trial).T))
    drivers = named_drivers(trial, False)
    labels = trial.keys() if hasattr(trial, "keys") and len(drivers) > 1 else drivers
    return dict(zip(labels, drivers.values(), strict=True))


def _inflows(
    recording: Recording,
    steps: Sequence[int],
    timed: Floats,
    max_rows: int | None,
    n_resamples: int,
    level: float,
    task: tuple[str, Seed],
) -> tuple[dict[str, Inflow], int]:
    name, seed = task
    others = recording.drivers
    channels = {SERIES: others.pop(name), **others}
    target = Target(replace(recording, channels=channels), steps, timed, max_rows)
    return target.inflows(n_resamples, level, seed), len(target.table.times)
