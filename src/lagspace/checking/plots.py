"""Pictures of a check."""

import numpy as np

from lagspace.checking.findings import Findings
from lagspace.results.axes import BLUE, GREY, ORANGE, Axes, labelled, legend, literal, scatter
from lagspace.runtime.types import LagLike
from lagspace.series.bins import bin_count, bin_means, bins
from lagspace.series.lags import Lag, describe_lags, join_words


def evidence(check: Findings, ax: Axes | None) -> Axes:
    """Both verdicts' evidence by lag, like a partial autocorrelation plot."""
    kinds = [each.kind for each in check.mean.patterns + check.dependence.patterns]
    title = f"Evidence against {check.name}" + f", beyond its faults in {join_words(kinds)}" * bool(
        kinds
    )
    ax = labelled(ax, title, "lag", "Σ (standard deviations)")
    places = np.arange(len(check.lags))
    for name, verdict, color, shift in (
        ("mean", check.mean, BLUE, -0.18),
        ("dependence", check.dependence, ORANGE, 0.18),
    ):
        ax.bar(places + shift, [*verdict.evidence.values()], 0.36, color=color, label=name)
        label = f"its {check.level:.0%} threshold" if name == "mean" else "its threshold"
        ax.axhline(verdict.threshold, color=color, linestyle="--", linewidth=1, label=label)
    ax.axhline(0, color="black", linewidth=0.8)
    labels, step = [literal(Lag.of(lag).label) for lag in check.lags], 1 + len(places) // 20
    ax.set_xticks(places[::step], labels[::step], rotation=90 * (max(map(len, labels)) > 3))
    lines, bars = ax.get_lines(), ax.containers
    return legend(ax, [bars[0], lines[0], bars[1], lines[1]])


def residuals(check: Findings, lag: LagLike | None, ax: Axes | None) -> Axes:
    """The residual against one lag."""
    if lag is None:
        only_spread = check.dependence.lags and not check.mean.lags
        verdict = check.dependence if only_spread else check.mean
        lag = max(verdict.lags or check.lags, key=lambda k: np.nan_to_num(verdict.evidence[k]))
    if lag not in check.lags:
        raise ValueError(f"lag {lag!r} was not tested; choose from {list(check.lags)}.")
    column, errors = check.past[:, check.lags.index(lag)], check.residuals
    name = describe_lags([lag])
    ax = labelled(ax, f"Residuals of {check.name} against {name}", f"value at {name}", "residual")
    scatter(ax, column, errors, color=GREY, zorder=0, label="residuals")
    labels = bins(column, bin_count(len(column)))
    centres, means = bin_means(column, labels), bin_means(errors, labels)
    spreads = np.sqrt(bin_means((errors - means[labels]) ** 2, labels))
    ax.axhline(0, color="black", linewidth=0.8)
    ax.plot(centres, means, "o-", color=BLUE, markersize=4, label="local mean")
    ax.fill_between(
        centres, means - spreads, means + spreads, color=BLUE, alpha=0.2, label="± 1 sd"
    )
    return legend(ax)
