"""The table of a model's coefficients."""

from collections.abc import Sequence
from math import erfc, sqrt

import numpy as np
import pandas as pd

from lagspace.runtime.types import Floats


def coefficient_table(names: Sequence[str], values: Floats, errors: Floats) -> pd.DataFrame:
    """Each value with its standard error, and the two-sided normal test that it is zero."""
    with np.errstate(divide="ignore", invalid="ignore"):
        z = values / errors
    pvalues = [erfc(abs(each) / sqrt(2)) for each in z]
    columns = {"coefficient": values, "std_error": errors, "z": z, "pvalue": pvalues}
    return pd.DataFrame(columns, list(names))
