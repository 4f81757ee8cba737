"""A check in words that someone who hasn't read the papers can act on."""

import numpy as np

from lagspace.checking.changes import when
from lagspace.checking.findings import NEGLIGIBLE_EFFECT, Findings, Verdict
from lagspace.checking.patterns import Pattern
from lagspace.probability.indicator import EXACT_FIT
from lagspace.runtime.types import LagLike
from lagspace.series.lags import Lag, describe_lags, join_words

#: A fault that explains less of the residual variance than this is called small.
SMALL_EFFECT = 0.02
#: With fewer events than this, no fault could be significant.
LEAST_EVENTS = 8
#: Smoothing bias above this share of the squared error belongs in the first line.
LARGE_BIAS = 0.2
LAGS_SHOWN = 8
PATTERN_NAMES = {
    "offset": "has the wrong offset",
    "slope": "has the wrong slope",
    "trend": "misses a trend",
    "season": "misses a season",
    "level": "misses that the level changes at {where}",
    "dynamics": "misses that the dynamics change at {where}",
    "trials": "misses that the trials differ in baseline",
    "trial dynamics": "misses that the trials differ in their dynamics",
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
        faults = [PATTERN_NAMES[each.kind].format(where=when(each.where)) for each in mean.patterns]
        if mean.lags:
            faults.append(f"misses something at {_strongest(mean)}")
        effect = _largest_effect(mean)
        size = f"up to {_share(effect)} of the residual variance"
        if effect < NEGLIGIBLE_EFFECT:
            size = f"negligible, at under {NEGLIGIBLE_EFFECT:.1%} of the residual variance"
        inside = check.model.lags if check.model else ()
        seasons = [lag for lag in mean.lags if lag in check.seasons and lag not in inside]
        seasons = [lag for lag in seasons if mean.effect[lag] > SMALL_EFFECT]
        season = f" Lag {seasons[0]} may be a season." if seasons else ""
        return f"{_capital(name)} {join_words(faults)} (p = {mean.pvalue:.2g}; {size}).{season}"
    if check.events < LEAST_EVENTS:
        return (
            f"There are too few events to tell: only {check.events} of {check.rows:,} rows differ "
            "from the usual value."
        )
    if (bias := check.smoothing_bias or 0) > LARGE_BIAS:
        return (
            f"The lags of {name} look enough (p = {mean.pvalue:.2g}), but {bias:.0%} of its "
            "squared error is smoothing bias, which a smooth equation would avoid."
        )
    if dependence.rejected:
        how = f"varies with {_strongest(dependence)}"
        how = f"changes at {when(dependence.patterns[0].where)}" if dependence.patterns else how
        return (
            f"The mean of {name} looks fine (p = {mean.pvalue:.2g}), but the spread of its errors "
            f"{how} (p = {dependence.pvalue:.2g})."
        )
    return (
        f"No evidence, at this length ({check.rows:,} rows), that {name} misses anything at "
        f"{describe_lags(check.lags)}."
    )


def details(check: Findings) -> list[str]:
    """The faults with their remedies, then the method."""
    if check.exact or not check.events:
        return []
    faults = [_pattern(pattern) for pattern in check.mean.patterns] + _mean_faults(check)
    return [*faults, _dependence(check), *check.remarks, *_method(check)]


def leading_lags(check: Findings) -> list[LagLike]:
    """The few lags worth printing, in the order tested: those named, and then the strongest."""

    def rank(lag: LagLike) -> tuple[bool, float]:
        evidence = np.fmax(check.mean.evidence[lag], check.dependence.evidence[lag])
        return lag not in check.mean.lags, -np.nan_to_num(evidence)

    leading = sorted(check.lags, key=rank)[:LAGS_SHOWN] if details(check) else []
    return [lag for lag in check.lags if lag in leading]


def _mean_faults(check: Findings) -> list[str]:
    mean = check.mean
    if not mean.rejected:
        better = "a better model could" if check.smoothing_bias is None else "further lags help to"
        return [f"Mean: no sign that {better} predict the value (p = {mean.pvalue:.2g})."]
    alone = [lag for lag in mean.lags if all(lag not in pair.lags for pair in mean.interactions)]
    inside = [lag for lag in alone if check.model and lag in check.model.lags]
    outside = [lag for lag in alone if lag not in inside]
    lines = []
    if inside:
        lag = _worst(mean, inside)
        lines.append(
            f"{_subject(inside)} in the model, but the form is wrong: {_explains(mean, lag)}."
        )
    if outside:
        lag = _worst(mean, outside)
        state = "missing from the model" if check.model else "missing, or in the wrong form"
        lines.append(f"{_subject(outside)} {state}: {_explains(mean, lag)}.")
    for pair in sorted(mean.interactions, key=lambda each: -each.effect)[:3]:
        lines.append(
            f"There is an interaction of {describe_lags(pair.lags)}, which explains "
            f"{_share(pair.effect)} of the residual variance."
        )
    if mean.lags and check.suggestions:
        first, *others = zip(check.suggestions, map(_share, check.gains), strict=True)
        lines.append(
            f"Try adding {first[0]}, which would remove {first[1]} of the residual variance"
            + "".join(f"; or {term} ({share})" for term, share in others)
            + ". build_model runs the whole search."
        )
    if _largest_effect(mean) < SMALL_EFFECT:
        lines.append("The fault is small: mending it would hardly change one-step forecasts.")
    return lines


def _pattern(pattern: Pattern) -> str:
    size, share = pattern.size, f"{_share(pattern.effect)} of the residual variance"
    split = "Model the parts before and after it apart."
    odd = f"most of all trial {pattern.where}, counting from 0 ({share})"
    return {
        "offset": f"The predictions are off by {size:.3g} on average. Add that offset.",
        "slope": f"The series moves {size:.3g} for each unit of the prediction, not 1. Rescale it.",
        "trend": f"The residuals have a trend ({_share(size)} of their variance). Remove it "
        "from the series, or model the differences.",
        "season": f"The residuals have a season of about {size:.3g} samples. Remove it from the "
        "series, or add that lag.",
        "level": f"The level changes at about {when(pattern.where)} ({share}). {split}",
        "dynamics": f"The dynamics change at about {when(pattern.where)} ({share}). {split}",
        "trials": f"The trials differ in baseline, {odd}. Subtract each trial's own mean.",
        "trial dynamics": f"The trials differ in their dynamics, {odd}. Model them apart.",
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
    if verdict.patterns:
        [change] = verdict.patterns
        return (
            f"Dependence: from about {when(change.where)} on, the errors are {change.size:.2g} "
            "times the size. Point forecasts can stand, but not intervals of one width."
        )
    lag = _worst(verdict, verdict.lags)
    remedy = "a log or root of the series" if check.log_helps else "a model of it, such as GARCH"
    return (
        f"Dependence: the spread or shape of the errors varies with the past; their typical size "
        f"changes {verdict.effect[lag]:.1f}-fold along {describe_lags([lag])}. Point forecasts can "
        f"stand, but not intervals of one width. Try {remedy}."
    )


def _method(check: Findings) -> list[str]:
    fate = "refitted on each" if check.refitted else "not refitted, so its predictions stay fixed"
    lines = [
        f"Method: {check.rows:,} rows and {check.n_resamples:,} replicates, with {check.name} "
        f"{fate}. The p-values allow for every lag tried; * marks p ≤ {check.level:g}."
    ]
    if len(check.lags) > LAGS_SHOWN:
        lines[0] += (
            f" The table has {LAGS_SHOWN} of the {len(check.lags)} lags; to_frame() has all."
        )
    if check.rows < check.available_rows:
        lines.append(f"Of {check.available_rows:,} rows, max_rows left {check.rows:,}.")
    if check.smoothing_bias is not None:
        lines.append(
            f"The kernel's smoothing bias ({check.smoothing_bias:.0%} of its squared error) was "
            "set aside: the question is whether its lags are enough."
        )
    if check.start_up:
        lines.append(f"The first {check.start_up:,} predictions are wild, so were left out.")
    if check.outliers:
        lines.append(f"Lone outliers treated as gaps: {check.outliers:,} (see keep_outliers).")
    if check.dither:
        lines.append(
            f"The data is rounded to {check.dither:.3g}, so dependence was tested dithered."
        )
    if own := [lag for lag in check.without_xi if not Lag.of(lag).is_driver]:
        lines.append(
            f"ξ is untestable at {describe_lags(own)} with this model, so "
            "dependence there rests on ρ alone."
        )
    return lines


def _strongest(verdict: Verdict) -> str:
    if len(verdict.lags) <= 4:
        return describe_lags(verdict.lags)
    return f"{len(verdict.lags)} lags, most of all {describe_lags([_worst(verdict, verdict.lags)])}"


def _worst(verdict: Verdict, lags: list[LagLike]) -> LagLike:
    return max(lags, key=lambda lag: np.nan_to_num(verdict.evidence[lag]))


def _largest_effect(mean: Verdict) -> float:
    effects = [mean.effect[lag] for lag in mean.lags] + [each.effect for each in mean.patterns]
    return max(effects, default=0)


def _subject(lags: list[LagLike]) -> str:
    return f"{_capital(describe_lags(lags))} {'is' if len(lags) == 1 else 'are'}"


def _explains(verdict: Verdict, lag: LagLike) -> str:
    return f"{describe_lags([lag])} explains {_share(verdict.effect[lag])} of the residual variance"


def _share(share: float) -> str:
    return f"{share:.0%}" if share >= 0.095 else f"{share:.1%}"


def _capital(text: str) -> str:
    return text[0].upper() + text[1:]
