"""Where thresholds are first tried, and how one is then moved to its best place."""

from collections.abc import Sequence

import numpy as np

from lagspace.models.terms import RELATIONS, Cut, Term, cuts_of, product, term_values
from lagspace.runtime.types import Floats
from lagspace.selection.library import Variables, decimals
from lagspace.series.recording import LagTable

QUANTILES = np.array([0, 0.02, *np.arange(1, 20) / 20, 0.98, 1])
#: The fewest rows on either side of a threshold.
LEAST_REGIME = 10
#: Each further digit of a threshold must gain this much deviance.
DIGIT = 3
NEARBY = np.arange(-10, 11)


def first_cuts(variables: Variables) -> Floats:
    """Quantiles of each lag, (lag, cut), that leave enough rows on both sides if any can."""
    ascending = np.sort(variables.raw, axis=1)
    rows = ascending.shape[1]
    ranks = (QUANTILES * rows).astype(int).clip(LEAST_REGIME - 1, rows - LEAST_REGIME - 1)
    return np.ascontiguousarray(ascending[:, ranks])


def moved(term: Term, cut: Cut, value: float) -> Term:
    """A term with one of its cuts, and any hinge on it, at another value."""
    if cut not in cuts_of([term]):
        return term
    return product(f._replace(value=value) if (f.lag, f.value) == cut else f for f in term)


def best_place(
    table: LagTable, terms: Sequence[Term], cut: Cut, span: Floats, rest: Floats, floor: float
) -> float | None:
    """The value of a cut at which its `terms` best explain `rest`, found a digit at a time.

    `rest` is what the orthonormal columns of `span` leave of the target. There is no place if
    none has enough rows on both sides.
    """
    lag = table.past[:, table.lags.index(cut.lag)]
    ascending = np.sort(lag)
    moving = [[f for f in term if (f.lag, f.value) == cut] for term in terms]
    others = [tuple(f for f in term if (f.lag, f.value) != cut) for term in terms]
    partners = term_values(others, table.lags, table.past).T

    def deviances(values: Floats) -> Floats:
        columns = np.empty((len(values), *partners.shape))
        for j, factors in enumerate(moving):
            columns[:, j] = partners[j]
            for factor in factors:
                columns[:, j] *= RELATIONS[factor.relation](lag, values[:, np.newaxis])
        flat = columns.reshape(-1, len(lag))
        norms = np.einsum("ijk,ijk->ij", columns, columns)
        flat -= (flat @ span) @ span.T
        gram = columns @ columns.swapaxes(1, 2)
        np.einsum("ijj->ij", gram)[...] += 1e-14 * norms + 1e-300
        weights = np.linalg.solve(gram, (columns @ rest)[..., np.newaxis])
        errors = rest - (weights.swapaxes(1, 2) @ columns)[:, 0]
        return np.array(len(lag) * np.log(np.einsum("ij,ij->i", errors, errors) + floor))

    # A skewed lag is crowded in places, so the first digit is that of the nearby quantiles' gap.
    rank, reach = np.searchsorted(ascending, cut.value), len(lag) // 5
    gap = np.ptp(ascending.take([rank - reach, rank + reach], mode="clip")) or np.ptp(lag)
    first = decimals(gap) + (gap * 10.0 ** decimals(gap) < 3)
    best, least, centre = None, np.inf, cut.value
    for digits in range(15):
        place = first + digits
        values = np.round(round(centre, place) + NEARBY * 10.0**-place, place)
        below = np.searchsorted(ascending, values, side="right")
        values = values[np.minimum(below, len(lag) - below) >= LEAST_REGIME]
        if len(values):
            found = deviances(values)
            centre = float(values[found.argmin()])
            found += DIGIT * (digits - (values == np.round(values, place - 1)) - (values == 0))
            if found.min() < least:
                best, least = float(values[found.argmin()]), found.min()
                continue
        if digits:
            break
    return best
