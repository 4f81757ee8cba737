import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from arch import arch_model
from sklearn.linear_model import LinearRegression
from statsmodels.tsa.ar_model import AutoReg
from statsmodels.tsa.arima.model import ARIMA

import lagspace as ls
from tests import processes

PLANTED = processes.planted(400, 2)


def check(x, model=None, rng=0, **options):
    return ls.check(x, model, n_resamples=199, rng=rng, **options)


def text(found):
    return " ".join([found.conclusion, *found.details])


@pytest.mark.parametrize("noise", ["gaussian", "skewed", "garch"])
def test_a_correct_model_seldom_fails(noise):
    runs = [
        ls.check(processes.ar2(150, seed, noise), ls.AR(2), n_resamples=99, rng=seed, level=0.1)
        for seed in range(120)
    ]
    assert 0.02 < np.mean([run.mean.rejected for run in runs]) < 0.19
    if noise != "garch":
        assert 0.02 < np.mean([run.dependence.rejected for run in runs]) < 0.19


def test_a_pass_claims_no_more_than_it_can():
    found = check(processes.ar2(300, 2), ls.AR(2))
    assert found.conclusion.startswith("No evidence, at this length (295 rows)")
    assert found.lags == (1, 2, 3, 4, 5)


def test_the_three_faults_are_told_apart():
    missing, form = check(PLANTED, ls.AR(2)), check(PLANTED, ls.AR(3))
    assert missing.mean.lags == form.mean.lags == [3]
    assert "Lag 3 is missing" in text(missing)
    assert "Lag 3 is in the model, but the form is wrong" in text(form)
    assert missing.mean.effect[3] == pytest.approx(0.18 / 1.18, abs=0.06)
    spread = check(processes.ar2(1500, 2, "garch"), ls.AR(2))
    assert (spread.mean.rejected, spread.dependence.rejected) == (False, True)
    assert "looks fine" in spread.conclusion


def test_an_interaction_names_its_two_lags():
    found = check(
        processes.iterate(lambda a, b, c: 0.8 * np.tanh(a * c), processes.shocks(800, 0)), ls.AR(3)
    )
    assert [pair.lags for pair in found.mean.interactions] == [(1, 3)]
    assert found.mean.lags == [1, 3]


def test_units_change_nothing():
    for x in PLANTED[:100], processes.rounded(processes.ar2(200, 3)):
        first, second = check(x), check(1000 * x + 7)
        assert first.mean.pvalues == second.mean.pvalues
        assert first.dependence.pvalues == second.dependence.pvalues


def test_outliers_do_not_blind_it():
    found = check(processes.with_outliers(PLANTED, 0, size=50), ls.AR(2))
    assert (found.mean.lags, found.outliers) == ([3], 4)


def test_a_driver_is_named_at_its_own_scale():
    rain = 1e4 * processes.white(402, 1)
    x = processes.ar2(400, 0) + np.cos(rain[:-2] / 5e3)
    assert ("rain", 2) in check(x, ls.AR(2), exog={"rain": rain[2:]}).mean.lags
    now = check(x, ls.AR(2), exog=pd.Series(rain[:-2], name="rain"), lags=[0, 1])
    assert now.lags == (1, ("rain", 0), ("rain", 1))
    assert ("rain", 0) in now.mean.lags
    assert "of rain" in now.conclusion


@pytest.mark.parametrize(
    ("make", "refitted"),
    [
        (lambda x: ls.AR(2).fit(x), True),
        (lambda x: AutoReg(x, 2).fit(), True),
        (lambda x: ls.AR(2).fit(processes.ar2(5000, 1) + x.mean()), False),
        (lambda x: ARIMA(x, order=(2, 0, 0)).fit(), False),
        (lambda x: arch_model(x, mean="AR", lags=2).fit(disp="off"), False),
        (lambda x: ls.Regressor(LinearRegression(), 2), False),
        (
            lambda x: ls.Function(lambda p, a, b, c: a + b * p[:, 0] + c * p[:, 1], 2, [0] * 3),
            False,
        ),
        (lambda x: ls.KernelAR(2), False),
        (lambda x: ls.AR(2).fit(x).predict(x), False),
        (lambda x: pd.Series(ls.AR(2).fit(x).predict(x), x.index).dropna()[::-1], False),
    ],
)
def test_every_kind_of_model(make, refitted):
    x = pd.Series(PLANTED, pd.date_range("2000", periods=400))
    found = check(x, make(x))
    assert (3 in found.mean.lags, found.refitted) == (True, refitted)


def test_the_selected_order_passes_and_a_lower_one_does_not():
    x = processes.lags_1_and_3(500, 0)
    assert not check(x, ls.select_order(x).model).mean.rejected
    assert 3 in check(x, ls.select_order(x, 2).model).mean.lags


@pytest.mark.filterwarnings("ignore")
def test_sarima_start_up_residuals_are_left_out():
    co2 = sm.datasets.co2.load_pandas().data["co2"].resample("MS").mean()["1965":"1985"]
    fit = sm.tsa.SARIMAX(co2, order=(0, 1, 1), seasonal_order=(0, 1, 1, 12)).fit(disp=False)
    found = check(co2, fit)
    assert found.rows == len(co2) - 13
    assert found.rmse < 0.5
    with pytest.raises(ValueError, match="fitted to other values"):
        check(np.log(co2), fit)


