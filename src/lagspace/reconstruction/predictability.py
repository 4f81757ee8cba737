"""S = P(x close | some directions close), and the other indicators of a trial function."""

from collections.abc import Iterable, Sequence
from functools import cached_property, partial

import numpy as np

from lagspace.neighbors.columns import Column, Variable
from lagspace.neighbors.pairs import count_close
from lagspace.probability.events import F, R, X
from lagspace.probability.plan import Events, Plan, indicator_values
from lagspace.runtime.types import Floats
from lagspace.series.lags import Lag
from lagspace.series.recording import LagTable
from lagspace.series.scale import robust_scale

#: S is judged as if this many more pairs had failed, so that a handful can't win.
PSEUDO_COUNT = 10


class Predictability:
    """Conditional probabilities of a lag table's target."""

    def __init__(self, table: LagTable, mu: float, theiler: int, *, robust: bool = True) -> None:
        self.table, self.mu, self.theiler, self.robust = table, mu, theiler, robust
        self.target = self.column(table.target)
        self._times = np.arange(len(table.times))

    def column(self, values: Floats) -> Column:
        """Values at the table's rows, with a radius of mu times their own scale."""
        variable = Variable(values)
        scale = robust_scale(variable.ascending[0]) if self.robust else values.std()
        return variable.within(self.mu * scale)

    @cached_property
    def lags(self) -> dict[Lag, Column]:
        """The table's lags. Those of the series take the target's radius."""
        return {
            lag: self.column(values)
            if lag.is_driver
            else Variable(values).within(self.target.radius)
            for lag, values in zip(self.table.lags, self.table.past.T, strict=True)
        }

    def counts(self, given: Sequence[Column], seen: int = 0) -> tuple[int, int]:
        """The pairs close in the target and in `given`, and those close in `given`.

        Pairs of the first `seen` rows with each other are left out.
        """
        subsets = [range(len(given) + 1), range(len(given))]
        count = partial(count_close, theiler=self.theiler, clock=self.table.clock)
        columns = [*given, self.target]
        counts = count(columns, subsets, self._times)
        if seen:
            counts -= count(columns, subsets, self._times[:seen])
        return int(counts[0, 0]), int(counts[0, 1])

    def lower_bound(self, given: Sequence[Column]) -> float:
        """S, less its standard error: what a search maximises."""
        pairs, given_pairs = self.counts(given)
        trials = given_pairs + PSEUDO_COUNT
        share = pairs / trials
        return float(share - (share * (1 - share) / trials) ** 0.5)

    def indicators(self, wanted: Iterable[Events[Lag]], f: Floats, r: Floats | None) -> Floats:
        """Indicators of a trial function, with its residuals if they need those."""
        columns = {X: self.target, F: self.column(f), **self.lags}
        column = (columns if r is None else columns | {R: self.column(r)}).__getitem__
        plan = Plan(wanted)
        return indicator_values(plan.count(column, self._times, self.theiler, self.table.clock)[0])
