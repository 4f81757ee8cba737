"""False-alarm rates and power of `check`. The one argument is the number of seeds."""

import sys
import warnings
from functools import partial

import numpy as np
from statsmodels.stats.diagnostic import acorr_ljungbox

import lagspace as ls
from benchmarks.harness import heading, over_seeds, row
from tests import processes

SEEDS = int(sys.argv[1]) if sys.argv[1:] else 1000
#: The replicates at each length. Fewer than the default cost power, but don't change the level.
LENGTHS = {100: 199, 300: 199, 2000: 99}


def with_noise(noise):
    return lambda n, seed: (processes.ar2(n, seed, noise), ls.AR(2))


def trials(n, seed):
    return [processes.ar2(n // 20, [seed, k]) for k in range(20)], ls.AR(2)


def fixed_predictions(n, seed):
    x = processes.ar2(n, seed)
    return x, ls.AR(2).fit(x).predict(x)


#: For each case, a series with its correct model, and whether the noise is independent.
CORRECT = {
    **{name: (with_noise(name), "garch" not in name) for name in processes.NOISES},
    "rounded": (lambda n, seed: (processes.rounded(processes.ar2(n, seed)), ls.AR(2)), True),
    "small counts": (lambda n, seed: (processes.small_counts(n, seed), ls.AR(1)), False),
    "10% gaps": (
        lambda n, seed: (processes.with_gaps(processes.ar2(n, seed), seed), ls.AR(2)),
        True,
    ),
    "twenty trials": (trials, True),
    "nonlinear": (lambda n, seed: (processes.noisy_henon(n, seed), ls.Polynomial("x1^2+x2")), True),
    "fixed predictions": (fixed_predictions, True),
}
WRONG = {
    "four Hénon maps, 512 points": lambda seed: (ls.datasets.henon_sum(512, rng=seed), ls.AR(6)),
    "planted lag 3, 300 points": lambda seed: (processes.planted(300, seed), ls.AR(2)),
    "the same, 1% outliers": lambda seed: (
        processes.with_outliers(processes.planted(300, seed), seed),
        ls.AR(2),
    ),
    "interaction, 300 points": lambda seed: (processes.interaction(300, seed), ls.AR(2)),
}


def checked(x, model, seed, **options):
    # A stream of its own, apart from the one that made the series.
    return ls.check(x, model, rng=[seed, 99], **options)


def false_alarms(case, n, seed):
    found = checked(*CORRECT[case][0](n, seed), seed, n_resamples=LENGTHS[n])
    return found.mean.rejected, found.dependence.rejected


def power(case, seed):
    x, model = WRONG[case](seed)
    found = checked(x, model, seed)
    residuals = (x - model.fit(x).predict(x))[len(model.lags) :]
    with warnings.catch_warnings(action="ignore"):
        ljung_box = acorr_ljungbox(residuals, [len(model.lags) + 10], model_df=len(model.lags))
    return (
        found.mean.rejected,
        found.dependence.rejected,
        3 in found.mean.lags,
        bool(set(found.mean.lags) - {3}),
        ljung_box["lb_pvalue"].item() <= 0.05,
        ls.bds(residuals, n_resamples=0).pvalue[2] <= 0.05,
    )


def percent(share):
    return f"{share:.1%}"


if __name__ == "__main__":
    names = "mean", "dependence", "names lag 3", "names another lag", "Ljung-Box", "BDS"
    heading(f"Power ({SEEDS} seeds)", "truth", *names)
    for case in WRONG:
        row(case, *map(percent, over_seeds(partial(power, case), range(SEEDS)).mean(axis=0)))

    verdicts = [f"{verdict}, {n}" for verdict in ("mean", "dependence") for n in LENGTHS]
    heading("False alarms (brackets: the noise is not independent)", "truth", *verdicts)
    means, dependences = [], []
    for case, (_, independent) in CORRECT.items():
        rates = [over_seeds(partial(false_alarms, case, n), range(SEEDS)) for n in LENGTHS]
        mean, dependence = np.mean(rates, axis=1).T
        means += [*mean]
        dependences += [*dependence] * independent
        shown = [percent(rate) if independent else f"({rate:.0%})" for rate in dependence]
        row(case, *map(percent, mean), *shown)
    for name, rates in ("mean", means), ("dependence", dependences):
        print(f"\n{name}: {np.mean(rates):.1%} on average, {max(rates):.1%} at most")
