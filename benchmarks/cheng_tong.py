"""Cheng & Tong's consistency and sample-size claims, through the public interface."""

import math
from functools import partial

import numpy as np

import lagspace as ls
from benchmarks.harness import heading, over_seeds, row
from tests import processes

LENGTHS = 100, 300, 1000
PAPER = {"kernel": "epanechnikov", "bandwidth": "paper", "penalty": False, "theiler": 0}


def orders(process, n, seed):
    x = process(n, seed)
    return [ls.select_order(x, 5, **options).order for options in (PAPER, {"penalty": False}, {})]


if __name__ == "__main__":
    title = "The right order in 100 runs: the paper's rule / CV bandwidth / the default"
    heading(title, "process", *(f"{n:,} points" for n in LENGTHS))
    for name, (process, truth) in processes.ORDERS.items():
        right = [
            (over_seeds(partial(orders, process, n), range(100)) == truth).sum(axis=0)
            for n in LENGTHS
        ]
        row(name, *(" / ".join(map(str, counts)) for counts in right))

    heading(
        "Points needed, ε = 0.05", "series", "d² log(1/ε) / σ⁴", "standardised", "length_needed"
    )
    series = {
        name: process(2000, 0) for name, (process, order) in processes.ORDERS.items() if order
    }
    sunspots = ls.datasets.sunspots()
    for name, x in {**series, "sunspots": sunspots, "sunspots / 100": sunspots / 100}.items():
        found = ls.select_order(x, 5)
        printed = found.order**2 * math.log(20) / found.cv[found.order] ** 2
        row(name, printed, printed * np.var(x) ** 2, f"{found.length_needed:.0f}")
