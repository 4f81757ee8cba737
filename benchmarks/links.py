"""`find_links`: its accuracy, and its speed beside tigramite."""

import sys
import time
from functools import partial

import numpy as np

import lagspace as ls
from benchmarks.harness import heading, in_child, over_seeds, real, row, timed
from tests import networks

POINTS, LAGS, RUNS, TIME_OUT = 500, 3, 100, 300


def ours(data, seed=0):
    return ls.find_links(data, LAGS, rng=seed).links


def pcmci(test, data, seed=0):
    """PCMCI at 5%, with Bonferroni's allowance for the links that it tries."""
    from tigramite.data_processing import DataFrame
    from tigramite.pcmci import PCMCI

    names, frame = list(data), DataFrame(np.column_stack([*data.values()]).astype(float))
    pvalues = PCMCI(frame, test(), verbosity=0).run_pcmci(tau_min=1, tau_max=LAGS)["p_matrix"]
    level = 0.05 / (len(names) * (len(names) - 1) * LAGS)
    return [(names[s], k, names[t]) for s, t, k in np.argwhere(pvalues <= level) if k and s != t]


def parcorr(data, seed=0):
    from tigramite.independence_tests.parcorr import ParCorr

    return pcmci(ParCorr, data)


def cmiknn(data, seed=0):
    from tigramite.independence_tests.cmiknn import CMIknn

    return pcmci(partial(CMIknn, workers=1, seed=seed), data)


def scored(method, name, seed):
    make, truth = networks.SYSTEMS[name]
    return networks.score(method(make(POINTS, seed), seed), truth)


def cell(scores):
    found, false = np.mean(scores, axis=0)
    return f"{'-' if np.isnan(found) else f'{found:.0%}'} / {false:.1%}"


def accuracy():
    heading("True links found / runs with a false pair", "system", "find_links", "ParCorr")
    for name in networks.SYSTEMS:
        runs = ((ours, RUNS), (parcorr, RUNS // 5))
        row(name, *(cell(over_seeds(partial(scored, m, name), range(n))) for m, n in runs))
    if real("heart_breath") is not None:
        names = "heart rate", "chest volume", "blood oxygen"
        print(ls.find_links({n: real("heart_breath", k) for k, n in enumerate(names)}, rng=0))


def speed():
    make, truth = networks.SYSTEMS["network"]
    parts = [make(2000, seed) for seed in range(10)]
    data = {f"{name}{k}": values for k, part in enumerate(parts) for name, values in part.items()}
    truth = {(f"{s}{k}", lag, f"{t}{k}") for s, lag, t in truth for k in range(10)}
    start = time.perf_counter()
    links = ls.find_links(data, rng=0, workers=2).links
    seconds = time.perf_counter() - start
    print(
        f"\nFifty channels of 2,000 points: {seconds:.1f} s, {cell([networks.score(links, truth)])}"
    )
    data, truth = make(POINTS, 0), networks.SYSTEMS["network"][1]
    heading("Five channels, one thread", "method", "s", "found / false")
    for name, method in {"find_links": ours, "ParCorr": parcorr, "CMIknn": cmiknn}.items():
        if found := in_child(partial(timed, partial(method, data), 2), TIME_OUT):
            row(name, found[1], cell([networks.score(found[0], truth)]))
        else:
            row(name, f"stopped at {TIME_OUT}", "")


if __name__ == "__main__":
    for part in sys.argv[1:] or ["accuracy", "speed"]:
        {"accuracy": accuracy, "speed": speed}[part]()
