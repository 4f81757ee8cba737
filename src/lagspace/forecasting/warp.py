"""A near-logarithm, for positive series whose peaks would otherwise rule every distance."""

from dataclasses import dataclass

import numpy as np

from lagspace.runtime.types import Floats

#: A series less skewed than this is left alone.
SKEWED = 0.7


@dataclass(frozen=True)
class Warp:
    """asinh(x / knee): a logarithm above the knee, and a line below it, so that 0 is allowed."""

    knee: float
    #: The most that comes back: a small error on this scale can be a vast one on the other.
    ceiling: float

    def forward(self, values: Floats) -> Floats:
        """Values on the warped scale."""
        return np.arcsinh(values / self.knee)

    def back(self, warped: Floats) -> Floats:
        """Values on their own scale."""
        highest = float(np.arcsinh(self.ceiling / self.knee))
        values: Floats = self.knee * np.sinh(warped.clip(-1, highest))
        return values


def evening_warp(values: Floats) -> Warp | None:
    """The warp that leaves the values least skewed, if they need one and most aren't zero."""
    if values.min() < 0 or np.median(values) == values.min() or _skewness(values) < SKEWED:
        return None
    warps = [Warp(share * values.mean(), 1.5 * values.max()) for share in (1, 0.3, 0.1, 0.03)]
    return min(warps, key=lambda warp: abs(_skewness(warp.forward(values))))


def _skewness(values: Floats) -> float:
    standard = (values - values.mean()) / values.std()
    return float(np.mean(standard * standard * standard))
