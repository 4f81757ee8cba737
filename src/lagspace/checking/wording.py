"""A check in words that someone who hasn't read the papers can act on."""

from lagspace.checking.findings import Findings, Verdict
from lagspace.checking.patterns import Pattern
from lagspace.probability.indicator import EXACT_FIT
from lagspace.runtime.types import LagLike
from lagspace.series.lags import Lag, describe_lags, join_words

#: A fault that explains less of the residual variance than this is called small.
SMALL_EFFECT = 0.02
PATTERN_NAMES = {
    "offset": "has the wrong offset",
    "slope": "has the wrong slope",
    "trend": "misses a trend",
    "season": "misses a season",
}


def conclusion(check: Findings) -> str:
    """The first line."""
    caution = f" The series has {join_words(check.features)}: see below." if check.features else ""
    return _finding(check) + caution


def _finding(check: Findings) -> str:
    mean, dependence, name = check.mean, check.dependence, check.name
    if check.exact:
        return f"{EXACT_FIT}, so {name} leaves nothing to test."
    if mean.rejected:
        faults = [PATTERN_NAMES[pattern.kind] for pattern in mean.patterns]
        if mean.lags:
            faults.append(f"misses something at {_strongest(mean)}")
        effects = [mean.effect[lag] for lag in mean.lags] + [i.effect for i in mean.interactions]
        size = f"; up to {_share(max(effects))} of the residual variance" if effects else ""
        return f"{_capital(name)} {join_words(faults)} (p = {mean.pvalue:.2g}{size})."
    if dependence.rejected:
        return (
            f"The mean of {name} looks fine (p = {mean.pvalue:.2g}), but the spread of its errors "
            f"varies with {_strongest(dependence)} (p = {dependence.pvalue:.2g})."
        )
    return (
        f"No evidence, at this length ({check.rows:,} rows), that {name} misses anything at "
        f"{describe_lags(check.lags)}."
    )


def details(check: Findings) -> list[str]:
    """The faults with their remedies, then the method."""
    if check.exact:
        return []
    faults = [_pattern(pattern) for pattern in check.mean.patterns] + _mean_faults(check)
    return [*faults, _dependence(check), *check.remarks, *_method(check)]


def _mean_faults(check: Findings) -> list[str]:
    mean = check.mean
    if not mean.rejected:
        return [
            f"Mean: no sign that a better model could predict the value (p = {mean.pvalue:.2g})."
        ]
    alone = [lag for lag in mean.lags if mean.pvalues[lag] <= check.level]
    inside = [lag for lag in alone if check.model and lag in check.model.lags]
    outside = [lag for lag in alone if lag not in inside]
    lines = []
    if inside:
        lag = _worst(mean, inside)
        lines.append(
            f"{_subject(inside)} in the model, but the form is wrong: {_explains(mean, lag)}. "
            f"Try a nonlinear term such as {Lag.of(lag)}^2, or a KernelAR."
        )
    if outside:
        lag = _worst(mean, outside)
        state = "missing from the model" if check.model else "missing, or in the wrong form"
        lines.append(
            f"{_subject(outside)} {state}: {_explains(mean, lag)}. "
            f"Try adding {Lag.of(lag)}, with {Lag.of(lag)}^2 if its effect is curved."
        )
    if len(alone) > 1:
        lines.append(
            "Lags that move together are flagged together: mend the strongest, then check again."
        )
    if mean.interactions:
        pair = max(mean.interactions, key=lambda interaction: interaction.effect)
        lines.append(
            f"There is an interaction of {describe_lags(pair.lags)}, which explains "
            f"{_share(pair.effect)} of the residual variance though neither is flagged alone. "
            f"Try the product {'*'.join(str(Lag.of(lag)) for lag in pair.lags)}."
        )
    effects = [mean.effect[lag] for lag in alone] + [pair.effect for pair in mean.interactions]
    if effects and max(effects) < SMALL_EFFECT:
        lines.append("The fault is small: mending it would hardly change one-step forecasts.")
    return lines


def _pattern(pattern: Pattern) -> str:
    size = pattern.size
    return {
        "offset": f"The predictions are off by {size:.3g} on average. Add that offset.",
        "slope": f"The series moves {size:.3g} for each unit of the prediction, not 1. Rescale it.",
        "trend": f"The residuals have a trend ({_share(size)} of their variance). Remove it "
        "from the series, or model the differences.",
        "season": f"The residuals have a season of about {size:.3g} samples. Remove it from the "
        "series, or add that lag.",
    }[pattern.kind]


def _dependence(check: Findings) -> str:
    verdict = check.dependence
    if not verdict.rejected:
        return (
            f"Dependence: no sign that the errors depend on these lags (p = {verdict.pvalue:.2g})."
        )
    if check.mean.rejected:
        return (
            f"Dependence: the errors depend on {_strongest(verdict)} (p = {verdict.pvalue:.2g}). "
            "A fault in the mean does that too, so mend the mean first."
        )
    lag = _worst(verdict, verdict.lags)
    return (
        f"Dependence: the spread or shape of the errors varies with the past; their typical size "
        f"changes {verdict.effect[lag]:.1f}-fold along {describe_lags([lag])}. Point forecasts can "
        "stand, but not intervals of one width. Try a log or root of the series, or a GARCH model."
    )


def _method(check: Findings) -> list[str]:
    fate = "refitted on each" if check.refitted else "not refitted, so its predictions stay fixed"
    lines = [
        f"Method: {check.rows:,} rows and {check.n_resamples:,} replicates, with {check.name} "
        f"{fate}. The p-values allow for every lag tried; * marks p ≤ {check.level:g}."
    ]
    if check.dependence.rows < check.available_rows:
        lines.append(
            f"Of {check.available_rows:,} rows, max_rows left {check.rows:,} for the mean and "
            f"{check.dependence.rows:,} for dependence."
        )
    if check.outliers:
        lines.append(f"Lone outliers treated as gaps: {check.outliers:,} (see keep_outliers).")
    if check.dither:
        lines.append(
            f"The data is rounded to {check.dither:.3g}, so dependence was tested dithered."
        )
    if check.without_xi:
        lines.append(
            f"ξ is untestable at {describe_lags(check.without_xi)} with this model, so "
            "dependence there rests on ρ alone."
        )
    return lines


def _strongest(verdict: Verdict) -> str:
    if len(verdict.lags) <= 4:
        return describe_lags(verdict.lags)
    return f"{len(verdict.lags)} lags, most of all {describe_lags([_worst(verdict, verdict.lags)])}"


def _worst(verdict: Verdict, lags: list[LagLike]) -> LagLike:
    return max(lags, key=verdict.evidence.__getitem__)


def _subject(lags: list[LagLike]) -> str:
    return f"{_capital(describe_lags(lags))} {'is' if len(lags) == 1 else 'are'}"


def _explains(verdict: Verdict, lag: LagLike) -> str:
    return f"{describe_lags([lag])} explains {_share(verdict.effect[lag])} of the residual variance"


def _share(share: float) -> str:
    return f"{share:.0%}" if share >= 0.095 else f"{share:.1%}"


def _capital(text: str) -> str:
    return text[0].upper() + text[1:]
