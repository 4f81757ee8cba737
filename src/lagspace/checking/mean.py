"""The mean verdict: could a better model predict the value? If so, what is the model missing?

One fault makes many suspects look guilty, since lags move together. So the suspect that explains
the residuals best is named and added to the fit, and the others are judged on what is then left.
"""

import math
from typing import NamedTuple

import numpy as np

from lagspace.bootstrap.resample import resample
from lagspace.bootstrap.stepdown import StepDown, step_down
from lagspace.checking.lineup import Lineup
from lagspace.checking.scores import BLOCK, Family, slowness, whitener, widened
from lagspace.checking.settings import Settings
from lagspace.checking.suspects import Form, Suspect
from lagspace.models import least_squares
from lagspace.runtime.types import Floats
from lagspace.series.scale import is_exact

#: At each step the strongest few lags or pairs compete with every fault in time.
CONTENDERS = 5
MOST_FAULTS = 10


class Explanation(NamedTuple):
    """A suspect, fitted to some residuals."""

    #: Schwarz's criterion of its best form, and that form.
    merit: float
    form: Form
    #: The share of the residual variance that it explains, less what chance would.
    effect: float
    #: The terms of all its forms.
    terms: Floats


class Judgement(NamedTuple):
    #: For the whole verdict.
    pvalue: float
    #: For each suspect, allowing for the faults that were named before it.
    test: StepDown
    #: By suspect, in the order of naming. Effects are shares of the model's residual variance.
    faults: dict[int, Explanation]
    #: What is left once the named faults are fitted too, and the columns that span that fit.
    rest: Floats
    basis: Floats


def judge_mean(lineup: Lineup, settings: Settings) -> Judgement:
    """Test every suspect, and name the faults one after another."""
    regression, suspects = lineup.regression, lineup.suspects
    residuals, basis, target = regression.residuals, regression.basis, regression.table.target
    family = Family(lineup.tests(), basis, len(suspects))
    flips, seed = family.under_flips(residuals), settings.mean_seed
    null = resample(flips, settings.n_resamples, len(target), seed, settings.workers, least=BLOCK)
    wander = slowness(target)
    evidence = family.observed(residuals, wander)[0]
    test = step_down(evidence, null, settings.level, len(lineup.lags))

    pvalue, faults = float(np.fmin.reduce(test.pvalues)), dict[int, Explanation]()
    while guilty := [k for k in np.flatnonzero(test.pvalues <= settings.level) if k not in faults]:
        strongest = sorted(guilty, key=lambda k: -evidence[k])[:CONTENDERS]
        strongest += [k for k in guilty if not suspects[k].lags]
        members = {(lag,) for k in strongest for lag in suspects[k].lags}
        found = {
            k: explain(suspect, residuals, basis)
            for k, suspect in enumerate(suspects)
            if k not in faults and lineup.weights[k]
            if k in strongest or suspect.lags in members or (suspect.hides and not faults)
        }
        earned = [k for k in found if k in guilty or found[k].merit > 0]
        best = max(earned, key=lambda k: found[k].merit)
        if best not in guilty:  # it explains the fault better than the suspect that showed it
            evidence[best] = evidence[strongest[0]]
        left = float(residuals.var() / regression.residuals.var())
        faults[best] = found[best]._replace(effect=found[best].effect * left)

        residuals, basis = absorb(found[best], residuals, basis)
        others = ~np.isin(np.arange(len(suspects)), [*faults])
        exact = is_exact(residuals, target)
        evidence[others] = np.nan if exact else family.observed(residuals, wander)[0, others]
        earlier, test = test.pvalues, step_down(evidence, null, settings.level, len(lineup.lags))
        earlier[best] = earlier[best if best in guilty else strongest[0]]
        test.pvalues[~others] = earlier[~others]  # a fault keeps the p-value that it was named at
        if len(faults) == MOST_FAULTS or 2 * basis.shape[1] > len(basis):
            break
    return Judgement(pvalue, test, faults, residuals, basis)


def explain(suspect: Suspect, residuals: Floats, basis: Floats) -> Explanation:
    """Fit each of a suspect's forms to the residuals, and keep the best."""
    rows, free, forms = len(basis), len(basis) - basis.shape[1], suspect.forms(residuals, basis)
    terms = np.vstack([form.terms for form in forms])
    products, overlaps, scores = terms @ terms.T, terms @ basis, terms @ residuals
    found, stop = [], 0
    for form in forms:
        own = slice(stop, stop := stop + len(form.terms))
        gains = (whitener(products[own, own], overlaps[own]) @ scores[own]) ** 2
        freedom = min(form.freedom or len(gains), free - 1)
        left = max(1 - float(gains.sum() / (residuals @ residuals)), 1e-12)
        merit = -rows * math.log(left) - freedom * math.log(rows) if len(gains) else -np.inf
        found.append(Explanation(merit, form, max(0.0, 1 - left * free / (free - freedom)), terms))
    return max(found, key=lambda each: each.merit)


def absorb(fault: Explanation, residuals: Floats, basis: Floats) -> tuple[Floats, Floats]:
    """The residuals and the basis, once all of a fault's forms have joined the fit."""
    basis = widened(basis, fault.terms)
    return least_squares.beyond(residuals, basis), basis
