"""Does one set of forecasts err less than another, beyond chance?"""

import numpy as np

from lagspace.runtime.types import Floats


def diebold_mariano(errors: Floats, others: Floats, overlap: int = 1) -> float:
    """The two-sided p-value for equal mean squared errors, given in time order.

    `overlap` consecutive errors share their shocks, as those so many steps ahead do. The long-run
    variance comes from the lowest cosines of the loss differences, which keeps the statistic
    Student's t on a short series (Lazarus, Lewis, Stock and Watson, 2018).
    """
    from scipy.fft import dct
    from scipy.special import stdtr

    differences = errors**2 - others**2
    differences = differences[~np.isnan(differences)]
    if (rows := len(differences)) < 2:
        return np.nan
    count = max(1, int(min(0.4 * rows ** (2 / 3), rows / (2 * overlap))))
    total, *cosines = dct(differences, norm="ortho")[: count + 1]
    spread = np.sqrt(np.mean(np.square(cosines)))
    return float(2 * stdtr(count, -abs(total) / spread)) if spread else float(total == 0)
