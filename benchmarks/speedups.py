"""Default calls, timed under this tree and under another checkout whose kernels are built.

python -m benchmarks.speedups ../release              every row
python -m benchmarks.speedups ../release check iaaft  the rows whose names hold these words

Times are of the processor, on one thread. With --keep FILE, the other checkout's are measured once.
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

from benchmarks.harness import heading, row

ROOT = Path(__file__).parents[1]
#: Each row's name, its set-up, which is not timed, and its call.
CALLS = {
    "select_order, 100,000 points": ("x = planted(100_000)", "ls.select_order(x)"),
    "select_order, 1,000,000 points": ("x = planted(1_000_000)", "ls.select_order(x)"),
    "select_lags, 50,000 points": ("x = planted(50_000)", "ls.select_lags(x)"),
    "check, AR(30) on the ECG": ("x = real('ecg')", "ls.check(x, ls.AR(30), rng=0)"),
    "check, 12 drivers, 2,000 points": (
        "x, u = planted(2000), drivers(2000, 12)",
        "ls.check(x, exog=u, rng=0)",
    ),
    "check, 700 points": ("x = planted(700)", "ls.check(x, rng=0)"),
    "backtest, 2,000 noisy points, horizon 150": (
        "x = planted(2000)",
        "ls.backtest(x, ls.Forecaster(horizon=150), rng=0)",
    ),
    "backtest, 2,000 Lorenz points, horizon 150": (
        "x = ls.datasets.lorenz(2000, rng=8)",
        "ls.backtest(x, ls.Forecaster(horizon=150), rng=0)",
    ),
    "false_neighbors, all of 20,000 noisy rows": (
        "x = planted(20_000)",
        "ls.false_neighbors(x, max_rows=None)",
    ),
    "false_neighbors, all of 20,000 Lorenz rows": (
        "x = ls.datasets.lorenz(20_000, rng=8)",
        "ls.false_neighbors(x, max_rows=None)",
    ),
    "significance, 50,000 points": (
        "x = planted(50_000)",
        "ls.significance(x, ls.AR(2), ['rho1', 'xi1'], rng=0)",
    ),
    "significance, IAAFT, 5,000 trials of 25": (
        "x = list(planted(125_000).reshape(-1, 25))",
        "ls.significance(x, None, 'delta1', null='iaaft', n_resamples=99, rng=0)",
    ),
    "lagspace report, 100,000 points": (
        "np.savetxt('x.csv', planted(100_000), '%.6f')",
        "main(['report', 'x.csv', '--output', 'x.html', '--workers', '1'])",
    ),
}
SCRIPT = """
import contextlib, os, sys, tempfile, time
import numpy as np, scipy.fft, scipy.optimize, scipy.spatial, scipy.stats
import lagspace as ls
from lagspace.cli.main import main
from benchmarks.harness import real
from tests import processes

assert ls.__file__.startswith({source!r}), ls.__file__
[getattr(ls, name) for name in ls.__all__]
planted = lambda n: processes.planted(n, 8)
drivers = lambda n, count: dict((f"u{{k}}", processes.white(n, 100 + k)) for k in range(count))
times = []
with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
    {setup}
    while sum(times) < 1:
        start = time.process_time()
        {call}
        times.append(time.process_time() - start)
print(min(times))
"""


def seconds(checkout, setup, call):
    """The call's best time in a new interpreter. The data always comes from this tree's tests."""
    source = str(checkout.resolve() / "src")
    script = SCRIPT.format(source=source, setup=setup, call=call)
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([source, str(ROOT)])}
    printed = subprocess.check_output([sys.executable, "-Wignore", "-c", script], env=environment)
    return float(printed.split()[-1])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("checkout", type=Path)
    parser.add_argument("words", nargs="*", help="run only the rows whose names hold one of these")
    parser.add_argument("--keep", type=Path, help="a JSON file of the other checkout's times")
    options = parser.parse_args()
    kept = json.loads(options.keep.read_text()) if options.keep and options.keep.exists() else {}
    heading("Speed-ups", "call", "s", "s before", "ratio")
    for name, (setup, call) in CALLS.items():
        if not any(word.lower() in name.lower() for word in options.words or [""]):
            continue
        if "real(" in setup and "LAGSPACE_DATA" not in os.environ:
            continue
        if (key := f"{setup}; {call}") not in kept:
            kept[key] = seconds(options.checkout, setup, call)
            if options.keep:
                options.keep.write_text(json.dumps(kept, indent=1))
        now = seconds(ROOT, setup, call)
        row(name, now, kept[key], f"{kept[key] / now:.1f}x")
