import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from statsmodels.tsa import api as tsa

import lagspace as ls
from tests import processes, verdicts

pytestmark = pytest.mark.filterwarnings("ignore")
X = processes.ar2(300, 0)
MONTHLY = pd.Series(
    100 + 5 * np.sin(np.arange(200) * np.pi / 6) + processes.white(200, 0),
    pd.date_range("2000", periods=200, freq="MS"),
)


def check(x, model, **options):
    return ls.check(x, model, n_resamples=99, rng=0, level=0.01, **options)


@pytest.mark.parametrize("name", verdicts.FOREIGN)
def test_each_class_passes_where_it_is_true(name):
    x, fit = verdicts.FOREIGN[name][0](300, 2)
    found = check(x, fit)
    assert not found.mean.rejected
    assert found.rmse < 1.01 * np.std(x)


@pytest.mark.parametrize(
    "fit",
    [
        lambda: sm.GLSAR(X, np.ones(300), 2).iterative_fit(),
        lambda: tsa.ARIMA(X, order=(1, 0, 0)),
        lambda: sm.RLM(X, np.ones(300)).fit(),
    ],
)
def test_anything_else_is_told_to_pass_its_predictions(fit):
    with pytest.raises(TypeError, match="pass its predictions"):
        check(X, fit())


@pytest.mark.parametrize(
    "fit",
    [
        lambda x: tsa.ARIMA(x, order=([1, 12], 0, 0)).fit(),
        lambda x: tsa.ETSModel(x, seasonal="add").fit(disp=False),
        lambda x: tsa.ExponentialSmoothing(x, seasonal="add").fit(),
    ],
)
def test_the_lags_reach_a_models_own(fit):
    x = pd.Series(processes.white(200, 0), MONTHLY.index)
    assert {12, 13} <= set(check(x, fit(x)).lags)


@pytest.mark.parametrize("kind", [tsa.VAR, lambda table: tsa.VARMAX(table, order=(1, 0))])
def test_the_targets_equation_of_a_vector_model(kind):
    x, z = verdicts.driven(150, 0, [2])
    table = pd.DataFrame({"z": z, "x": x})
    fit = kind(table).fit(1) if kind is tsa.VAR else kind(table).fit(disp=False)
    np.testing.assert_allclose(check(table["x"], fit).residuals, fit.resid["x"][-146:])


@pytest.mark.parametrize("x", [X, pd.Series(X)])
def test_an_autoreg_of_part_of_the_series_stays_as_fitted(x):
    fit = tsa.AutoReg(x[:100], 2).fit()
    found = check(x, fit)
    assert (found.refitted, found.rows) == (False, 295)
    np.testing.assert_allclose([found.model.intercept, *found.model.coefficients], fit.params)


def test_a_regression_on_lags_lines_up_with_the_whole_series():
    table = processes.lag_matrix(X, 2)
    fit = sm.OLS(table[:, 0], sm.add_constant(table[:, 1:])).fit()
    np.testing.assert_allclose(check(X, fit).residuals, fit.resid[2:])


def test_the_start_up_of_bare_predictions_is_left_out():
    fit = tsa.SARIMAX(MONTHLY, order=(0, 1, 1), seasonal_order=(0, 1, 1, 12)).fit(disp=False)
    bare, whole = check(MONTHLY, fit.fittedvalues), check(MONTHLY, fit)
    assert (bare.start_up, bare.rmse) == (13, pytest.approx(whole.rmse))
