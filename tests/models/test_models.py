import numpy as np
import pytest
import statsmodels.api as sm
from sklearn.ensemble import RandomForestRegressor
from statsmodels.tsa.ar_model import AutoReg, ar_select_order

import lagspace as ls
from lagspace.models import least_squares
from lagspace.models.ar import ar_by_aic
from lagspace.models.model import Model
from lagspace.series.inputs import as_recording
from tests import processes

SUNSPOTS = ls.datasets.sunspots().to_numpy()


@pytest.mark.parametrize("lags", [0, 9, [1, 2, 9]])
def test_ar_equals_statsmodels(lags):
    ours, theirs = ls.AR(lags).fit(SUNSPOTS), AutoReg(SUNSPOTS, lags).fit()
    np.testing.assert_allclose([ours.intercept, *ours.coefficients], theirs.params)
    np.testing.assert_allclose(ours.predict(SUNSPOTS), theirs.predict())


def test_aic_agrees_with_statsmodels():
    assert (
        list(ar_by_aic(as_recording(SUNSPOTS)).lags) == ar_select_order(SUNSPOTS, 24, "aic").ar_lags
    )


def test_fit_leaves_the_model_unfitted():
    model = ls.AR(2)
    model.fit(SUNSPOTS)
    with pytest.raises(ValueError, match="not fitted"):
        model.predict(SUNSPOTS)


def test_polynomial_keeps_the_order_of_its_terms():
    model = ls.Polynomial("x3**3 + X1 * x1 + 1 + x2").fit(ls.datasets.cubic_henon(200, rng=0))
    assert model.names == ["x3^3", "x1^2", "x2"]
    np.testing.assert_allclose([model.intercept, *model.coefficients], [1, 0.2, -1.4, 0.3])
    assert len(ls.Polynomial(lags=4, degree=3).terms) == 34


def test_polynomial_reads_a_driver():
    rain = processes.white(100, 0)
    x = np.append(0, 3 * rain[:-1] ** 2)
    model = ls.Polynomial("rain[1]^2 + x1").fit(x, exog={"rain": rain})
    np.testing.assert_allclose(model.coefficients, [3, 0], atol=1e-12)


@pytest.mark.parametrize(
    "text", ["print(1)", "2*x1", "x1 - x2", "x0", "x1^99", "", "x1^-1", "x1 x2"]
)
def test_polynomial_text_is_never_evaluated(text):
    with pytest.raises(ValueError, match=r"Can't read|at least 1|past the limit"):
        ls.Polynomial(text)


def test_compiled_recursion_equals_stepping_in_python():
    recording = as_recording(processes.with_gaps(processes.ar2(120, 0), 0, 0.03))
    model = ls.Polynomial("x1 + x1*x3 + x2").fit(recording)
    rows = recording.times(model.inputs)
    shocks = np.random.default_rng(0).normal(0, 0.1, (11, len(rows)))
    np.testing.assert_allclose(
        model.iterate(recording, rows, shocks), Model.iterate(model, recording, rows, shocks)
    )


def test_batched_and_held_out_fits_equal_plain_ones():
    rng = np.random.default_rng(0)
    designs, targets = rng.normal(5, 1, (3, 30, 2)), rng.normal(size=(3, 30))
    fits = [sm.OLS(y, sm.add_constant(d)).fit() for d, y in zip(designs, targets, strict=True)]
    np.testing.assert_allclose(
        least_squares.fit_each(designs, targets), [f.fittedvalues for f in fits]
    )
    np.testing.assert_allclose(
        least_squares.leave_one_out(designs[0], targets[0])[:, -1],
        fits[0].get_influence().resid_press,
    )


def test_function_gets_lag_1_in_column_0():
    assert ls.Function(lambda past: past[:, 0] - past[:, 1]).predict([1, 2, 4, 8])[2:].tolist() == [
        1,
        2,
    ]
    with pytest.raises(ValueError, match="one value for each"):
        ls.Function(lambda past: past[0]).predict(SUNSPOTS)


@pytest.mark.parametrize("part", [slice(None), slice(50, None)])
def test_a_forest_cannot_memorise_noise(part):
    forest, x = RandomForestRegressor(10, random_state=0), processes.white(200, 0)
    errors = x[part] - ls.Regressor(forest).fit(x).predict(x[part])
    assert np.nanstd(errors) > x.std()
    assert not hasattr(forest, "estimators_")


def test_kernel_ar_leaves_out_only_its_own_rows():
    x = processes.ar2(150, 0)
    predicted = ls.KernelAR(2, 0.3).fit(x[:100]).predict(x)[2:]
    table = processes.lag_matrix(x, 2)
    gaps = (table[:, None, 1:] - table[:98, 1:]) / (0.3 * x[:100].std())
    weights = np.exp(-0.5 * (gaps**2).sum(axis=2)) * (1 - np.eye(148, 98))
    np.testing.assert_allclose(predicted, weights @ table[:98, 0] / weights.sum(axis=1))
