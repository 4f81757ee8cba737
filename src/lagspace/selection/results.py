"""What `select_order` and `select_lags` return."""

import math
from dataclasses import field
from itertools import islice

import numpy as np
import pandas as pd

from lagspace.models.ar import AR
from lagspace.models.kernel_ar import KernelAR
from lagspace.results.axes import BLUE, GREY, ORANGE, Axes, labelled, legend, literal
from lagspace.results.result import Result, result
from lagspace.runtime.types import LagLike
from lagspace.series.lags import Lag, describe_lags, join_words

SUBSETS_SHOWN = 8


@result
class OrderSelection(Result):
    """The number of lags that predicts best, and how sure that is. Mappings are by order."""

    order: int
    #: Whether a linear AR beat the kernel, and so is the `model`.
    is_linear: bool
    #: The orders that the data can't tell from the chosen one, itself included.
    plausible: list[int]
    #: The order with the lowest CV, with no penalty.
    plain_order: int
    #: Whether the choice is max_order, so that a higher order may be better still.
    at_limit: bool
    #: The fitted estimator at the chosen order, ready for `check`.
    model: KernelAR | AR
    #: The kernel's mean squared error with each target left out, and its standard error.
    cv: dict[int, float]
    cv_error: dict[int, float]
    #: The mean squared error with each target left in.
    rss: dict[int, float]
    bandwidth: dict[int, float]
    #: The generalised partial autocorrelation, √max(0, 1 - CV(k) / CV(k - 1)).
    pacf: dict[int, float]
    #: A linear AR's leave-one-out mean squared error on the same rows.
    linear: dict[int, float]
    #: The estimated chances that another series like this one gives a lower or a higher order.
    underfit: float
    overfit: float
    #: The length at which the chosen order beats the next lower one 95% of the time.
    length_needed: float
    theiler: int
    rows: int
    #: How many of the rows were scored as targets; fewer than `rows` past `max_rows`.
    scored_rows: int
    #: The rows that the kernel had as neighbours; fewer than `rows` on a long series.
    neighbors: dict[int, int]
    #: For each order, CV at every bandwidth tried.
    cv_by_bandwidth: dict[int, dict[float, float]] = field(repr=False)

    def distance(self, lower: int, higher: int) -> float:
        """How much more of the series one order explains than another.

        Parameters
        ----------
        lower, higher : int
            The two orders, d1 and d2.

        Returns
        -------
        float
            Cheng & Tong's Δ(d1, d2) = RSS(d1) - RSS(d2), equation 9.
        """
        return self.rss[lower] - self.rss[higher]

    @property
    def conclusion(self) -> str:
        """The finding, in one sentence."""
        others = [str(order) for order in self.plausible if order != self.order]
        doubt = (
            f"the data can't tell it from {join_words(others)}" if others else "no other is close"
        )
        if not self.order:
            return f"Order 0: no lag predicts better than the mean ({doubt})."
        left = _leaving(self._errors[self.order] / self.cv[0], self.is_linear)
        return f"Order {self.order} predicts best, {left} of the variance ({doubt})."

    @property
    def _errors(self) -> dict[int, float]:
        """The chosen estimator's."""
        return self.linear if self.is_linear else self.cv

    @property
    def details(self) -> list[str]:
        """How far to trust the choice."""
        lines = []
        if self.at_limit:
            lines.append("The choice ends on the limit: raise max_order to see if more lags help.")
        best = min(self.linear, key=self.linear.__getitem__)
        if self.is_linear:
            lines.append(
                f"A linear AR beats the kernel at this order ({self.linear[self.order]:.4g} "
                f"against {self.cv[self.order]:.4g}), so it is the model."
            )
        elif self.order and self.linear[best] < self.cv[self.order]:
            lines.append(
                f"A linear AR({best}) does better than the kernel at this order "
                f"({self.linear[best]:.4g} against {self.cv[self.order]:.4g}), so a linear model "
                "may be all that this length supports."
            )
        lines.append(
            f"Another series like this would give a lower order about {self.underfit:.0%} of the "
            f"time, and a higher one about {self.overfit:.0%}."
        )
        if math.isfinite(self.length_needed):
            lines.append(
                f"Telling order {self.order} from {self.order - 1} takes at least "
                f"{self.length_needed:,.0f} points."
            )
        if self.plain_order != self.order:
            lines.append(
                f"Without the penalty, the kernel's lowest CV is at order {self.plain_order}."
            )
        return [*lines, _rows(self, self.neighbors[self.order])]

    def to_frame(self) -> pd.DataFrame:
        """A row for each order."""
        frame = self._tabulate("order", "cv", "cv_error", "rss", "bandwidth", "pacf", "linear")
        return frame.assign(plausible=frame.index.isin(self.plausible))

    def plot(self, ax: Axes | None = None) -> Axes:
        """CV by order, with its standard error, beside the linear AR's."""
        ax = labelled(ax, "Prediction error by order", "order", "mean squared error", whole_x=True)
        orders, cv = list(self.cv), np.array([*self.cv.values()])
        ax.errorbar(
            orders, cv, [*self.cv_error.values()], color=BLUE, capsize=3, label="kernel, ± 1 se"
        )
        ax.plot(orders, [*self.linear.values()], "--", color=GREY, label="linear AR")
        errors = np.array([*self._errors.values()])
        ax.plot(self.plausible, errors[self.plausible], "o", color=BLUE, label="plausible")
        ax.plot(
            self.order,
            errors[self.order],
            "o",
            color=ORANGE,
            markersize=10,
            zorder=3,
            label="chosen",
        )
        if cv.max() > 10 * cv.min() > 0:
            ax.set_yscale("log")
        return legend(ax)


