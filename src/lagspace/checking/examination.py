"""One model, one set of rows: fit it, run both tests, and gather what they found."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from lagspace.bootstrap.stepdown import StepDown
from lagspace.checking import patterns
from lagspace.checking.dependence import judge_dependence, spread_change, spread_ratio
from lagspace.checking.findings import NEGLIGIBLE_EFFECT, Interaction, Verdict
from lagspace.checking.indicators import xi_applies
from lagspace.checking.lineup import Lineup
from lagspace.checking.mean import explain, judge_mean
from lagspace.checking.regression import Regression
from lagspace.checking.settings import Settings
from lagspace.checking.suggestions import suggest
from lagspace.checking.verdict import Check
from lagspace.models.candidate import Candidate
from lagspace.models.scales import PLAIN, Scale
from lagspace.models.text import term_text
from lagspace.probability.indicator import EXACT_FIT
from lagspace.results.result import undecided
from lagspace.runtime.types import Floats, Integers
from lagspace.series.artifacts import rounding_step
from lagspace.series.lags import Lag
from lagspace.series.recording import Recording
from lagspace.series.scale import count_events, is_constant, is_exact


@dataclass(frozen=True)
class Examination:
    """What the models of one call share."""

    recording: Recording
    #: The rows that are used, and how many they were chosen from.
    times: Integers
    available: int
    lags: tuple[Lag, ...]
    #: The lengths of the seasons or cycles that the lags were made to reach.
    seasons: list[int]
    #: How far above the median each of the outliers was.
    outliers: Floats
    settings: Settings
    #: The lag that comes before the series' spikes, if there is one.
    cause: Lag | None = None

    def of(self, candidate: Candidate) -> Check:
        """Check one candidate on its model's own scale, and score it in the series' units."""
        scale = candidate.model.transform if candidate.model else PLAIN
        found = self._as_it_stands(*candidate.on_own_scale(self.recording), scale)
        if not scale.name:
            return found
        values = self.recording.values[self.times]
        errors = values - scale.mean(scale.forward(values) - found.errors, scale.bias(found.errors))
        model = candidate.assess(self.recording, self.times).model
        return replace(found, model=model, errors=errors, rmse=_rms(errors), log_helps=False)

    def _as_it_stands(self, candidate: Candidate, recording: Recording, scale: Scale) -> Check:
        settings, table = self.settings, recording.table(self.lags, self.times)
        model, predictions, held_out, terms = candidate.assess(recording, self.times)
        errors, volatility = table.target - held_out, candidate.volatility
        regression = Regression(
            table,
            predictions,
            predictions[:, np.newaxis] if terms is None else terms,
            None if volatility is None else volatility[self.times],
        )
        # Terms that the model doesn't fit itself stand for a smoother's bias.
        smoothed = terms is not None and terms.size > 0 and not candidate.refitted
        nothing = StepDown(np.full(len(self.lags), np.nan), np.full(len(self.lags), np.nan), np.nan)
        mean = dependence = self._verdict(nothing, nothing.evidence)
        step, with_xi, remarks = 0.0, [True] * len(self.lags), {}
        events = count_events(table.target)
        eventless = events < 2 or is_constant(table.target)
        exact = not eventless and is_exact(regression.residuals, table.target)
        if eventless:
            undecided("x varies in at most one row that can be tested: too few events to tell.")
        elif exact and is_exact(np.append(errors, 0), table.target):
            undecided(f"{EXACT_FIT}, so there is nothing to test.")
        elif exact and not smoothed:
            raise ValueError(
                f"x is exactly a constant plus a multiple of the predictions of {candidate.name}: "
                "the residuals are constant once that wrong offset or slope is mended."
            )
        elif not exact:
            faults = (
                [] if candidate.refitted or smoothed else [patterns.offset(errors, self.outliers)]
            )
            faults += [patterns.slope(errors, predictions)] * (terms is None)
            mean = self._mean(regression, candidate.inputs if smoothed else (), faults)
            step = rounding_step(table.target, float(regression.residuals.std()))
            with_xi = xi_applies(regression)
            dependence = self._dependence(regression, with_xi, step)
            remarks = patterns.remarks_on_series(table.target, self.times)
        advice = suggest(regression, mean.lags, model, recording) if mean.rejected else {}
        rows, spent = regression.basis.shape
        unbiased = regression.residuals.var() * rows / (rows - spent)
        return Check(
            mean=mean,
            dependence=dependence,
            suggestions=[term_text(term, scale) for term in advice],
            gains=[*map(float, advice.values())],
            name=candidate.name,
            model=model,
            refitted=candidate.refitted,
            exact=exact,
            lags=tuple(lag.public for lag in self.lags),
            level=settings.level,
            n_resamples=settings.n_resamples,
            rows=rows,
            available_rows=self.available,
            rmse=_rms(errors),
            dither=step,
            outliers=len(self.outliers),
            without_xi=[lag.public for lag, xi in zip(self.lags, with_xi, strict=True) if not xi],
            features=[*remarks],
            events=events,
            start_up=candidate.start_up,
            smoothing_bias=max(0.0, float(1 - unbiased / errors.var())) if smoothed else None,
            remarks=[*remarks.values()],
            seasons=self.seasons,
            log_helps=_log_helps(table.target, regression),
            residuals=table.target - predictions,
            errors=errors,
            past=table.past,
        )

    def _mean(
        self, regression: Regression, excused: Sequence[Lag], faults: list[patterns.Pattern]
    ) -> Verdict:
        settings, recording = self.settings, self.recording
        trials, elapsed = recording.trials[self.times], recording.elapsed[self.times]
        lineup = Lineup(regression, trials, elapsed, excused, self.cause)
        pvalue, test, named, rest, basis = judge_mean(lineup, settings)
        left = float(rest.var() / regression.residuals.var())
        effects = [
            named[k].effect if k in named else left and left * explain(suspect, rest, basis).effect
            for k, suspect in enumerate(lineup.suspects[: len(self.lags)])
        ]
        floor = 1 / (settings.n_resamples + 1)
        faults = [replace(each, pvalue=max(each.pvalue, floor)) for each in faults]
        pvalue = float(np.fmin.reduce([pvalue, *(each.pvalue for each in faults)]))
        faults, interactions = [each for each in faults if each.pvalue <= settings.level], []
        for k, (_, form, effect, _) in named.items():
            suspect, own = lineup.suspects[k], float(test.pvalues[k])
            if len(suspect.lags) == 2:
                first, second = suspect.lags
                for member in map(self.lags.index, suspect.lags):  # each answers for its pair
                    test.evidence[member] = np.fmax(test.evidence[member], test.evidence[k])
                    test.pvalues[member] = np.fmin(test.pvalues[member], own)
                    effects[member] = max(effects[member], effect)
                interactions.append(Interaction((first.public, second.public), own, effect))
            # What is left of a fault in the lags comes and goes, and so looks like a slight change.
            elif not suspect.lags and (effect > NEGLIGIBLE_EFFECT or k == next(iter(named))):
                where = None if form.row is None else recording.label(self.times[form.row])
                where = int(trials[form.row]) if suspect.kind.startswith("trial") else where
                faults.append(
                    patterns.Pattern(suspect.kind, own, form.size or effect, effect, where)
                )
        return replace(
            self._verdict(test, effects),
            pvalue=pvalue,
            rejected=pvalue <= settings.level,
            interactions=interactions,
            patterns=faults,
        )

    def _dependence(self, regression: Regression, with_xi: Sequence[bool], step: float) -> Verdict:
        ratios = [spread_ratio(regression.errors, column) for column in regression.table.past.T]
        verdict = self._verdict(judge_dependence(regression, with_xi, step, self.settings), ratios)
        # One lasting change of spread looks to the lags like volatility.
        change = spread_change(regression, self.settings) if verdict.rejected else None
        if change is None or change.pvalue > self.settings.level:
            return verdict
        where = self.recording.label(self.times[change.where])
        return replace(verdict, patterns=[replace(change, where=where)])

    def _verdict(self, test: StepDown, effects: Sequence[float] | Floats) -> Verdict:
        lags, level = [lag.public for lag in self.lags], self.settings.level
        evidence, pvalues, effect = (
            dict(zip(lags, map(float, values), strict=False))
            for values in (test.evidence, test.pvalues, effects)
        )
        pvalue = float(np.fmin.reduce(test.pvalues))
        flagged = [lag for lag in lags if pvalues[lag] <= level]
        figures = evidence, pvalues, effect, test.threshold, len(self.times)
        return Verdict(pvalue, pvalue <= level, flagged, *figures)


def _rms(errors: Floats) -> float:
    return float(np.sqrt(np.mean(errors**2)))


def _log_helps(target: Floats, regression: Regression) -> bool:
    """Whether the series is of amounts, whose errors grow with their level."""
    if target.min() < 0 or is_constant(regression.predictions) or is_constant(regression.residuals):
        return False
    growth = np.corrcoef(np.abs(regression.residuals), regression.predictions)[0, 1]
    return bool(growth > 3 / len(target) ** 0.5 and target.mean() < 3 * target.std())
