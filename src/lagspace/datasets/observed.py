"""The real series that ships with the package."""

from importlib.resources import files

import pandas as pd


def sunspots() -> "pd.Series[float]":
    """Yearly sunspot numbers, 1700-2008, indexed by year.

    Public domain, from NOAA's National Geophysical Data Center by way of statsmodels.

    Returns
    -------
    Series
        309 values.

    Examples
    --------
    >>> import lagspace as ls
    >>> float(ls.datasets.sunspots()[1957])
    190.2
    """
    with (files(__package__) / "sunspots.csv").open() as table:
        return pd.read_csv(table, index_col="year")["sunspots"]
