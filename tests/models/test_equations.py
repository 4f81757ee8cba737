import numpy as np
import pytest
import statsmodels.api as sm
from scipy.optimize import curve_fit

import lagspace as ls
from lagspace.models.model import Model
from lagspace.series.inputs import as_recording
from tests import processes

HENON = ls.datasets.henon(500, noise=0.01, rng=0)
SUNSPOTS = ls.datasets.sunspots().to_numpy()


def threshold_series(n, seed, cut=0.7):
    return processes.iterate(
        lambda x1, x2, x3: 1 - 0.6 * x1 if x2 > cut else 0.7 * x1, processes.shocks(n, seed)
    )


@pytest.mark.parametrize(("degree", "offset"), [(2, 1e9), (3, 1e5), (3, -1e9)])
def test_an_offset_changes_no_fit_or_verdict(degree, offset):
    model, x = ls.Polynomial(lags=2, degree=degree), HENON + offset
    np.testing.assert_allclose(
        model.fit(x).predict(x) - offset, model.fit(HENON).predict(HENON), atol=1e-5
    )
    moved, plain = (ls.check(each, model, n_resamples=99, rng=0) for each in (x, HENON))
    assert moved.rmse == pytest.approx(plain.rmse, rel=1e-4)
    assert not moved.mean.rejected


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("x1^2 + x2", lambda a, b: [a**2, b]),
        ("x1*x2 + x1 + x2^2 + x2 + x1^3", lambda a, b: [a * b, a, b**2, b, a**3]),
        ("x1 + (x2>50)*x1 + (x2 > 50)", lambda a, b: [a, (b > 50) * a, b > 50]),
        (
            "(x1<=40)*(x1-40) + (x1-40) + (x2+2)^2",
            lambda a, b: [(a - 40).clip(max=0), a - 40, (b + 2) ** 2],
        ),
        (
            "(x1-9) + (x1-9)^2 + (x1>=5)*(x2<1e+1)",
            lambda a, b: [a - 9, (a - 9) ** 2, (a >= 5) * (b < 10)],
        ),
    ],
)
def test_coefficients_and_errors_equal_statsmodels(text, columns):
    x, a, b = processes.lag_matrix(SUNSPOTS, 2).T
    theirs = sm.OLS(x, sm.add_constant(np.column_stack(columns(a, b)))).fit(cov_type="HC3")
    model = ls.Polynomial(text).fit(SUNSPOTS)
    expected = np.transpose([theirs.params, theirs.bse, theirs.tvalues, theirs.pvalues])
    np.testing.assert_allclose(model.to_frame(), expected, rtol=1e-7)
    np.testing.assert_allclose(model.predict(SUNSPOTS)[2:], theirs.fittedvalues)
    assert ls.Polynomial(model.text).terms == model.terms


@pytest.mark.parametrize(
    "text",
    [
        "(x1>x2)",
        "(x1>1e999)",
        "(x1==1)",
        "(x1>1",
        "exp(x1)",
        "log(x1) + x2",
        "log(x) = x1",
        "(r1>0)",
    ],
)
def test_bad_factors_are_refused(text):
    with pytest.raises(ValueError, match=r"Can't read|on one scale"):
        ls.Polynomial(text)


@pytest.mark.parametrize(
    "text",
    [
        "log(x1) + (log(x2)>-3.1)*(log(x2)+3.1)",
        "sqrt(x) = Temp (C)[2]",
        "(`Ca2+`[1]>2)*`m²*s`[2]",
        "(Temp (C)[0]<=1e+20)*x1^2 + (a-b[1]-2)",
    ],
)
def test_text_can_be_pasted_back(text):
    assert ls.Polynomial(text).text == text


def test_a_log_model_predicts_the_mean_of_x():
    y = processes.ar1(3000, 0, 0.6)
    model = ls.Polynomial("log(x1)").fit(np.exp(y))
    assert model.equation.startswith("log(x) = ")
    np.testing.assert_allclose(model.to_frame(), ls.AR(1).fit(y).to_frame())
    np.testing.assert_allclose(model.predict(np.exp(y))[1:], np.exp(0.6 * y[:-1] + 0.5), rtol=0.15)
    assert np.isfinite(model.predict([0, -1, 2])[1:]).all()
    np.testing.assert_allclose(
        np.log(model.simulate(50, rng=0)), ls.AR(1).fit(y).simulate(50, rng=0)
    )
    with pytest.raises(ValueError, match="needs x to be above zero"):
        model.fit(SUNSPOTS)


