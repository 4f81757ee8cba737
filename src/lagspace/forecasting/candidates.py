"""Ways to forecast by a rule: all steps at once, or one at a time."""

from abc import ABC, abstractmethod
from collections.abc import Mapping

import numpy as np

from lagspace.forecasting.origins import ALWAYS, Origins
from lagspace.forecasting.rules import Given, Linear, Rule
from lagspace.runtime.types import Floats
from lagspace.runtime.workers import checkpoint
from lagspace.series.lags import SERIES, Lag, reach

#: The least and greatest training value of each channel.
Ranges = Mapping[str, tuple[float, float]]

#: How far, as a share of the training data's range, a rule that is fed back may stray beyond
#: both that range and the linear forecast.
LEEWAY = 0.25
#: Even an explosive linear rule stays within this many ranges, so that nothing overflows.
FURTHEST = 1e30
#: A model is averaged over so many futures of the drivers that are not known.
SCENARIOS = 32


class Candidate(ABC):
    """A fitted way to forecast the series."""

    #: The lags that it needs at an origin, and how many values the trial must have by then.
    inputs: tuple[Lag, ...]
    window: int
    #: The series' rule, if it has one.
    rule: Rule | None = None

    @abstractmethod
    def forecast(self, origins: Origins, steps: int) -> Floats:
        """(origin, step), up to `steps` or as far as it reaches."""


class Direct(Candidate):
    """A rule's own forecasts of the next few steps."""

    rule: Rule

    def __init__(self, rule: Rule) -> None:
        self.rule, self.inputs, self.window = rule, rule.inputs, reach(rule.inputs)

    def forecast(self, origins: Origins, steps: int) -> Floats:
        """(origin, step), up to `steps` or as far as the rule reaches."""
        clock = origins.clock if origins.held_out else None
        return self.rule.predict(lags_at(origins, self.inputs), clock)[:, :steps]

    def __str__(self) -> str:
        return f"{self.rule}, direct"


class Iterated(Candidate):
    """One step at a time, each fed back as if it had been observed.

    `rules` are by channel, with the series last, as it may read a driver at the very time that it
    predicts. A driver follows its rule wherever its future is not known. Each channel keeps near
    its range in `ranges`, unless the linear `guide` leads it out.
    """

    def __init__(
        self, rules: Mapping[str, Rule], ranges: Ranges, guide: "Iterated | None" = None
    ) -> None:
        self.rules, self.ranges, self.guide, self.rule = rules, ranges, guide, rules[SERIES]
        every = [*(rule.inputs for rule in rules.values()), guide.inputs if guide else ()]
        self.inputs = tuple(dict.fromkeys(lag for lags in every for lag in lags))
        self.window = reach(self.inputs)

    def forecast(self, origins: Origins, steps: int) -> Floats:
        """(origin, step)."""
        return self.paths(origins, steps)[SERIES]

    def paths(
        self, origins: Origins, steps: int, shocks: Mapping[str, Floats] | None = None
    ) -> dict[str, Floats]:
        """Each channel's future, (origin, step). NaN where validation has dropped an origin.

        `shocks` are added to some channels' predictions, step by step.
        """
        depth, clock = self.window, origins.clock
        names = [*dict.fromkeys([*self.rules, *(lag.channel for lag in self.inputs)])]
        lines = np.stack([_line(origins, name, depth, steps) for name in names], axis=-1)
        flat = lines.reshape(len(origins), -1)
        columns = {
            name: np.array([names.index(c) - k * len(names) for c, k in rule.inputs], np.intp)
            for name, rule in self.rules.items()
        }
        bounds = self._bounds(origins, steps)
        for step in range(steps):
            checkpoint()
            count, now = origins.followed(step), depth + step
            times = clock[:count] + step if origins.held_out else None
            for k, (name, rule) in enumerate(self.rules.items()):
                if (unknown := np.isnan(lines[:count, now, k])).any():
                    past = flat[:count, now * len(names) + columns[name]]
                    low, high = bounds[name][:, :count, step]
                    value = rule.predict(past, times)[:, 0]
                    if shocks and name in shocks:
                        value = value + shocks[name][step]
                    # A user's model has its own say while nothing has been fed back.
                    free = np.isfinite(value) if not step and isinstance(rule, Given) else False
                    value = np.where(free, value, np.fmin(np.fmax(value, low), high))
                    np.copyto(lines[:count, now, k], value, where=unknown)
        return {name: lines[:, depth:, k] for k, name in enumerate(names)}

    def _bounds(self, origins: Origins, steps: int) -> dict[str, Floats]:
        """For each channel, the least and greatest forecast allowed, (2, origin, step)."""
        guides, bounds = self.guide.paths(origins, steps) if self.guide else {}, {}
        for name in self.rules:
            low, high = self.ranges[name]
            leeway = (LEEWAY if self.guide else FURTHEST) * (high - low)
            guide = guides.get(name, np.broadcast_to(low, (len(origins), steps)))
            last = origins.along(np.array([-1]), name)
            ends = np.minimum(guide, np.fmin(last, low)), np.maximum(guide, np.fmax(last, high))
            bounds[name] = np.array([ends[0] - leeway, ends[1] + leeway])
        return bounds

    def __str__(self) -> str:
        return f"{self.rule}, iterated"


class Averaged(Iterated):
    """The mean over futures of the unknown drivers: that of u² is not the square of u's."""

    def forecast(self, origins: Origins, steps: int) -> Floats:
        """(origin, step)."""
        shocks = {
            name: _scenarios(rule.library.plane.residuals[:, 0], steps, seed)
            for seed, (name, rule) in enumerate(self.rules.items())
            if isinstance(rule, Linear) and origins.known.get(name, 0) < ALWAYS
        }
        count, total = SCENARIOS if shocks else 1, np.zeros((len(origins), steps))
        for k in range(count):
            scenario = {name: each[:, k] for name, each in shocks.items()}
            total += self.paths(origins, steps, scenario)[SERIES]
        return total / count


def _scenarios(errors: Floats, steps: int, seed: int) -> Floats:
    """(step, scenario): the means of equally likely slices of the errors, shuffled each step."""
    slices = np.sort(errors).repeat(SCENARIOS).reshape(SCENARIOS, -1).mean(axis=1)
    return np.asarray(slices[np.random.default_rng(seed).random((steps, SCENARIOS)).argsort()])


def lags_at(origins: Origins, lags: tuple[Lag, ...]) -> Floats:
    """The lags at each origin, (origin, lag)."""
    depth = reach(lags)
    lines = {name: _line(origins, name, depth, 1) for name in {lag.channel for lag in lags}}
    past = [lines[name][:, depth - steps] for name, steps in lags]
    return np.reshape(past, (len(lags), len(origins))).T


def _line(origins: Origins, channel: str, depth: int, steps: int) -> Floats:
    """A channel's recent past and its future as far as that is known, (origin, time)."""
    future = np.full((len(origins), steps), np.nan)
    known = min(origins.known.get(channel, 0), steps)
    future[:, :known] = origins.after(known, channel)
    return np.hstack([origins.before(depth, channel), future])
