"""Structural models of a series in time: a level, its trend, a transient, waves and drivers.

With t the time, the value is level + transient + Σ coefficient * (wave or driver) + noise.
Each step the level gains a damped slope and a fixed drift, the transient decays, and all but
the drift take random steps. Variances are in units of one unknown amplitude.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from lagspace.runtime.instructions import fastest
from lagspace.runtime.types import Floats, Integers
from lagspace.runtime.workers import checkpoint, spans
from lagspace.smoothing._kalman import run

#: The states before the coefficients: level, slope, drift and transient.
TREND_STATES = 4
#: Entries of covariance matrices that one call to the filter may update.
WORK_AT_ONCE = 10**8


class Season(NamedTuple):
    """A period, and how many of its harmonics the shape of the season may have."""

    period: float
    harmonics: int


class Structures(NamedTuple):
    """Models with the same states and different variances, one to a row."""

    #: In radians a step.
    frequencies: Floats
    #: (model, state): the variance of each state at first, and that of its steps.
    priors: Floats
    shocks: Floats
    #: (model, 2): the share of the slope, and of the transient, that outlasts a step.
    decays: Floats
    noises: Floats

    @classmethod
    def sample(cls, count: int, seasons: Sequence[Season] = (), drivers: int = 0) -> Self:
        """The first `count` of a fixed, evenly spread sample from the prior."""
        # Kronecker's sequence in the unit cube, with the roots of primes as its steps.
        steps = np.sqrt([2, 3, 5, 7, 11, 13, 17, 19, 23])[:, np.newaxis]
        gain, damp, slope, drift, decay, transient, rough, size, change = (
            (0.5 + steps * np.arange(count)) % 1
        )[..., np.newaxis]
        gain = np.sin(gain * np.pi / 2) ** 2  # exponential smoothing's, were the level alone
        damping, memory = 1 - 10 ** (-0.6 - 1.2 * damp), 0.3 + 0.6 * decay
        slope, drift = 10 ** (-3.5 + 4 * slope), 10 ** (-3 + 4.5 * drift)
        transient = 10 ** (-1.2 + 2.2 * transient)
        priors = [0 * gain, slope, drift, transient / (1 - memory**2)]
        shocks = [gain**2, slope * (1 - damping**2), 0 * drift, transient]
        frequencies = [np.empty(0)]
        for period, harmonics in seasons:
            orders = np.arange(1, harmonics + 1)
            shares = orders.repeat(2) ** (-2 * rough)
            shares /= shares.mean(axis=1, keepdims=True) * harmonics
            priors.append(shares * 10 ** (-1 + 4 * size))
            shocks.append(shares * 10 ** (-2.5 + 3 * change) / period)
            frequencies.append(2 * np.pi * orders / period)
        priors.append(np.full((count, drivers), 1e3))
        shocks.append(np.zeros((count, drivers)))
        return cls(
            np.hstack(frequencies),
            np.hstack(priors),
            np.hstack(shocks),
            np.hstack([damping, memory]),
            1 + 1e-6 - gain[:, 0],
        )

    def take(self, which: Integers | slice) -> "Structures":
        """Some of the models."""
        return Structures(self.frequencies, *(each[which] for each in self[1:]))

    def filter(self, values: Floats, drivers: Floats, origins: Integers) -> tuple[Floats, Floats]:
        """Kalman's filter along one trial, which may have gaps.

        It gives the states before each of the ascending `origins`, (model, origin, state), and
        for each model the sums of the errors' standardised squares and of their log variances.
        """
        count, size = self.priors.shape
        turns = np.column_stack([np.cos(self.frequencies), np.sin(self.frequencies)])
        states, sums = np.zeros((count, len(origins), size)), np.zeros((count, 2))
        scratch = np.empty(size * (size + 3))
        for span in spans(count, WORK_AT_ONCE // (size * size * (len(values) + 1))):
            checkpoint()
            models = self.take(span)[1:]
            fastest(run)(
                values, drivers, turns, *models, origins, scratch, states[span], sums[span]
            )
        return states, sums

    def extend(self, states: Floats, weights: Floats, origins: Integers, drivers: Floats) -> Floats:
        """The models' weighted forecast, (origin, step), given drivers (origin, step, driver)."""
        steps, waves = np.arange(drivers.shape[1]), len(self.frequencies)
        states = states * weights[:, np.newaxis, np.newaxis]
        damping, memory = self.decays.T[..., np.newaxis]
        mean = states.sum(axis=0)
        trend = mean[:, :1] + mean[:, 2:3] * steps + states[..., 3].T @ memory**steps
        trend += states[..., 1].T @ ((1 - damping**steps) / (1 - damping))
        coefficients = mean[:, TREND_STATES : TREND_STATES + 2 * waves]
        cosines, sines = coefficients[:, ::2], coefficients[:, 1::2]
        turned = (cosines - 1j * sines) * np.exp(1j * np.outer(origins, self.frequencies))
        season = (turned @ np.exp(1j * np.outer(self.frequencies, steps))).real
        driven = np.vecdot(drivers, mean[:, np.newaxis, TREND_STATES + 2 * waves :])
        return np.asarray(trend + season + driven)