@result
class LagSelection(Result):
    """The subset of lags that predicts best."""

    #: A driver's lag is ("name", k).
    lags: list[LagLike]
    #: Whether a linear AR beat the kernel, and so is the `model`.
    is_linear: bool
    #: The fitted estimator on those lags, ready for `check`.
    model: KernelAR | AR
    #: Mean squared errors: of the kernel on those lags, of the mean alone, and of a linear fit.
    cv: float
    baseline: float
    linear: float
    bandwidth: float
    #: For each chosen lag, CV without it.
    without: dict[LagLike, float]
    candidates: tuple[LagLike, ...]
    horizon: int
    theiler: int
    rows: int
    scored_rows: int
    #: The rows that the kernel on those lags had as neighbours.
    neighbors: int
    #: CV for every subset tried, best first once penalised.
    ranking: dict[tuple[LagLike, ...], float] = field(repr=False)
    #: A linear fit's error for each, in the same order.
    linear_ranking: dict[tuple[LagLike, ...], float] = field(repr=False)

    @property
    def conclusion(self) -> str:
        """The finding, in one sentence."""
        ahead = f" {self.horizon} steps ahead" if self.horizon > 1 else ""
        if not self.lags:
            return f"No lag predicts{ahead} better than the mean."
        left = _leaving(
            (self.linear if self.is_linear else self.cv) / self.baseline, self.is_linear
        )
        return (
            f"The best prediction{ahead} uses {describe_lags(self.lags)}, {left} of the variance."
        )

    @property
    def details(self) -> list[str]:
        """What was searched, and how a linear fit compares."""
        lines = [f"{len(self.ranking):,} subsets of {describe_lags(self.candidates)} were tried."]
        if self.lags:
            other, error = ("The kernel", self.cv) if self.is_linear else ("A line", self.linear)
            lines.append(f"{other} on the same lags leaves {error / self.baseline:.2g}.")
        return [*lines, _rows(self, self.neighbors)]

    def to_frame(self) -> pd.DataFrame:
        """The best few subsets."""
        best = dict(islice(self.ranking.items(), SUBSETS_SHOWN))
        names = [", ".join(Lag.of(lag).label for lag in subset) or "none" for subset in best]
        errors = {"cv": [*best.values()], "linear": [self.linear_ranking[each] for each in best]}
        return pd.DataFrame(errors, pd.Index(names, name="lags"))

    def plot(self, ax: Axes | None = None) -> Axes:
        """The lower error of each of the best few subsets."""
        ax = labelled(ax, "The best subsets of lags, once penalised", "mean squared error", "lags")
        frame = self.to_frame()
        ax.barh(
            [*map(literal, frame.index)],
            frame.min(axis=1),
            color=[ORANGE] + [BLUE] * (len(frame) - 1),
        )
        ax.invert_yaxis()
        return ax


def _leaving(share: float, is_linear: bool) -> str:
    return f"{'by a linear fit, ' * is_linear}leaving {share:.2g}"


def _rows(found: OrderSelection | LagSelection, neighbors: int) -> str:
    rows, scored, theiler = found.rows, found.scored_rows, found.theiler
    window = f", with a Theiler window of {theiler:,}" * bool(theiler)
    if scored < rows:
        share = "all" if neighbors == rows else f"{neighbors:,} of the"
        against = f"against {share} {rows:,} rows{window}"
        return f"max_rows limited the scoring to {scored:,} targets, {against}."
    return f"Scored on {rows:,} rows{window}."
