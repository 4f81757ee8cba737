"""`lyapunov` against the equations' exponents, on series with no chaos, and beside its peers."""

import sys
import warnings
from functools import partial

import numpy as np

import lagspace as ls
from benchmarks.harness import heading, over_seeds, row, timed
from benchmarks.systems import SYSTEMS, UNSEEN, orbit
from tests import processes

POINTS, NOISES = 5000, (0, 0.02)
#: The method was designed on the first five stretches of an orbit.
STRETCHES = range(10, 18)
CLASSICS = "Hénon", "logistic", "Lorenz", "Rössler"


def stretch(name, noise, k, n=POINTS):
    x = orbit(name)[0][k * n :][:n]
    return x + noise * x.std() * processes.white(n, k)


def estimate(name, noise, k):
    found = ls.lyapunov(stretch(name, noise, k), rng=k)
    return found.exponent, *found.interval, found.chaotic


def accuracy():
    columns = "exponent", "clean", "2% noise", "covered", "chaotic"
    heading("Median error (worst) in 8 series of 5,000 points", "system", *columns)
    for name in SYSTEMS | UNSEEN:
        if (truth := orbit(name)[1].mean()) < 1e-3:
            continue
        found = np.array([over_seeds(partial(estimate, name, z), STRETCHES) for z in NOISES])
        exponent, low, high, chaotic = found.transpose(2, 0, 1)
        errors = [f"{np.median(e):+.0%} ({np.abs(e).max():.0%})" for e in exponent / truth - 1]
        covered = ((low < truth) & (truth < high)).sum()
        row(name + "*" * (name in UNSEEN), float(truth), *errors, covered, int(chaotic.sum()))


def waves(count, n, seed):
    rates = np.random.default_rng(seed).uniform(0.05, 1.5, count)
    return np.sin(np.outer(np.arange(n), rates)).sum(axis=1)


def cycle(name, n, seed):
    return stretch(name, (0.02, 0.1)[seed % 2], seed % 40, n)


CALM = {
    "white noise": processes.white,
    "AR(2)": processes.ar2,
    "AR(1), 0.99": partial(processes.ar1, coefficient=0.99),
    "random walk": lambda n, seed: processes.white(n, seed).cumsum(),
    "smoothed noise": processes.smoothed,
    "sine": partial(waves, 1),
    "exp of two sines": lambda n, seed: np.exp(waves(2, n, seed)),
    "noisy Rössler cycle": partial(cycle, "Rössler's cycle"),
    "noisy van der Pol": partial(cycle, "van der Pol"),
}


def claims(name, n, seed):
    return ls.lyapunov(CALM[name](n, seed), rng=seed).interval[0] > 0


def false_claims():
    heading("Claims of chaos in 40 runs", "series", "300 points", "2,000 points")
    for name in CALM:
        claims(name, 300, 0)  # integrates any orbit before the workers fork
        row(
            name,
            *(over_seeds(partial(claims, name, n), range(100, 140)).sum() for n in (300, 2000)),
        )


def peers():
    """Each peer's function of a series, and the settings from which its best is picked."""
    import neurokit2
    import nolds
    from nolitisea.lyapunov.lyap_r import lyap_r
    from nolitisea.lyapunov.lyap_spec import lyap_spec

    def rosenstein(x, dim, delay, first, last):
        curve = lyap_r(x, dim, delay, last, theiler=20)["divergence"]
        return np.polyfit(range(first, last), curve[first:last], 1)[0]

    def neurokit(x, dim, delay, steps):
        return neurokit2.complexity_lyapunov(x, delay, dim, separation=20, len_trajectory=steps)[0]

    def nolds_rosenstein(x, dim, delay, first, last):
        options = {"min_tsep": 20, "trajectory_len": last, "fit_offset": first, "fit": "poly"}
        return nolds.lyap_r(x, dim, delay, **options)

    ranges = [(2, 1, 0, 4), (3, 1, 1, 6), (5, 1, 5, 25), (5, 2, 10, 50), (4, 3, 12, 75)]
    return {
        "nolitisea, lyap_r": (rosenstein, ranges),
        "nolitisea, lyap_spec": (
            lambda x, dim: lyap_spec(x, dim)["exponents"][0],
            [(2,), (3,), (5,), (7,)],
        ),
        "nolds, lyap_r": (nolds_rosenstein, ranges),
        "NeuroKit2": (neurokit, [(dim, delay, last) for dim, delay, _, last in ranges]),
    }


def speeds():
    heading("Error, clean / noisy (ms)", "method", *CLASSICS)
    for label, (call, settings) in {"lagspace": (ours, [()]), **peers()}.items():
        cells = []
        for name in CLASSICS:
            series, truth = [stretch(name, noise, 10) for noise in NOISES], orbit(name)[1].mean()
            errors = np.array([[call(x, *each) for x in series] for each in settings]) / truth - 1
            best = np.nanargmin((np.abs(errors) / [0.05, 0.15]).max(axis=1))
            seconds = timed(partial(call, series[0], *settings[best]))[1]
            cells.append(f"{errors[best, 0]:+.0%} / {errors[best, 1]:+.0%} ({1e3 * seconds:.0f})")
        row(label, *cells)


def ours(x):
    return ls.lyapunov(x, rng=0).exponent


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for part in sys.argv[1:] or ["speeds", "accuracy", "false_claims"]:
        {"speeds": speeds, "accuracy": accuracy, "false_claims": false_claims}[part]()
