"""Tests of whether other channels' lags add to a fit of the target."""

import math
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from lagspace.bootstrap.resample import resample
from lagspace.checking.curves import Curves
from lagspace.checking.mean import absorb, explain
from lagspace.checking.scores import BLOCK, Family, Probe, slowness
from lagspace.checking.suspects import Form, OneLag
from lagspace.models import least_squares
from lagspace.runtime.types import Floats, Seed
from lagspace.series.lags import Lag
from lagspace.series.scale import is_exact

#: Shares of a lag's weight: for a line, a cubic, a rough curve, and a product with a parent.
STRAIGHT, SMOOTH, ROUGH, PRODUCT = 0.6, 0.2, 0.05, 0.075
#: For its change since the lag before, which is all that shows when a walk's steps are the driver;
#: and for a cubic in its departure from the trends and seasons.
CHANGE, ANOMALY = 0.03, 0.1


class Inflow(NamedTuple):
    """What one source tells of the target."""

    #: The data's evidence, and then each replicate's.
    evidence: Floats
    #: The lags that it acts at, the strongest first.
    steps: list[int]
    #: The share that it explains of the variance that the other parents leave.
    effect: float


class SourceLag(OneLag):
    """A lag of a source: alone, and in `joint` tests with other lags, which have their weights."""

    def __init__(
        self, lag: Lag, curves: Curves, joint: Sequence[tuple[Floats, float]], terms: Floats
    ) -> None:
        super().__init__(lag, curves)
        self.joint, self.terms = joint, terms

    def tests(self) -> Iterator[tuple[Floats, float]]:
        yield self.curves.straight, STRAIGHT
        yield self.curves.smooth, SMOOTH
        yield self.curves.rough, ROUGH
        yield from self.joint

    def forms(self, residuals: Floats, basis: Floats) -> list[Form]:
        """The search's own `terms` in this lag are one more form."""
        return super().forms(residuals, basis) + [Form(self.terms)] * bool(len(self.terms))


class Sources:
    """Some lags, each with a `share` of its channel's weight, against what one fit leaves."""

    def __init__(
        self, suspects: Sequence[SourceLag], share: float, target: Floats, basis: Floats
    ) -> None:
        self.suspects, self.target, self.basis = suspects, target, basis
        self.residuals = least_squares.beyond(target - target.mean(), basis)
        self.family, self.evidence = None, np.full(len(suspects), -np.inf)
        if suspects and not is_exact(self.residuals, target):
            tests = (
                Probe(directions, weight * share, [k])
                for k, suspect in enumerate(suspects)
                for directions, weight in suspect.tests()
            )
            self.family = Family(tests, basis, len(suspects))
            self.evidence = self.family.observed(self.residuals, slowness(target))[0]

    def inflows(
        self, names: Collection[str], n_resamples: int, level: float, rng: Seed
    ) -> dict[str, Inflow]:
        """Some channels' evidence, which is that of their strongest lags."""
        null = np.full((n_resamples, len(self.suspects)), -np.inf)
        if self.family and names:
            flips = self.family.under_flips(self.residuals)
            null = resample(flips, n_resamples, len(self.target), rng, 1, least=2 * BLOCK)
        evidence, found = np.vstack([self.evidence, null]), {}
        for name in names:
            own = [k for k, each in enumerate(self.suspects) if each.lags[0].channel == name]
            strongest = evidence[:, own].max(axis=1)
            # Only a source that would pass alone can pass among all.
            passes = np.mean(strongest >= strongest[0]) <= level
            found[name] = Inflow(
                strongest, *self._action([self.suspects[k] for k in own if passes])
            )
        return found

    def _action(self, rest: list[SourceLag]) -> tuple[list[int], float]:
        """The lag that explains most, then any that clearly add to it; and their effect."""
        residuals, basis, left, steps = self.residuals, self.basis, 1.0, list[int]()
        while rest and not is_exact(residuals, self.target):
            found = {suspect: explain(suspect, residuals, basis) for suspect in rest}
            best = max(rest, key=lambda suspect: found[suspect].merit)
            if steps and found[best].merit < 2 * math.log(len(basis)):
                break
            steps.append(best.lags[0].steps)
            left *= 1 - found[best].effect
            residuals, basis = absorb(found[best], residuals, basis)
            rest.remove(best)
        return steps, 1 - left
