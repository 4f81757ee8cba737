"""Manuca & Savit's tables and figures, through the public interface. Argument: a folder."""

import sys
import warnings
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import lagspace as ls
from benchmarks.harness import heading, over_seeds, row

#: Each statistic of Tables I-III, with the paper's S and Σ.
TABLES = {
    "δ1": ("residual_delta1", 0.0215, 1.57),
    "δ2": ("residual_delta2", 0.0229, 1.08),
    "δ1'": (ls.Indicator("r", extra="r2"), 0.0020, 0.317),
    "ρ1": ("rho1", 0.0577, 4.12),
    "ρ2": ("rho2", -0.020, -1.183),
    "ρ3": ("rho3", -0.0036, -2.104),
    "Φ": ("phi", 0.2179, -0.078),
    "ξ1": ("xi1", 0.0666, 3.80),
    "ξ2": ("xi2", -0.0027, -0.0227),
    "ξ3": ("xi3", -0.0018, 0.0293),
}
TABLE_IV = {0.1: 0.189, 0.2: 0.139, 0.4: 0.098, 0.8: 0.050, 1.6: 0.036, 3.2: 0.035}
TABLE_V = {
    1: 0.017 / 0.026,
    2: 0.025 / 0.053,
    3: 0.027 / 0.076,
    5: 0.085 / 0.133,
    10: 0.083 / 0.110,
    20: 0.314 / 0.474,
    30: 0.578 / 0.622,
}
#: Equations 17-19.
DIRECTIONS = np.array([[1, -0.27, 0.002, 0.006], [1, -1, 0.24, -0.006], [0, 0, 0, 1]])


def tables_1_to_3(seed):
    x, statistics = ls.datasets.henon_sum(512, rng=seed), {k: v[0] for k, v in TABLES.items()}
    found = ls.significance(x, ls.AR(6), statistics, rng=seed)
    return found.to_frame()[["statistic", "sigma", "pvalue"]].to_numpy()


def table_4(seed):
    statistics = {str(mu): ls.Indicator("x", ["f", "x1"], ["x2"], {"x1": mu}) for mu in TABLE_IV}
    x = ls.datasets.henon_sum(8192, rng=seed)
    found = ls.significance(x, ls.AR(6), statistics, mu=0.1, n_resamples=50, rng=seed)
    return found.to_frame()[["statistic", "sigma"]].to_numpy()


def section_3():
    columns = "median S", "median Σ", "Σ, 10% to 90%", "rejects at 5%", "paper's S", "paper's Σ"
    heading("Tables I-III, 200 draws", "", *columns)
    for (name, (_, *paper)), draws in zip(
        TABLES.items(), over_seeds(tables_1_to_3, range(200)).swapaxes(0, 1), strict=True
    ):
        (s, sigma, p), deciles = draws.T, np.quantile(draws[:, 1], [0.1, 0.9])
        spread = "{:.1f} to {:.1f}".format(*deciles)
        row(
            name,
            f"{np.median(s):.3f}",
            f"{np.median(sigma):.1f}",
            spread,
            f"{np.mean(p <= 0.05):.0%}",
            *paper,
        )
    heading("Table IV, median of 20 draws", "μ'", "ξ'", "Σ", "paper's ξ'")
    for (mu, paper), ours in zip(
        TABLE_IV.items(), np.median(over_seeds(table_4, range(20)), axis=0), strict=True
    ):
        row(mu, *ours, paper)


def panels(name, rows, columns, draw):
    figure = Figure(figsize=(4 * columns, 3 * rows), layout="constrained")
    draw(figure.subplots(rows, columns).ravel())
    figure.savefig(FOLDER / f"{name}.png", dpi=80)


def curve(ax, number, found, what, label=None):
    values = found.phi if what == "Φ" else {"ξ": found.xi, "ρ": found.rho}[what[0]][int(what[1])]
    ax.plot(found.values, values, label=label)
    ax.set(title=f"Figure {number}", xlabel=found.parameter, ylabel=what)
    if label:
        ax.legend(fontsize="small", loc="upper left", bbox_to_anchor=(1, 1), frameon=False)


def figures_1_to_4(axes):
    clean, grid = ls.datasets.henon(8192, rng=0), np.linspace(0, 0.5, 51)
    # Equation 8 as printed diverges, so the noise is added to x, and f reads the clean lags.
    lags = [("clean", 1), ("clean", 2), 2]
    model = ls.Function(lambda past, a: past[:, 0] ** 2 - a * past[:, 1], lags, [0])
    noise = clean.std() * np.random.default_rng(0).uniform(-(3**0.5), 3**0.5, len(clean))
    for sigma in 0, 0.1, 0.25, 0.5:
        found = ls.scan(clean + sigma * noise, model, "a", grid, exog={"clean": clean})
        for ax, number, what in zip(axes[1:], (2, 3, 4), ("Φ", "ξ2", "ρ2"), strict=True):
            curve(ax, number, found, what, f"σ = {sigma}")
        for what in ("ξ2", "ρ2") * (sigma == 0):
            curve(axes[0], 1, found, what, what)
    axes[0].set_ylabel("indicator")


