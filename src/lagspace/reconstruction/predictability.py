"""S = P(x close | some directions close), and the other indicators of a trial function."""

from collections.abc import Sequence
from functools import cached_property, partial

import numpy as np

from lagspace.neighbors.columns import Column, Variable
from lagspace.neighbors.pairs import count_close
from lagspace.probability.indicator import Condition, named
from lagspace.probability.plan import Plan, indicator_values
from lagspace.runtime.types import Floats
from lagspace.series.recording import LagTable
from lagspace.series.scale import robust_scale

#: S is judged as if this many more pairs had failed, so that a handful can't win.
PHANTOM_PAIRS = 10


class Predictability:
    """Conditional probabilities of a lag table's target."""

    def __init__(self, table: LagTable, mu: float, theiler: int, *, robust: bool = True) -> None:
        self.table, self.mu, self.theiler, self.robust = table, mu, theiler, robust
        self.target = self.column(table.target)
        self._rows = np.arange(len(table.rows))

    def column(self, values: Floats) -> Column:
        """Values at the table's rows, with a radius of mu times their own scale."""
        variable = Variable(values)
        ascending = variable.ascending[0]
        return variable.within(
            self.mu * (robust_scale(ascending) if self.robust else ascending.std())
        )

    @cached_property
    def lags(self) -> list[Column]:
        """The table's lags. Those of the series take the target's radius."""
        own = self.table.scales == self.table.scale
        return [
            Variable(values).within(self.target.radius) if is_own else self.column(values)
            for values, is_own in zip(self.table.past.T, own, strict=True)
        ]

    def counts(self, given: Sequence[Column], seen: int = 0) -> tuple[int, int]:
        """The pairs close in the target and in `given`, and those close in `given`.

        Pairs of the first `seen` rows with each other are left out.
        """
        subsets = [range(len(given) + 1), range(len(given))]
        count = partial(
            count_close,
            [*given, self.target],
            subsets,
            theiler=self.theiler,
            clock=self.table.clock,
        )
        counts = count(self._rows) - (count(self._rows[:seen]) if seen else 0)
        return int(counts[0, 0]), int(counts[0, 1])

    def cautious(self, given: Sequence[Column]) -> float:
        """S, less its standard error: what a search maximises."""
        pairs, given_pairs = self.counts(given)
        trials = given_pairs + PHANTOM_PAIRS
        share = pairs / trials
        return float(share - (share * (1 - share) / trials) ** 0.5)

    def indicators(self, names: Sequence[str], f: Floats, residuals: Floats | None) -> Floats:
        """Φ, ξk or ρk of a trial function, where k counts the table's lags from 1."""

        def column(condition: Condition) -> Column:
            if condition.source == "x":
                return self.lags[condition.lag - 1] if condition.lag else self.target
            return self.column(f if condition.source == "f" or residuals is None else residuals)

        plan = Plan(named(name).events(self.mu) for name in names)
        return indicator_values(plan.count(column, self._rows, self.theiler, self.table.clock)[0])
