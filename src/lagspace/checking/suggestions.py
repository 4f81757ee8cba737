"""What to add to a model that fails: one step of the search for terms."""

from collections.abc import Collection
from math import gcd

import numpy as np

from lagspace.checking.regression import Regression
from lagspace.models.model import Model
from lagspace.models.terms import Term
from lagspace.runtime.types import LagLike
from lagspace.selection.library import Vocabulary
from lagspace.selection.terms import NEAREST, TermSearch
from lagspace.series.lags import Lag, consecutive
from lagspace.series.recording import Recording
from lagspace.series.splits import evenly

COUNT, MAX_ROWS = 3, 4096
#: Nonlinear terms take at most this many of the named lags, the model's and the nearest.
CURVED = 12
#: Further lags must leave this share of the rows.
KEPT = 0.85


def suggest(
    regression: Regression, named: Collection[LagLike], model: Model | None, recording: Recording
) -> dict[Term, float]:
    """The best terms, each with the share of the residual variance that it alone would remove."""
    lags, times = regression.table.lags, regression.table.times
    # The best term may lie past the lags that were tested, if the rows reach that far.
    further = (*lags, *consecutive(CURVED, gcd(*(lag.steps for lag in lags)) or 1))
    rows = np.flatnonzero(np.isin(times, recording.predictable(further), kind="table"))
    lags, rows = (further, rows) if len(rows) > KEPT * len(times) else (lags, np.arange(len(times)))
    rows = rows[evenly(len(rows), MAX_ROWS)]
    nearest = sorted(set(lags), key=lambda lag: (lag.steps, lag))[:NEAREST]
    suspects = {*nearest, *map(Lag.of, named), *(model.inputs if model else ())} & set(lags)
    ordered = sorted(
        set(lags), key=lambda k: (k.public not in named, k not in suspects, k.steps, k)
    )
    table = recording.table(ordered, times[rows])._replace(target=regression.residuals[rows])
    # With the model's own terms held fixed, nothing that it has already can gain.
    fixed = regression.basis[rows]
    if model is not None and not model.refitted:
        fixed = np.column_stack([fixed, model.design(recording.past(model.inputs, table.times))])
    if len(rows) < fixed.shape[1] + 4:
        return {}
    search = TermSearch(table, Vocabulary(curved=min(len(suspects), CURVED)), fixed)
    start = search.fit(())
    return {fit.terms[0]: 1 - fit.rss / start.rss for fit in search.additions(start, COUNT)}
