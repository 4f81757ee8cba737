"""The check of a built equation, and a second chance for one that fails."""

import warnings
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from lagspace.building.guarded import guarded
from lagspace.building.search import Builder
from lagspace.checking.check import check
from lagspace.checking.reach import default_lags
from lagspace.checking.verdict import Check
from lagspace.models.candidate import Candidate
from lagspace.models.polynomial import Polynomial
from lagspace.probability.indicator import EXACT_FIT
from lagspace.series.lags import Lag
from lagspace.series.recording import Recording

#: A rejected equation is searched for again, with at most this many terms.
SHORT = 10
#: The shares of the usual charges that those searches pay: nearly all if the rejection may be a
#: false alarm on the true equation, and less if it is beyond doubt.
DOUBTFUL, BEYOND_DOUBT = (0.85,), (0.75, 0.55)


class Checked(NamedTuple):
    """A model with its verdict, and the search that found it."""

    model: Polynomial
    check: Check
    builder: Builder


@dataclass(frozen=True)
class Judge:
    """How the equations of one search are checked."""

    builder: Builder
    #: Whether a second search may take lags that the first did not.
    may_widen: bool
    #: Those of `check`.
    options: dict[str, Any]

    def checked(self, model: Polynomial, recording: Recording) -> Checked:
        """Test the check's usual lags, and every lag that the search tried curves in."""
        usual = default_lags([Candidate("", model)], recording, self.options["delay"])[0]
        lags = sorted({*usual, *self.builder.lags[: self.builder.vocabulary.curved]})
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", EXACT_FIT)  # here that is success
            verdict = check(recording, model, lags=[lag.public for lag in lags], **self.options)
        return Checked(model, verdict, self.builder)

    def repaired(self, model: Polynomial, recording: Recording) -> Checked:
        """The equation; or if it fails, a longer one that passes, if lighter charges find one."""
        first, tried = self.checked(model, recording), {model.text}
        mean = first.check.mean
        if not mean.rejected or len(model.terms) >= SHORT:
            return first
        wider = self.builder.widened(map(Lag.of, first.check.lags if self.may_widen else ()))
        for rate in BEYOND_DOUBT if mean.pvalue <= first.check.level / 5 else DOUBTFUL:
            lenient = replace(wider, vocabulary=replace(wider.vocabulary, most=SHORT, rate=rate))
            longer = lenient.on_scale(recording, model.transform).model
            if longer.text not in tried:
                tried.add(longer.text)
                second = replace(self, builder=lenient).checked(
                    guarded(longer.fit(recording)), recording
                )
                if not second.check.mean.rejected:
                    return second
        return first
