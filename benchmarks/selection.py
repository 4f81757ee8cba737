"""How often `select_order` and `select_lags` are right, and how well they know it."""

from functools import partial

import numpy as np

import lagspace as ls
from benchmarks.harness import heading, over_seeds, real, row
from tests import processes

RUNS = range(200)
ORDERS = processes.ORDERS | {
    "AR(4)": (processes.ar4, 4),
    "lags 1, 4 and 5": (processes.lags_1_4_and_5, 5),
}


def choice(process, n, seed):
    found = ls.select_order(process(n, seed), rng=seed)
    truth = next(order for each, order in ORDERS.values() if each is process)
    return found.order, truth in found.plausible, found.underfit, found.overfit, found.length_needed


def subset_is_right(process, truth, seed):
    return ls.select_lags(process(500, seed)).lags == truth


def beats_lower(process, order, n, seed):
    errors = ls.select_order(process(n + order, seed), order).to_frame()[["cv", "linear"]]
    return errors.loc[order].min() < errors.loc[order - 1].min()


def long_series(name):
    x = processes.ORDERS[name][0](50_000, 0)
    return [ls.select_order(x, **options).order for options in ({}, {"max_rows": None})]


if __name__ == "__main__":
    columns = "right", "truth plausible", "too low", "estimated", "too high", "estimated"
    heading("select_order, 200 runs", "process", "points", *columns)
    needed = {}
    for n in 250, 500:
        for name, (process, truth) in ORDERS.items():
            order, plausible, under, over, length = over_seeds(partial(choice, process, n), RUNS).T
            shares = order == truth, plausible, order < truth, under, order > truth, over
            row(name, n, *(f"{share.mean():.1%}" for share in shares))
            needed[name] = np.median(length[order == truth]) - 10

    heading("At the median length_needed", "process", "rows", "CV(d) < CV(d - 1)")
    for name, (process, truth) in list(processes.ORDERS.items())[1:]:
        rows = max(int(needed[name]), 10 + truth)
        wins = over_seeds(partial(beats_lower, process, truth, rows), RUNS)
        row(name, f"{rows} (estimated {needed[name]:.0f})", f"{wins.mean():.0%}")

    heading("select_lags, 500 points", "process", "right")
    for name, truth in {"lags 1 and 3": [1, 3], "AR(2)": [1, 2], "white noise": []}.items():
        right = over_seeds(partial(subset_is_right, processes.ORDERS[name][0], truth), RUNS)
        row(name, f"{right.mean():.1%}")

    if real("laser") is not None:
        heading("Real series", "series", "order", "plain minimum", "plausible")
        for name, x in {
            "log10 lynx": np.log10(real("lynx")),
            "sunspots": real("sunspots"),
            "laser, first 1,000": real("laser")[:1000],
            "laser, all": real("laser"),
        }.items():
            found = ls.select_order(x, rng=0)
            row(name, found.order, found.plain_order, found.plausible)

    heading("50,000 points", "process", "default", "every target scored")
    for name, orders in zip(
        processes.ORDERS, over_seeds(long_series, [*processes.ORDERS]), strict=True
    ):
        row(name, *orders)
