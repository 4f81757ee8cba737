"""What every kind of model must do."""

import inspect
import pickle

import numpy as np
import pytest

import lagspace as ls
from tests import estimators, processes

RAIN = processes.white(200, 1)
X = processes.ar1(200, 0, 0.3) + 3 * np.roll(RAIN, 2)
EXOG, LAGS = {"rain": RAIN}, [1, ("rain", 2)]


def line(past, a, b):
    return past @ [a, b]


MODELS = [
    ls.AR(LAGS),
    ls.Polynomial("x1^2 + rain[2]"),
    ls.KernelAR(LAGS),
    ls.Regressor(estimators.Memoriser(), LAGS),
    ls.Function(line, LAGS, [0, 0]),
]
each_model = pytest.mark.parametrize("model", MODELS, ids=str)


def test_every_kind_is_here():
    classes = [each for name in ls.__all__ if inspect.isclass(each := getattr(ls, name))]
    assert {*map(type, MODELS), ls.Model} == {cls for cls in classes if issubclass(cls, ls.Model)}


@each_model
def test_fitting_gives_a_new_model_that_pickles_and_changes_no_input(model):
    x, rain = X.copy(), RAIN.copy()
    fitted = model.fit(x, exog={"rain": rain})
    assert (model.is_fitted, fitted.is_fitted, fitted.rows) == (False, True, 198)
    assert fitted.lags == tuple(LAGS)
    predictions = fitted.predict(x, exog={"rain": rain})
    assert 0.8 < np.nanstd(X - predictions) < 0.7 * X.std()
    np.testing.assert_array_equal([x, rain], [X, RAIN])
    x[:], rain[:] = 0, 0
    for twin in fitted, pickle.loads(pickle.dumps(fitted)):
        np.testing.assert_array_equal(twin.predict(X, exog=EXOG), predictions)


@each_model
def test_a_prediction_reads_its_lags_and_nothing_else(model):
    fitted, fresh = model.fit(X, exog=EXOG), processes.white(200, 2)
    whole = fitted.predict(fresh, exog=EXOG)
    fresh[50] = np.nan
    whole[51] = np.nan
    np.testing.assert_allclose(fitted.predict(fresh, exog=EXOG), whole)
    whole[100:102] = np.nan
    trials = fitted.predict(np.split(fresh, 2), exog={"rain": np.split(RAIN, 2)})
    np.testing.assert_allclose(np.concatenate(trials), whole)


@each_model
def test_a_fitted_model_fits_again_from_nothing(model):
    twice, once = model.fit(X[::-1], exog=EXOG).fit(X, exog=EXOG), model.fit(X, exog=EXOG)
    np.testing.assert_allclose(twice.predict(X, exog=EXOG), once.predict(X, exog=EXOG), atol=1e-6)


@each_model
@pytest.mark.parametrize("null", ["recursive", "wild", "shuffle"])
def test_it_can_be_tested_across_gaps(model, null):
    x, exog = processes.with_gaps(X, 0), {"rain": processes.with_gaps(RAIN, 1)}
    found = ls.significance(x, model, "phi", exog=exog, null=null, n_resamples=4, rng=0)
    assert found["phi"].statistic > 0.3
    assert np.isfinite(found["phi"].null_distribution).all()


@each_model
def test_it_can_be_checked(model):
    found = ls.check(X, model, exog=EXOG, n_resamples=19, rng=0)
    assert 0.8 < pickle.loads(pickle.dumps(found)).rmse < 0.7 * X.std()


@each_model
def test_what_is_missing_is_named(model):
    with pytest.raises(ValueError, match="not fitted"):
        model.predict(X, exog=EXOG)
    with pytest.raises(ValueError, match="no driver named 'rain'"):
        model.fit(X)
    with pytest.raises(ValueError, match="too short"):
        model.fit(X[:4], exog={"rain": RAIN[:4]})


@each_model
def test_evaluating_leaves_the_lags_as_they_were(model):
    past = np.ones((3, 2))
    model.fit(X, exog=EXOG).evaluate(past)
    assert (past == 1).all()
