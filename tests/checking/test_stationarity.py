import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import lagspace as ls
from lagspace.checking import drift
from tests import verdicts
from tests.processes import ar1, ar2, white, with_gaps


def stationarity(x, model=None, **options):
    return ls.stationarity(x, model, **{"n_resamples": 99, "rng": 0, **options})


@pytest.mark.parametrize("name", verdicts.STATIONARY)
def test_a_stationary_series_seldom_fails(name):
    assert sum(stationarity(verdicts.STATIONARY[name](400, s)).rejected for s in range(12)) <= 2


@pytest.mark.parametrize("name", verdicts.CHANGING)
def test_a_change_is_found_named_and_dated(name):
    make, kind = verdicts.CHANGING[name]
    runs = [stationarity(make(1200, seed)) for seed in range(6)]
    assert sum(run.kinds == [kind] and abs(run.changes[0] - 600) < 120 for run in runs) >= 4


def test_the_likelihood_ratio_of_a_step_is_that_of_statsmodels(monkeypatch):
    x, steps = ar1(40, 0, 0.4) + 4 * (np.arange(40) >= 20), 1.0 * (np.arange(40) >= np.c_[17:24])
    monkeypatch.setattr(drift, "MEMORIES", np.linspace(-0.95, 0.95, 191))
    monkeypatch.setattr(drift, "_shapes", drift._shapes.__wrapped__)
    plain, *stepped = (sm.tsa.ARIMA(x, exog, (1, 0, 0)).fit().llf for exog in (None, *steps))
    found = drift._likelihood_ratios(x[np.newaxis])[0].item()
    assert found == pytest.approx(2 * (max(stepped) - plain) - drift.STEP, abs=0.05)


def test_the_nile_falls_in_1899():
    nile = sm.datasets.nile.load_pandas().data.astype({"year": int}).set_index("year")["volume"]
    found = stationarity(nile, n_resamples=999)
    assert found.changes == [pytest.approx(1899, abs=2)]


def test_several_changes_come_in_time_order_with_their_labels():
    x = np.concatenate([ar2(300, 3), 5 + ar2(300, 4), 5 + 4 * ar2(600, 5)])
    found = stationarity(pd.Series(with_gaps(x, 0, 0.03), range(1000, 2200)), n_resamples=999)
    assert found.kinds == ["level", "spread"]
    np.testing.assert_allclose(found.changes, [1300, 1600], atol=12)


def test_a_change_between_trials_names_the_trial():
    [(trial, place)] = stationarity([white(200, 0), 3 + white(200, 1)]).changes
    assert (trial, place < 10) == (1, True)


def test_a_trend_has_no_date():
    found = stationarity(white(500, 0) + np.arange(500) / 200)
    assert (found.trends, found.changes) == (["level"], [])


def test_a_random_walk_is_not_called_stationary():
    assert not any(
        "No evidence" in stationarity(white(500, s).cumsum()).conclusion for s in range(5)
    )


def test_a_given_model_is_the_one_that_is_tested():
    x = verdicts.HENON_CHANGE(600, 0)
    found = stationarity(x, ls.Polynomial("x1^2 + x2"), n_resamples=999)
    assert (found.changes, found.name) == ([pytest.approx(300, abs=3)], "Polynomial('x1^2 + x2')")
    assert not stationarity(x, ls.AR(1)).rejected


def test_several_steps_do_not_pass_for_memory():
    found = stationarity(white(600, 0) + 4 * (np.arange(600) // 120 % 2), n_resamples=499)
    np.testing.assert_allclose(found.changes, [120, 240, 360, 480], atol=5)


@pytest.mark.parametrize("noise", [0, 0.03])
def test_a_huge_step_is_dated_to_its_first_row(noise):
    assert stationarity(np.repeat([0, 1], 100) + noise * white(200, 0)).changes == [100]


@pytest.mark.parametrize("noise", [0, 0.05])
@pytest.mark.parametrize("period", [7, 12, 124])
def test_a_strong_season_is_no_trend(period, noise):
    rng = np.random.default_rng(period)
    x = np.exp(np.sin(2 * np.pi / period * np.arange(5000))) + noise * rng.normal(size=5000)
    assert ls.stationarity(x, n_resamples=199, rng=0).pvalues["level"] > 0.05


def test_a_change_in_the_rate_of_rare_events_is_found():
    x = 1.0 * (np.random.default_rng(0).random(20_000) < np.repeat([0.003, 0.012], 10_000))
    assert abs(ls.stationarity(x, n_resamples=199, rng=0).changes[0] - 10_000) < 2000
