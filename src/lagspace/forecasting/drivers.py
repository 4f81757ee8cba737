"""Which lags of which drivers help, and the rules that read them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lagspace.forecasting.candidates import Candidate, Direct, Iterated, Ranges
from lagspace.forecasting.library import Coordinates, Library, Training
from lagspace.forecasting.origins import ALWAYS
from lagspace.forecasting.rules import Linear, Local, Process, Rule
from lagspace.forecasting.trends import Trend
from lagspace.runtime.types import Floats
from lagspace.series.lags import SERIES, Lag, consecutive
from lagspace.series.splits import evenly
from lagspace.smoothing.local import LocalFit
from lagspace.smoothing.process import TUNING_ROWS, Kernel

#: The lags of each channel that are screened for an effect, and the rows that screen them.
DEEPEST, SCREENING_ROWS = 24, 4000
#: A process starts from so many lags of every channel, and from those that screening found.
NEAREST = 3
#: Fewer rows than this can't tell a curve from a line.
LEAST_ROWS = 60
#: The most rows of a process. With no local fits beside it, it needs more than the series' own.
PROCESS_ROWS = 2000
#: For noisy data that is only slightly curved.
PLANE = LocalFit(300, 0.3)


@dataclass(frozen=True)
class Drivers:
    """Fits rules for the series from its drivers, and for those drivers in their turn."""

    training: Training
    known: Mapping[str, int]
    delay: int
    history: int
    ranges: Ranges

    def candidates(self) -> list[Candidate]:
        """The ways to forecast with drivers; none if no driver shows an effect."""
        if not self._usable or self._depth < 1:
            return []
        found: list[Candidate] = []
        straight, curved = self._screened(SERIES, self._usable)
        guide = Iterated(self.completed(self._linear(SERIES, straight)), self.ranges)
        if used := tuple(lag for lag in straight if lag.is_driver):
            found += [guide, Trend(self.training.recording, self.history, used, guide)]
        process = self._process(SERIES, self._usable, straight + curved)
        read = (*straight, *(process.inputs if process else ()))
        if names := [*dict.fromkeys(lag.channel for lag in read if lag.is_driver)]:
            lags = self._lags(SERIES, names, min(NEAREST + 1, self._depth))
            library = Library(self.training, Coordinates(lags))
            if (count := min(library.room, PLANE.neighbors)) > LEAST_ROWS:
                found.append(Direct(Local(library, PLANE._replace(neighbors=count))))
        if process:
            found.append(Iterated(self.completed(process, curved=True), self.ranges, guide))
            found.append(Direct(process))
        return found

    def linear(self) -> Iterated | None:
        """The linear forecast with the drivers that help it, if any does."""
        lags = self._screened(SERIES, self._usable)[0] if self._usable else ()
        helped = any(lag.is_driver for lag in lags)
        return Iterated(self.completed(self._linear(SERIES, lags)), self.ranges) if helped else None

    def completed(self, rule: Rule, curved: bool = False) -> dict[str, Rule]:
        """The series' rule, after one for each driver that it reads, from the same channels."""
        names = [*dict.fromkeys(lag.channel for lag in rule.inputs if lag.is_driver)]
        rules: dict[str, Rule] = {}
        for name in names:
            straight, bent = self._screened(name, names)
            unknown = self.known.get(name, 0) < ALWAYS
            process = self._process(name, names, straight + bent) if curved and unknown else None
            rules[name] = process or self._linear(name, straight)
        return rules | {SERIES: rule}

    @cached_property
    def _usable(self) -> list[str]:
        """The drivers that vary, and are there for at least half of the series."""
        recording = self.training.recording
        present = ~np.isnan(recording.values)
        return [
            name
            for name, values in recording.drivers.items()
            if np.isnan(values[present]).mean() < 0.5
            and self.ranges[name][0] < self.ranges[name][1]
        ]

    @cached_property
    def _depth(self) -> int:
        recording = self.training.recording
        usable = replace(
            recording, channels={k: recording.channel(k) for k in [SERIES, *self._usable]}
        )
        rows = len(recording.present) // (10 + self.delay)
        return min(DEEPEST, usable.affordable(self.delay), rows, self.history // self.delay)

    def _lags(self, channel: str, drivers: Sequence[str], count: int) -> tuple[Lag, ...]:
        """The channel's own lags, then the others'. The series sees a known driver's present."""
        names = dict.fromkeys([channel, SERIES, *drivers])
        now = [Lag(name, 0) for name in drivers if channel == SERIES and self.known.get(name)]
        return (*(lag for name in names for lag in consecutive(count, self.delay, name)), *now)

    def _library(self, channel: str, lags: tuple[Lag, ...], cap: int | None = None) -> Library:
        training = replace(self.training, span=1, cap=cap or self.training.cap)
        return Library(training, Coordinates(lags), channel)

    def _linear(self, channel: str, lags: tuple[Lag, ...]) -> Linear:
        return Linear(self._library(channel, lags))

    def _screened(
        self, channel: str, drivers: Sequence[str]
    ) -> tuple[tuple[Lag, ...], tuple[Lag, ...]]:
        """The lags that have a linear effect, and those whose square then has one."""
        lags = self._lags(channel, drivers, self._depth)
        library = self._library(channel, lags, SCREENING_ROWS)
        points, target = library.points, library.futures[:, 0]
        search = 2 * np.log(max(len(lags), 1))
        charges = np.array([0 if lag.channel == channel else search for lag in lags])
        straight = _forward(points, target, charges, [])
        both = _forward(
            np.hstack([points, points**2]), target, np.append(charges, charges), straight
        )
        return (
            tuple(lags[k] for k in sorted(straight)),
            tuple(lags[k % len(lags)] for k in both[len(straight) :]),
        )

    def _process(
        self, channel: str, drivers: Sequence[str], found: tuple[Lag, ...]
    ) -> Process | None:
        """A process with a length scale for each lag, less the channels that don't help it."""
        lags = tuple(dict.fromkeys(self._lags(channel, drivers, min(NEAREST, self._depth)) + found))
        charge = np.log(TUNING_ROWS * max(len(lags), 1))
        # Channels that were kept only to offset others that have gone show up in a second round.
        for _ in range(2):
            library = self._library(channel, lags)
            if len(library.points) < LEAST_ROWS or not lags:
                return None
            lags = _relevant(library, charge)
            if channel == SERIES and not any(lag.is_driver for lag in lags):
                return None
        library = Library(self.training, Coordinates(lags), channel)
        process = Process.anisotropic(library, PROCESS_ROWS)
        if channel != SERIES:
            return process
        # One at a time, channels that were tuned together all look needed. So all go at once too.
        own, target = [lag.channel == channel for lag in lags], library.line.residuals[:, 0]
        alone = library.points[:, own]
        gain = _deviance(Kernel.tuned(alone, target, np.eye(sum(own))), alone, target)
        gain -= _deviance(process.process.kernel, library.points, target)
        return process if gain > 2 * charge * (len({lag.channel for lag in lags}) - 1) else None


def _relevant(library: Library, charge: float) -> tuple[Lag, ...]:
    """The first channel's lags, and those of each that lowers a process's deviance by `charge`."""
    lags, points, target = library.coordinates.lags, library.points, library.line.residuals[:, 0]
    kernel = Kernel.tuned(points, target, np.eye(len(lags)))
    deviance, names = _deviance(kernel, points, target), [lag.channel for lag in lags]
    # The weakest go first.
    for name in dict.fromkeys(names[k] for k in np.argsort(kernel.rates) if names[k] != names[0]):
        without = kernel._replace(rates=kernel.rates * [each != name for each in names])
        if (then := _deviance(without, points, target)) < deviance + charge:
            kernel, deviance = without, then
    return tuple(lag for lag, rate in zip(lags, kernel.rates, strict=True) if rate)


def _deviance(kernel: Kernel, points: Floats, target: Floats) -> float:
    """That of rows which the kernel was not tuned on, as far as there are enough."""
    tuning = evenly(len(points), TUNING_ROWS)
    fresh = np.delete(np.arange(len(points)), tuning)
    rows = np.append(fresh[evenly(len(fresh), TUNING_ROWS)], tuning)[:TUNING_ROWS]
    return kernel.deviance(points[rows], target[rows])


def _forward(columns: Floats, target: Floats, charges: Floats, first: list[int]) -> list[int]:
    """Columns added in turn after `first`, while each lowers BIC by more than its charge."""
    rest, target = columns - columns.mean(axis=0), target - target.mean()
    least, exact, count = 1e-10 * (rest**2).sum(axis=0), 1e-20 * target @ target, len(target)
    chosen: list[int] = []
    while len(chosen) < min(count // 4, columns.shape[1]) and target @ target > exact:
        squares = (rest**2).sum(axis=0)
        shares = (
            (target @ rest) ** 2 / np.where(squares > least, squares, np.inf) / (target @ target)
        )
        gains = -count * np.log1p(-shares.clip(max=1 - 1e-15)) - np.log(count) - charges
        best = first[len(chosen)] if len(chosen) < len(first) else int(gains.argmax())
        if len(chosen) >= len(first) and gains[best] <= 0:
            break
        chosen.append(best)
        unit = rest[:, best] / np.sqrt(squares[best])
        rest, target = rest - np.outer(unit, unit @ rest), target - unit * (unit @ target)
    return chosen
