"""What the benchmarks share: clocks, memory, real data, R and tables."""

import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

FORK = multiprocessing.get_context("fork")


def timed(call, budget=0.3):
    """The call's result and its best time, repeating it for about `budget` seconds."""
    times = []
    while sum(times) < budget:
        start = time.perf_counter()
        outcome = call()
        times.append(time.perf_counter() - start)
    return outcome, min(times)


def in_child(call, limit=None):
    """The call's result from a forked process, or None after `limit` seconds."""
    receiver, sender = FORK.Pipe(duplex=False)
    child = FORK.Process(target=lambda: sender.send(call()))
    child.start()
    sender.close()
    outcome = receiver.recv() if receiver.poll(limit) else None
    child.kill()
    child.join()
    return outcome


def footprint(setup, call):
    """Seconds for a statement, and the peak megabytes of a new interpreter that runs it."""
    script = (
        "import time, numpy as np, lagspace as ls\n"
        "from tests import processes\n"
        "from benchmarks.harness import real\n"
        "import scipy.spatial, scipy.optimize, scipy.fft\n"
        f"{setup}\n"
        f"start = time.perf_counter()\n{call}\nprint(time.perf_counter() - start)\n"
        "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    )
    seconds, kilobytes = subprocess.check_output([sys.executable, "-Wignore", "-c", script]).split()
    return float(seconds), int(kilobytes) / 1000


def real(name, column=-1):
    """A real series from the folder in $LAGSPACE_DATA, or None. docs/performance.md lists them."""
    folder = os.environ.get("LAGSPACE_DATA")
    return folder and pd.read_csv(Path(folder, f"{name}.csv")).iloc[:, column].to_numpy(float)


def run_r(script, x, rscript="Rscript"):
    """The numbers that an R script prints, given `x`; None if R or its package is missing."""
    with tempfile.NamedTemporaryFile() as data:
        x.tofile(data.name)
        code = f"x <- readBin('{data.name}', 'double', {len(x)}); options(digits = 17); {script}"
        try:
            printed = subprocess.check_output([rscript, "-e", code], stderr=subprocess.DEVNULL)
        except (OSError, subprocess.CalledProcessError):
            print(f"Skipped: {rscript} could not run {script.split(';')[0]}.")
            return None
    return np.array(printed.split(), float)


def over_seeds(function, seeds):
    """The function of each seed, on all the cores, as an array."""
    with ProcessPoolExecutor(len(os.sched_getaffinity(0)), mp_context=FORK) as pool:
        return np.array(list(pool.map(function, seeds, chunksize=max(1, len(seeds) // 50))))


def geometric_mean(values):
    return float(np.exp(np.mean(np.log(values))))


def heading(title, *columns):
    """Start a Markdown table."""
    print(f"\n## {title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells):
    texts = (f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells)
    print("|", " | ".join(texts), "|", flush=True)
