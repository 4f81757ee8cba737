"""`select_order` beside kernelsmooth, statsmodels and R's np, computing the same scores.

R's np is run through $RSCRIPT_NP, or else Rscript.
"""

import os
from functools import partial

import numpy as np
from kernelsmooth._kernel_regression import _get_kr_loo
from statsmodels.nonparametric.kernel_regression import KernelReg

import lagspace as ls
from benchmarks.harness import footprint, heading, row, run_r, timed
from tests import processes

ORDERS = 8
LADDER = 8 * 2 ** (-np.arange(12) / 2)
UNEVEN = np.linspace(3, 0.25, 12)
NP_SCRIPT = """library(np); options(np.messages = FALSE, np.tree = TRUE)
table <- embed(x, 9); y <- table[, 1]; widths <- sqrt(mean((x - mean(x))^2)) * c({widths}) / sqrt(5)
seconds <- system.time(scores <- sapply(1:8, function(d) sapply(widths, function(h) {{
  sums <- npksum(txdat = table[, 1 + 1:d, drop = FALSE], tydat = cbind(y, 1), bws = rep(h, d),
                 ckertype = 'epanechnikov', leave.one.out = TRUE)$ksum
  mean((y - sums[, 1] / sums[, 2])^2)
}})))[['elapsed']]; cat(seconds, ifelse(is.finite(scores), scores, 'nan'))"""


def ours(x, bandwidths, kernel="gaussian"):
    found = ls.select_order(
        x, ORDERS, bandwidth=bandwidths, kernel=kernel, theiler=0, max_rows=None, rng=0
    )
    return np.array([[*found.cv_by_bandwidth[d].values()] for d in range(1, ORDERS + 1)])


def kernelsmooth_scores(x, bandwidths):
    """Through its compiled core, which spares it the checks and whitening of its public class."""
    table = processes.lag_matrix(x, ORDERS)
    y, scores = table[:, 0].copy(), np.empty((ORDERS, len(bandwidths)))
    for d, k in np.ndindex(scores.shape):
        widths = np.full(d + 1, bandwidths[k] * x.std())
        mean, own_weight = _get_kr_loo(table[:, 1 : d + 2].copy(), y, widths)
        # It leaves a row out by subtraction, which loses the rows that have no near neighbour.
        trusted = (1 - own_weight).min() > 1e-6
        scores[d, k] = np.mean(((y - mean) / (1 - own_weight)) ** 2) if trusted else np.nan
    return scores


def statsmodels_score(x, order, bandwidth):
    table, widths = processes.lag_matrix(x, ORDERS), np.full(order, bandwidth * x.std())
    model = KernelReg(table[:, 0], table[:, 1 : order + 1], "c" * order, "lc", widths, rng=0)
    return np.asarray(model.cv_loo(widths, model.est["lc"])).item()


def assert_same(mine, theirs):
    known = ~np.isnan(theirs)
    assert known.sum() >= 12
    np.testing.assert_allclose(mine[known], theirs[known], rtol=1e-7)


if __name__ == "__main__":
    heading(
        "96 scores: orders 1-8 at 12 bandwidths", "rows", "case", "peer", "s", "peer, s", "ratio"
    )
    for rows, name, bandwidths in [
        (200, "√2 apart", LADDER),
        (2000, "√2 apart", LADDER),
        (2000, "evenly apart", UNEVEN),
        (20_000, "√2 apart", LADDER),
    ]:
        x = processes.lags_1_and_3(rows + ORDERS, 0)
        mine, seconds = timed(partial(ours, x, bandwidths), 2)
        theirs, peer = timed(partial(kernelsmooth_scores, x, bandwidths), 2)
        assert_same(mine, theirs)
        row(f"{rows:,}", name, "kernelsmooth", seconds, peer, f"{peer / seconds:.0f}x")

    x = processes.lags_1_and_3(2000 + ORDERS, 0)
    mine, seconds = timed(partial(ours, x, LADDER), 2)
    theirs, peer = timed(lambda: [statsmodels_score(x, d, LADDER[6]) for d in range(1, ORDERS + 1)])
    np.testing.assert_allclose(mine[:, 6], theirs, rtol=1e-9)
    name = "statsmodels (one bandwidth, times 12)"
    row("2,000", "√2 apart", name, seconds, 12 * peer, f"{12 * peer / seconds:.0f}x")

    mine, seconds = timed(partial(ours, x, LADDER, "epanechnikov"), 2)
    script = NP_SCRIPT.format(widths=", ".join(map(str, LADDER)))
    if (printed := run_r(script, x, os.environ.get("RSCRIPT_NP", "Rscript"))) is not None:
        assert_same(mine, printed[1:].reshape(mine.shape))
        peer = float(printed[0])
        row(
            "2,000",
            "Epanechnikov",
            "R's np, with its tree",
            seconds,
            peer,
            f"{peer / seconds:.0f}x",
        )

    heading("Default select_order", "points", "seconds", "MB")
    for n in 100_000, 1_000_000:
        row(f"{n:,}", *footprint(f"x = processes.lags_1_and_3({n}, 0)", "ls.select_order(x)"))
