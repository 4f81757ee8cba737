"""Example series: the yearly sunspots, and the systems in the two papers."""

from lagspace.datasets.observed import sunspots
from lagspace.datasets.systems import cubic_henon, henon, henon_sum, lorenz, stochastic_logistic

__all__ = ["cubic_henon", "henon", "henon_sum", "lorenz", "stochastic_logistic", "sunspots"]
