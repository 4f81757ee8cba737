"""False-alarm rates and power of `check`: `python -m benchmarks.calibration [PART] [RUNS]`."""

import sys
import warnings
from functools import partial

import numpy as np
import statsmodels.api as sm
from statsmodels.stats.diagnostic import acorr_ljungbox

import lagspace as ls
from benchmarks.harness import heading, over_seeds, row
from tests import processes, verdicts

#: The replicates at each length. Fewer than the default cost power, but don't change the level.
LENGTHS = {100: 99, 300: 99, 2000: 39, 20_000: 199}


def checked(case, seed, **options):
    x, model, *exog = case
    with warnings.catch_warnings(action="ignore"):
        return ls.check(x, model, exog=exog[0] if exog else None, rng=seed, **options)


def rejections(name, n, seed):
    make, _ = (verdicts.CORRECT | verdicts.FOREIGN)[name]
    with warnings.catch_warnings(action="ignore"):
        x, *rest = make(n, seed)
        if not np.any(x):  # a short draw of rare events may have none, and is refused
            return False, False
        found = checked((x, *rest), seed, n_resamples=LENGTHS[n])
    return found.mean.rejected, found.dependence.rejected


def false_alarms(title, cases, lengths, seeds):
    columns = [f"{verdict}, {n}" for verdict in ("mean", "dependence") for n in lengths]
    heading(f"{title} ({len(seeds)} runs; in brackets the noise is dependent)", "truth", *columns)
    means, dependences = [], []
    for name, (_, independent) in cases.items():
        rates = [over_seeds(partial(rejections, name, n), seeds) for n in lengths]
        mean, dependence = np.mean(rates, axis=1).T
        means += [*mean]
        dependences += [*dependence] * independent
        shown = [f"{rate:.1%}" if independent else f"({rate:.0%})" for rate in dependence]
        row(name, *(f"{rate:.1%}" for rate in mean), *shown)
    for name, rates in ("mean", means), ("dependence", dependences):
        print(f"\n{name}: {np.mean(rates):.1%} on average, {max(rates):.1%} at most")


def detections(name, seed):
    x, model = verdicts.WRONG[name](seed)
    found = checked((x, model), seed)
    residuals = (x - model.fit(x).predict(x))[len(model.lags) :]
    with warnings.catch_warnings(action="ignore"):
        ljung_box = acorr_ljungbox(residuals, [len(model.lags) + 10], model_df=len(model.lags))
    return (
        found.mean.rejected,
        checked((x, None), seed, n_resamples=199).mean.rejected,
        found.dependence.rejected,
        ljung_box["lb_pvalue"].item() <= 0.05,
        ls.bds(residuals, n_resamples=0).pvalue[2] <= 0.05,
    )


def naming(name, seed):
    case, lag = verdicts.PLANTED[name](seed)
    lags = checked(case, seed, n_resamples=199).mean.lags
    return lag in lags, bool(set(lags) - {lag})


def driver(weights, memory, seed):
    """Beside an F test, with White's variance, of the same four lags of the driver."""
    x, z = verdicts.driven(200, seed, weights, memory)
    design = sm.add_constant(np.column_stack([x[3:-1], processes.lag_matrix(z, 4)[:, 1:]]))
    robust = sm.OLS(x[4:], design).fit(cov_type="HC3").f_test(np.eye(6)[2:]).pvalue
    return checked((x, ls.AR(1), {"z": z}), seed, n_resamples=199).mean.rejected, robust <= 0.05


def shares(function, seeds):
    return [f"{share:.1%}" for share in over_seeds(function, seeds).mean(axis=0)]


def power(seeds):
    columns = "mean", "mean, no model given", "dependence", "Ljung-Box", "BDS"
    heading(f"Power ({len(seeds)} runs)", "truth", *columns)
    for name in verdicts.WRONG:
        row(name, *shares(partial(detections, name), seeds))
    heading("Naming", "fault", "its lag is named", "an innocent lag is named")
    for name in verdicts.PLANTED:
        row(name, *shares(partial(naming, name), seeds))
    heading("A linear driver", "weights of its lags", "its own AR(1)", "mean", "robust F test")
    for weights in (0, 0.15), (0.22,), (0.1, 0.1, 0.1, 0.1):
        for memory in 0, 0.7:
            scaled = np.array(weights) * (1 - memory**2) ** 0.5
            row(weights, memory, *shares(partial(driver, scaled, memory), seeds))


if __name__ == "__main__":
    runs = range(int(sys.argv[2]) if sys.argv[2:] else 200)
    parts = {
        "power": power,
        "level": partial(false_alarms, "Correct models", verdicts.CORRECT, [100, 300, 2000]),
        "long": partial(false_alarms, "Long series", verdicts.CORRECT, [20_000]),
        "libraries": partial(false_alarms, "Other libraries' models", verdicts.FOREIGN, [300]),
    }
    for part in sys.argv[1:2] or parts:
        parts[part](runs)