@pytest.mark.parametrize("units", [1, 0.01])
def test_garch_is_judged_on_standardised_residuals(units):
    x = units * processes.shocks(2000, 1, "garch")
    assert check(x, ls.AR(0)).dependence.rejected
    found = check(x, arch_model(x, rescale=True).fit(disp="off"))
    assert (found.mean.rejected, found.dependence.rejected) == (False, False)


@pytest.mark.parametrize(
    ("kind", "spoil"), [("offset", lambda f: f + 1), ("slope", lambda f: 2 * f)]
)
def test_a_wrong_offset_or_slope_is_not_hidden(kind, spoil):
    x = processes.ar2(300, 1)
    found = check(x, spoil(ls.AR(2).fit(x).predict(x)))
    assert found.mean.rejected
    assert f"wrong {kind}" in found.conclusion


@pytest.mark.parametrize(
    ("kind", "extra"),
    [("trend", np.arange(400) / 200), ("season", np.sin(np.arange(400) * np.pi / 12))],
)
def test_a_trend_or_season_is_named(kind, extra):
    found = check(processes.ar2(400, 1) + extra, ls.AR(2))
    assert f"misses a {kind}" in found.conclusion
    assert kind == "trend" or found.mean.patterns[0].size == pytest.approx(24, abs=0.5)


def test_a_pass_on_a_wandering_series_carries_a_caution():
    found = check(processes.white(300, 1).cumsum() + np.arange(300) / 2, ls.AR(1))
    assert found.conclusion.endswith("The series has a trend: see below.")


def test_an_exact_fit_has_no_p_value():
    with pytest.warns(UserWarning, match="fit is exact"):
        found = check(ls.datasets.henon(300, rng=0), ls.Polynomial("x1^2 + x2"))
    assert found.exact
    assert np.isnan([found.mean.pvalue, found.dependence.pvalue]).all()


def test_xi_is_left_out_where_it_is_untestable():
    assert check(PLANTED, ls.AR(1)).without_xi == [1]
    assert check(PLANTED, ls.AR(0)).without_xi == [1, 2, 3, 4]


def test_max_rows_says_what_it_did():
    found = check(processes.planted(5000, 0), ls.AR(2), max_rows=1000)
    assert (found.rows, found.dependence.rows, found.available_rows) == (1000, 1000, 4995)
    assert 3 in found.mean.lags
    assert "max_rows" in text(found)


def test_compare_uses_the_same_rows():
    truth = ls.Function(lambda p: 0.6 * p[:, 0] - 0.3 * p[:, 1] + 0.6 * np.cos(1.5 * p[:, 2]), 3)
    found = ls.compare(PLANTED, {"short": ls.AR(1), "long": ls.AR(6), "true": truth}, rng=0)
    table = found.to_frame()
    assert table["rows"].tolist() == [391] * 3
    assert (table["mean_pvalue"] <= 0.05).tolist() == [True, True, False]
    assert found.conclusion.startswith("true has the smallest error")


@pytest.mark.parametrize("model", ["AR(2)", 2, LinearRegression(), ls.AR])
def test_what_is_no_model(model):
    with pytest.raises(TypeError, match="Pass a lagspace model"):
        check(PLANTED, model)


def test_the_lags_run_past_another_librarys_model():
    x = processes.white(600, 0)
    for t in range(7, 600):
        x[t] += 0.6 * x[t - 7]
    assert 7 in check(x, ARIMA(x, order=(6, 0, 0)).fit()).mean.lags


def test_a_model_of_the_differences_is_judged_on_the_levels():
    x = pd.Series(processes.ar2(300, 1).cumsum())
    fit = sm.tsa.SARIMAX(x, order=(2, 1, 0), simple_differencing=True).fit(disp=False)
    assert check(x, fit).rmse == pytest.approx(1, abs=0.15)


def test_spikes_with_a_cause_are_kept():
    x, events = processes.ar2(1000, 0), np.random.default_rng(0).random(1000) < 0.015
    seasonal = check(x + 14 * (np.arange(1000) % 52 == 0), ls.AR(2))
    driven = check(x + 15 * np.roll(events, 1), ls.AR(2), exog={"event": events})
    assert seasonal.outliers == driven.outliers == 0
    assert "season" in seasonal.conclusion
    assert driven.mean.effect["event", 1] > 0.5


def test_compare_takes_any_names():
    found = ls.compare(processes.ar2(300, 2), {p: ls.AR(p) for p in (2, 3)}, n_resamples=19, rng=0)
    assert "2 and 3 show no fault" in str(found)


def test_compare_draws_one_subset_for_all_the_models():
    found = ls.compare(PLANTED, {"a": ls.AR(1), "b": ls.AR(2)}, max_rows=100, n_resamples=19)
    np.testing.assert_array_equal(found["a"].past, found["b"].past)
