import dataclasses
import io
import json
import pickle

import matplotlib.pyplot as plt
import pandas as pd
import pytest

import lagspace as ls
from tests import processes

X = processes.noisy_henon(300, 0)
HOSTILE = "<b>$\\bad{$</b>"
RESULTS = {
    "links": lambda: ls.find_links({HOSTILE: X[1:], "y": X[:-1] + X[::-1][1:]}, n_resamples=19),
    "stationarity": lambda: ls.stationarity(X + 3 * (pd.RangeIndex(300) > 99), n_resamples=19),
    "probability": lambda: ls.conditional_probability(X[1:], X[:-1]),
    "indicators": lambda: ls.indicators(X, ls.AR(2).fit(X).predict(X)),
    "delta": lambda: ls.delta(X),
    "significance": lambda: ls.significance(X, ls.AR(2), {HOSTILE: "rho1"}, n_resamples=20),
    "check": lambda: ls.check(X, ls.AR(1), exog={HOSTILE: X**2}, n_resamples=19),
    "compare": lambda: ls.compare(X, {HOSTILE: ls.AR(1), "two": ls.AR(2)}, n_resamples=19),
    "build": lambda: ls.build_model(X, 2, exog={HOSTILE: X**2}, n_resamples=19),
    "no terms": lambda: ls.build_model(processes.white(200, 0), n_resamples=19),
    "order": lambda: ls.select_order(X, 3),
    "lags": lambda: ls.select_lags(X, 2, exog={HOSTILE: X**2}),
    "space": lambda: ls.optimize_space(X, 2, mu=0.2, rng=0),
    "no space": lambda: ls.optimize_space(processes.white(200, 0), 2, rng=0),
    "scan": lambda: ls.scan(X, ls.AR(2), 1, [0, 0.5], mu=0.2),
    "forecast": lambda: (
        ls.Forecaster(3).fit(pd.Series(X, pd.date_range("2000", periods=300))).forecast()
    ),
    "backtest": lambda: ls.backtest(X, ls.Forecaster(3)),
    "sums": lambda: ls.correlation_sum(X, 3, [0.1, 0.2]),
    "dimension": lambda: ls.correlation_dimension(ls.datasets.henon(3000, rng=0)),
    "bds": lambda: ls.bds(X, 3, n_resamples=19),
    "lyapunov": lambda: ls.lyapunov(X, rng=0),
    "no dynamics": lambda: ls.lyapunov(X, ls.AR(0)),
    "multiscale": lambda: ls.multiscale_entropy(X, 3),
    "linear order": lambda: ls.select_order(processes.ar4(200, 0), 4),
    "delay": lambda: ls.select_delay(X),
    "neighbors": lambda: ls.false_neighbors(X, 3),
}


@pytest.mark.parametrize("name", RESULTS)
def test_every_result_keeps_the_conventions(name):
    found = RESULTS[name]()
    assert str(found).startswith(found.conclusion)
    assert str(pickle.loads(pickle.dumps(found))) == str(found)
    assert isinstance(found.to_frame(), pd.DataFrame)
    assert (
        json.loads(json.dumps(found.to_dict(), allow_nan=False))["conclusion"] == found.conclusion
    )
    assert "<b>" not in found._repr_html_()
    with pytest.raises(dataclasses.FrozenInstanceError):
        found.rows = 0
    for method in [each for each in dir(found) if each.startswith("plot")]:
        ax = getattr(found, method)()
        assert ax.has_data()
        assert ax.get_xlabel()
        assert ax.get_ylabel()
        assert getattr(found, method)(ax=ax) is ax
        ax.figure.savefig(io.BytesIO())
        plt.close(ax.figure)


def test_what_is_undefined_is_null_in_json():
    assert ls.select_order(X, 1).to_dict()["bandwidth"]["0"] is None
