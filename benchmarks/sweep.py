"""Every public call and command: time and memory by size, and time on awkward series."""

import subprocess
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import lagspace as ls
from benchmarks.harness import footprint, heading, row, timed
from lagspace.cli.arguments import build_parser
from lagspace.cli.reading import Data
from tests import processes

#: Each call with its usual size. `x` is the series, and `w` holds any Theiler window.
CALLS = {
    "conditional_probability(x, x, **w)": 10_000,
    "indicators(x, ls.AR(2).fit(x).predict(x), **w)": 10_000,
    "delta(x, **w)": 10_000,
    "significance(x, ls.AR(2), ['rho1', 'xi1'], **w)": 1000,
    "significance(x, None, 'delta1', null='iaaft', n_resamples=99, **w)": 1000,
    "check(x, **w)": 1000,
    "compare(x, {'a': ls.AR(2), 'b': ls.Polynomial(lags=2, degree=2)}, **w)": 1000,
    "build_model(x, **w)": 1000,
    "stationarity(x)": 1000,
    "find_links({'x': x, 'y': x[::-1]})": 1000,
    "AR(2).fit(x).simulate(len(x))": 10_000,
    "AR(9).fit(x).predict(x)": 10_000,
    "KernelAR(3, **w).fit(x).predict(x)": 1000,
    "select_order(x, **w)": 1000,
    "select_lags(x, **w)": 1000,
    "optimize_space(x, **w)": 2000,
    "fit_model(x, ls.Polynomial('x1^2 + x2'), **w)": 2000,
    "scan(x, ls.AR(2), 0, np.linspace(0, 1, 50), **w)": 2000,
    "Forecaster(**w).fit(x).forecast()": 2000,
    "backtest(x, ls.Forecaster(**w))": 2000,
    "correlation_sum(x, 8, np.geomspace(0.01, 2, 32), **w)": 5000,
    "correlation_dimension(x, **w)": 5000,
    "bds(x, 5, **w)": 1000,
    "sample_entropy(x, **w)": 10_000,
    "multiscale_entropy(x, **w)": 10_000,
    "lyapunov(x, **w)": 5000,
    "select_delay(x)": 10_000,
    "false_neighbors(x, **w)": 5000,
}
AWKWARD = {
    "plain": (lambda n: processes.planted(n, 9), {}),
    "smooth": (lambda n: ls.datasets.lorenz(n, step=0.005, rng=9), {}),
    "tied": (lambda n: processes.small_counts(n, 9), {}),
    "heavy tails": (lambda n: np.random.default_rng(9).standard_cauchy(n), {}),
    "gappy": (lambda n: processes.with_gaps(processes.planted(n, 9), 9, 0.05), {}),
    "short trials": (lambda n: list(processes.planted(n, 9).reshape(-1, 25)), {}),
    "wide window": (lambda n: processes.planted(n, 9), {"theiler": 150}),
}
#: Calls on 2,000 points, with the usual value of the k that is made ten times as large.
BREADTHS = {
    "check(x, ls.AR(2), lags=k)": 10,
    "check(x, exog=noise(k))": 2,
    "check(trials(k))": 4,
    "build_model(x, k)": 4,
    "build_model(x, exog=noise(k))": 1,
    "find_links(noise(k))": 3,
    "find_links(noise(3), k)": 3,
    "stationarity(trials(k))": 4,
    "select_order(x, k)": 4,
    "select_lags(x, exog=noise(k))": 1,
    "Forecaster(k).fit(x)": 10,
    "Forecaster().fit(x, noise(k))": 1,
    "Forecaster().fit(trials(k))": 4,
}


def short(call):
    name = "simulate" if "simulate" in call else call.split("(")[0]
    return f"`{name}`" + ", IAAFT" * ("iaaft" in call)


def sizes():
    heading("By size", "call", "points", "s", "MB", "s at ten times that", "MB")
    calls = {"count_pairs(processes.lag_matrix(x, 4), 0.4)": 10_000, **CALLS}
    for call, n in calls.items():
        setup = "x, w = processes.planted({}, 8), {{}}"
        runs = [
            footprint(f"{setup.format(size)}; ls.{call.split('(')[0]}", f"ls.{call}")
            for size in (n, 10 * n)
        ]
        row(short(call), f"{n:,}", *(cell for s, mb in runs for cell in (f"{s:.2g}", f"{mb:.0f}")))


def shapes():
    heading("Seconds at the usual size, by kind of series", "call", *AWKWARD)
    warnings.simplefilter("ignore")
    for call, n in CALLS.items():
        scopes = [{"ls": ls, "np": np, "x": make(n), "w": w} for make, w in AWKWARD.values()]
        row(
            short(call),
            *(f"{timed(partial(eval, f'ls.{call}', scope), 0.05)[1]:.2g}" for scope in scopes),
        )


def breadths():
    heading("By lags, drivers, trials and horizon", "call", "k", "s", "s at ten times that")
    x, rng = processes.planted(2000, 8), np.random.default_rng(0)
    scope = {"ls": ls, "x": x, "noise": lambda k: rng.normal(size=(len(x), k))}
    scope["trials"] = lambda k: np.array_split(x, k)
    for call, k in BREADTHS.items():
        runs = [partial(eval, f"ls.{call}", scope | {"k": each}) for each in (k, 10 * k)]
        row(f"`{call}`", k, *(f"{timed(run, 0.05)[1]:.2g}" for run in runs))


def commands():
    def seconds(*command, budget=1.0):
        return timed(partial(subprocess.run, command, check=True, capture_output=True), budget)[1]

    program = Path(sys.executable).with_name("lagspace")
    heading("The command line", "job", "s", "reference", "s")
    row(
        "--help",
        seconds(program, "--help"),
        "import numpy",
        seconds(sys.executable, "-c", "import numpy"),
    )
    with tempfile.TemporaryDirectory() as folder:
        path, x = f"{folder}/x.csv", processes.planted(10**6, 8).round(5)
        dates = pd.date_range("2000", periods=len(x), freq="min", name="date")
        parts = [dates.year, dates.month, dates.day, dates.hour, dates.minute]
        for name, index in {
            "one column": None,
            "with an index": range(len(x)),
            "with dates": dates,
            "with day-first dates": dates.strftime("%d/%m/%Y %H:%M"),
            "with five date parts": pd.MultiIndex.from_arrays(
                parts, names=["Y", "M", "D", "h", "m"]
            ),
        }.items():
            pd.Series(x, index, name="x").to_csv(path, index=index is not None)
            options = build_parser().parse_args(["check", path])
            ours = timed(lambda options=options: Data(options).summary(), 2)[1]
            plain = partial(pd.read_csv, path)
            row(f"a million rows, {name}", ours, "pandas.read_csv", timed(plain, 2)[1])

        heading("Whole commands on both cores, seconds", "command", "1,000 points", "10,000")
        names = "check", "build", "order", "space", "forecast", "stationarity", "lyapunov"
        for command in *names, "links", "dimension", "report":
            output, times = ["-o", f"{folder}/report.html"] * (command == "report"), []
            for n in 1000, 10_000:
                np.savetxt(path, x[: 3 * n].reshape(3, n).T if command == "links" else x[:n])
                times.append(seconds(program, command, path, *output))
            row(command, *times)


if __name__ == "__main__":
    for part in sys.argv[1:] or ["sizes", "breadths", "shapes", "commands"]:
        {"sizes": sizes, "breadths": breadths, "shapes": shapes, "commands": commands}[part]()