def test_the_compiled_recursion_has_thresholds_and_drivers():
    recording = as_recording(processes.small_counts(80, 0), {"u": processes.small_counts(80, 1)})
    model = ls.Polynomial("x1 + (u[1]>1)*x2 + (u[0]>=2) + (x1<0.5)*u[2] + (x2<=1)*(x2-1)").fit(
        recording
    )
    times = recording.times(model.inputs)
    shocks = np.random.default_rng(0).normal(0, 1, (3, len(times)))
    np.testing.assert_allclose(
        model.iterate(recording, times, shocks), Model.iterate(model, recording, times, shocks)
    )


@pytest.mark.parametrize(
    "model",
    [ls.AR([1, 3]), ls.Function(lambda past, a: a * past[:, 1], 2, [0]), ls.KernelAR(2, 1.0)],
)
def test_a_simulation_continues_the_data_with_its_residuals(model):
    x = processes.ar2(100, 0)
    fitted = model.fit(x)
    residuals, path = x - fitted.predict(x), fitted.simulate(40, rng=0)
    shocks = path - fitted.predict(np.append(x, path))[100:]
    assert np.nanmin(np.abs(shocks[:, None] - residuals), axis=1).max() < 1e-9
    assert len(np.unique(shocks.round(6))) > 20
    np.testing.assert_array_equal(path, fitted.simulate(40, start=x, rng=0))


def test_a_simulation_follows_its_driver():
    rain = processes.white(60, 0)
    x = np.append([0, 0], 3 * rain[:-2])
    model = ls.AR([("rain", 2)]).fit(x[:50], exog={"rain": rain[:50]})
    np.testing.assert_allclose(model.simulate(10, exog={"rain": rain[50:]}), x[50:])
    np.testing.assert_allclose(model.simulate(7, start=x[:3], exog={"rain": rain[:10]}), x[3:10])
    for exog, message in (None, "pass it in exog"), ({"rain": rain}, "Give 10"):
        with pytest.raises(ValueError, match=message):
            model.simulate(10, exog=exog)


def test_a_simulation_says_why_it_fails():
    model = ls.Polynomial("x1^2 + x2").fit(HENON)
    with pytest.raises(ValueError, match="diverges at step"):
        model.simulate(100, start=[5, 5])
    with pytest.raises(ValueError, match="start must end in 2 values"):
        model.simulate(100, start=[0])
    with pytest.raises(ValueError, match="no residuals"):
        ls.AR(1).simulate(5)
    assert ls.Polynomial("sqrt(x1) + sqrt(x2)").fit(SUNSPOTS).simulate(2000, rng=0).min() == 0


@pytest.mark.parametrize(("unit", "start"), [(1, 0), (1, -50), (1000, 1), (1e-3, 0)])
def test_a_function_tunes_its_threshold(unit, start):
    def regimes(past, a, b, c, cut):
        return np.where(past[:, 1] > cut, a + b * past[:, 0], c * past[:, 0])

    model = ls.Function(regimes, 2, [0, 0, 0, start]).fit(unit * threshold_series(1000, 0))
    found = np.divide(model.parameters, [unit, 1, 1, unit])
    np.testing.assert_allclose(found, [1, -0.6, 0.7, 0.7], atol=0.12)
    assert model.to_frame()["std_error"].isna().tolist() == [False, False, False, True]


def test_a_function_has_the_standard_errors_of_curve_fit():
    def curve(past, a, b):
        return a * past[:, 0] + np.sin(b * past[:, 2])

    x = processes.iterate(lambda x1, x2, x3: 0.5 * x1 + np.sin(x3), processes.shocks(3000, 0))
    table = processes.lag_matrix(x, 3)
    values, covariance = curve_fit(curve, table[:, 1:], table[:, 0], [0, 0.8])
    frame = ls.Function(curve, 3, [0, 0.8]).fit(x).to_frame()
    np.testing.assert_allclose(frame["coefficient"], values, rtol=1e-4)
    np.testing.assert_allclose(frame["std_error"], np.diag(covariance) ** 0.5, rtol=0.1)