def figures_9_to_20(axes):
    x = ls.datasets.cubic_henon(8192, rng=0)

    def scanned(parameter, a=0.0, b=0.0, m=1, n=3):
        model = ls.Function(
            lambda p, a, b: p[:, 0] ** 2 - a * p[:, 1] ** m - b * p[:, 2] ** n, 3, [a, b]
        )
        return ls.scan(x, model, parameter, np.linspace(0, 0.35, 36))

    for numbers, xi, curves in [
        ((9, 10), "ξ2", {None: scanned("a")}),
        ((11, 12), "ξ3", {None: scanned("b", a=0.1)}),
        ((13, 15), "ξ2", {None: scanned("a", b=0.05)}),
        ((14, 16), "ξ2", {None: scanned("a", b=0.15)}),
        ((17, 18), "ξ3", {f"n = {n}": scanned("b", a=0.22, n=n) for n in range(1, 5)}),
        ((19, 20), "ξ2", {f"n = {n}": scanned("a", b=0.15, m=n) for n in range(1, 5)}),
    ]:
        for label, found in curves.items():
            for number, what in zip(numbers, ("Φ", xi), strict=True):
                curve(axes[number - 9], number, found, what, label)
            print(
                f"Figure {numbers[0]} {label or ''}: Φ = {found.phi.max():.3f} at {found.best:.2f}"
            )
    print(repr(ls.fit_model(x, ls.Polynomial("x1^2 + x2 + x3^3"), rng=0)))
    print(ls.correlation_dimension(x).conclusion)


def section_4():
    x = ls.datasets.lorenz(4096 + 10_000, beta=1.6, rng=0)
    x /= x.std()
    train, test = x[:4096], x[4096:]
    ours, joint = (ls.optimize_space(train, n_directions=3, joint=j, rng=0) for j in (False, True))
    papers, linear = replace(ours, coefficients=DIRECTIONS), ls.AR(4).fit(train)
    print(f"\nEquation 15: {linear!r}")
    heading("Section IV, on the next 10,000 points", "coordinates", "S1", "S2", "S3")
    for name, space in {
        "plain lags": replace(ours, coefficients=np.eye(3, 4)),
        "equations 17-19": papers,
        "optimize_space": ours,
        "joint=True": joint,
    }.items():
        y = space.transform(test)
        row(name, *(ls.conditional_probability(test, y[:, :j], mu=0.05).value for j in (1, 2, 3)))

    analogues = partial(ls.Forecaster, 30, method="paper", n_paths=1, rng=np.random.default_rng(0))
    forecasters = {
        "plain lags": analogues(),
        "equations 17-19": analogues(space=papers),
        "optimize_space": analogues(space=ours),
        "default Forecaster": ls.Forecaster(30),
    }
    # `backtest` would optimise the paper's directions again.
    origins = np.linspace(4096, len(x) - 30, 1000).astype(int)
    fitted = [each.fit(train) for each in forecasters.values()]
    runs = [[each.forecast(x[t - 500 : t]) for t in origins] for each in fitted]
    forecasts = np.array([[each.mean for each in run] for run in runs])
    rmse = np.sqrt(np.mean((forecasts - x[origins[:, None] + np.arange(30)]) ** 2, axis=1))
    heading(
        "Table V, RMSE over 1,000 origins", "step", *forecasters, "17-19 / plain", "paper's ratio"
    )
    for h, paper in TABLE_V.items():
        row(h, *rmse[:, h - 1], rmse[1, h - 1] / rmse[0, h - 1], paper)
    row("empty steps", *(f"{sum(each.empty for each in run) / 30_000:.0%}" for run in runs), "", "")

    def figures_5_to_8(axes):
        y, dots = papers.transform(train), {"s": 1, "linewidths": 0}
        axes[0].scatter(linear.predict(train), train, **dots)
        axes[0].set(title="Figure 5", xlabel="least-squares fit", ylabel="x")
        axes[1].scatter(y[:, 0], train, **dots)
        axes[1].set(title="Figure 6", xlabel="y1", ylabel="x")
        sixths = np.searchsorted(np.nanquantile(y[:, 1], np.arange(1, 6) / 6), y[:, 1])
        axes[2].scatter(y[:, 0], train, c=sixths, **dots)
        axes[2].set(title="Figure 7 (colour: sixths of y2)", xlabel="y1", ylabel="x")
        axes[3].plot(test[:30], "k", label="observed")
        for name, paths in zip(forecasters, forecasts[:2], strict=False):
            axes[3].plot(paths[0], label=name)
        axes[3].set(title="Figure 8", xlabel="step", ylabel="x")
        axes[3].legend(fontsize="small")

    panels("figures-5-8", 2, 2, figures_5_to_8)


if __name__ == "__main__":
    FOLDER = Path(sys.argv[1])
    FOLDER.mkdir(parents=True, exist_ok=True)
    warnings.simplefilter("ignore", UserWarning)
    section_3()
    section_4()
    print("\n## Appendix B\n")
    panels("figures-1-4", 2, 2, figures_1_to_4)
    panels("figures-9-20", 4, 3, figures_9_to_20)
    print(f"\nThe figures are in {FOLDER}")
