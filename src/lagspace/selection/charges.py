"""What a term must gain, in deviance, to earn its place.

As in the extended BIC of Chen and Chen (2008), a term pays ln n for its coefficient, and -2 ln p
for being picked with prior probability p. So all the useless terms together seldom win.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from math import log

import numpy as np

from lagspace.models.terms import Term, cuts_of
from lagspace.runtime.types import Floats
from lagspace.series.lags import Lag
from lagspace.series.recording import LagTable

#: For any term beyond ln n; and more for a product, or for a threshold. With these, a spare term
#: enters about one search in fifty.
TERM, CURVE, THRESHOLD = 1.0, 2.5, 3.0
#: For a threshold's place: about as many as four places on a lag are told apart by noise.
PLACE = 2 * log(4)
#: Of two spellings of one model, this makes the one with ">" the cheaper.
OTHER_SIDE = 0.01
#: A threshold term that is on in more than this share of the rows is a plain term less a narrow
#: one, and pays as two.
WIDE = 0.8


class Charges:
    """A table's charges, times a `rate`. A channel's k-th nearest lag has a prior in 1 / k."""

    def __init__(self, table: LagTable, rate: float = 1) -> None:
        self.table, self._known = table, dict[Term, float]()
        seen, ranks = Counter[str](), {}
        for lag in sorted(table.lags):
            seen[lag.channel] += 1
            ranks[lag] = seen[lag.channel]
        total = sum(1 / rank for rank in ranks.values())
        self.lags = {lag: rate * 2 * log(rank * total) for lag, rank in ranks.items()}
        self.term = rate * (log(len(table.target)) + TERM)
        self.curve, self.threshold, self.place = (
            self.term + rate * CURVE,
            rate * THRESHOLD,
            rate * PLACE,
        )

    def of_lags(self, lags: Iterable[Lag]) -> Floats:
        """What picking each lag costs."""
        return np.array([self.lags[lag] for lag in lags])

    def of_place(self, lag: Lag, value: float | None = None) -> float:
        """What a threshold costs, once, however many terms share it. Zero needs no finding."""
        return self.lags[lag] + self.place * (value != 0)

    def of_sides(self, above: Floats) -> Floats:
        """What a term costs above a cut and below it, (..., side), given the share above."""
        wide = np.stack([above > WIDE, above < 1 - WIDE], axis=-1)
        return np.array(self.term * (1 + wide) + self.threshold + [0, OTHER_SIDE])

    def of_term(self, term: Term) -> float:
        """What a term costs, but for its threshold's place."""
        if term not in self._known:
            (lag, relation, value), own = term[0], self.curve if term[1:] else self.term
            picked = [f.lag for f in term]
            if term[0].is_threshold:
                above = np.mean(self.table.past[:, self.table.lags.index(lag)] > value)
                own = float(self.of_sides(np.array(above))[int(relation != ">")])
                picked = [f.lag for f in term if (f.lag, f.value) != (lag, value)]
            self._known[term] = own + sum(self.lags[each] for each in picked)
        return self._known[term]

    def of_model(self, terms: Sequence[Term]) -> float:
        """What some terms cost together."""
        return sum(map(self.of_term, terms)) + sum(self.of_place(*cut) for cut in cuts_of(terms))

    def refunds(self, terms: Sequence[Term], *, places: bool = True) -> list[float]:
        """What dropping each term saves, with or without the `places` that only it uses."""
        cuts = [(t[0].lag, t[0].value) if places and t[0].is_threshold else None for t in terms]
        return [
            self.of_term(term) + (self.of_place(*cut) if cut and cuts.count(cut) == 1 else 0)
            for term, cut in zip(terms, cuts, strict=True)
        ]
