"""The scales that an equation may work on: the series' own, its root and its log."""

import numpy as np

from lagspace.runtime.types import Booleans, Floats
from lagspace.series.lags import SERIES
from lagspace.series.recording import LagTable
from lagspace.series.scale import deviation


class Scale:
    """The series as it stands, and the base of the other scales y = g(x)."""

    name = ""
    #: What x must be, and the least value of y.
    domain, floor = "finite", -np.inf

    def admits(self, x: Floats) -> Booleans:
        """Which values have a place on the scale. A gap has one."""
        return np.ones(x.shape, bool)

    def forward(self, x: Floats) -> Floats:
        """y = g(x)."""
        return x

    def inverse(self, y: Floats) -> Floats:
        """x, from y."""
        return y

    def slope(self, x: Floats) -> Floats:
        """dy / dx."""
        return np.ones(x.shape)

    def bias(self, residuals: Floats) -> float:
        """What `mean` needs to know of the noise."""
        return 0.0

    def mean(self, y: Floats, bias: float) -> Floats:
        """The mean of x, where g(x) is y plus noise: Duan's smearing estimate."""
        return y

    def written(self, variable: str) -> str:
        """A variable on this scale, as text."""
        return f"{self.name}({variable})" if self.name else variable

    def require(self, x: Floats) -> None:
        """Refuse values that have no place on the scale."""
        if not self.admits(x).all():
            raise ValueError(
                f"A model of {self.written('x')} needs x to be {self.domain}, but x falls to "
                f"{np.nanmin(x):g}."
            )

    def table(self, table: LagTable) -> LagTable:
        """A lag table with the series on this scale, and its drivers as they were."""
        if not self.name:
            return table
        own = np.array([lag.channel == SERIES for lag in table.lags], bool)
        self.require(np.append(table.target, table.past[:, own]))
        target, past = self.forward(table.target), table.past.copy(order="K")
        past[:, own] = self.forward(past[:, own])
        spread, whole = deviation(target), table.channels[SERIES]
        whole = self.forward(np.where(self.admits(whole), whole, np.nan))
        scales, channels = np.where(own, spread, table.scales), {**table.channels, SERIES: whole}
        return table._replace(
            target=target, past=past, scale=spread, scales=scales, channels=channels
        )


class Root(Scale):
    name, domain, floor = "sqrt", "zero or more", 0.0

    def admits(self, x: Floats) -> Booleans:
        return ~(x < 0)

    def forward(self, x: Floats) -> Floats:
        return np.sqrt(x)

    def inverse(self, y: Floats) -> Floats:
        return np.square(np.maximum(y, 0))

    def slope(self, x: Floats) -> Floats:
        return 0.5 / np.sqrt(x)

    def bias(self, residuals: Floats) -> float:
        return float(np.mean(residuals**2))

    def mean(self, y: Floats, bias: float) -> Floats:
        return self.inverse(y) + bias


class Log(Scale):
    name, domain = "log", "above zero"

    def admits(self, x: Floats) -> Booleans:
        return ~(x <= 0)

    def forward(self, x: Floats) -> Floats:
        return np.log(x)

    def inverse(self, y: Floats) -> Floats:
        return np.exp(np.minimum(y, 300))  # its square is still finite

    def slope(self, x: Floats) -> Floats:
        return 1 / x

    def bias(self, residuals: Floats) -> float:
        return float(np.log(self.inverse(residuals).mean()))

    def mean(self, y: Floats, bias: float) -> Floats:
        return self.inverse(y + bias)


PLAIN = Scale()
SCALES = {scale.name: scale for scale in (PLAIN, Root(), Log())}
