"""No score comes from rows that were trained on, from a shared seed, or from the jobs' order."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pytest
from sklearn.ensemble import RandomForestRegressor, StackingRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import ExtraTreeRegressor

import lagspace as ls
from tests import estimators, processes

NOISE = processes.white(200, 0)
TRAINING = NOISE[:-1, None], NOISE[1:]
QUICK = {"n_resamples": 19, "rng": 0}


def test_an_estimator_that_works_in_place_gets_copies():
    x = processes.ar1(200, 0, 0.5)
    pipelines = (
        make_pipeline(StandardScaler(copy=c), KNeighborsRegressor(1)) for c in (False, True)
    )
    in_place, copying = (ls.check(x, ls.Regressor(each, 1), **QUICK).rmse for each in pipelines)
    assert in_place == copying > 1


@pytest.mark.parametrize("copy", [NOISE.round(5), NOISE.astype("f4"), 1.001 * NOISE[20:]])
@pytest.mark.parametrize(
    "model",
    [
        ls.Regressor(KNeighborsRegressor(1), 1),
        ls.Regressor(estimators.Memoriser(), 1),
        ls.KernelAR(2, 0.01),
    ],
    ids=str,
)
def test_a_fitted_model_is_not_scored_on_a_copy_of_its_rows(model, copy):
    assert ls.check(copy, model.fit(NOISE), **QUICK).rmse > 1.2 * NOISE.std()


def test_a_warm_start_starts_cold():
    forest = RandomForestRegressor(3, warm_start=True).fit(*TRAINING)
    assert ls.check(NOISE, ls.Regressor(forest, 1, n_folds=3), **QUICK).rmse > NOISE.std()


@pytest.mark.parametrize(
    "wrap",
    [
        lambda frozen: frozen,
        make_pipeline,
        lambda frozen: GridSearchCV(make_pipeline(Ridge()), {"ridge": [frozen]}),
    ],
)
def test_a_frozen_estimator_is_refused_wherever_it_is(wrap):
    with pytest.raises(TypeError, match="frozen"):
        ls.Regressor(wrap(FrozenEstimator(KNeighborsRegressor(1).fit(*TRAINING))), 1)


@pytest.mark.parametrize("copy", [lambda x: x[:450], lambda x: x.astype("f4"), lambda x: 3 * x + 1])
def test_a_backtest_takes_only_the_form_of_a_space(copy):
    x, other = (processes.noisy_henon(500, seed) for seed in (0, 1))
    spaces = [ls.optimize_space(s, 2, n_directions=2, mu=0.2, theiler=0, rng=0) for s in (x, other)]
    seen, unseen = (ls.backtest(copy(x), ls.Forecaster(2, space=s), rng=0).rmse for s in spaces)
    assert seen == unseen


def test_omitted_adds_the_models_own_lags():
    exog, model = {"rain": processes.white(200, 1)}, ls.Polynomial("rain[2]")
    wanted = {"omitted": "omitted", "by hand": ls.Indicator("x", "f", "rain[2]")}
    found = ls.significance(NOISE, ls.Polynomial("rain[2]^2"), wanted, exog=exog, **QUICK)
    assert found["omitted"].statistic == found["by hand"].statistic
    with pytest.warns(UserWarning, match="untestable"):  # rain[2] only repeats a line in it
        ls.significance(NOISE, model, "omitted", exog=exog, **QUICK)


@pytest.mark.parametrize(
    "estimator",
    [
        RandomForestRegressor(3),
        GridSearchCV(Ridge(), {"alpha": [1, 100]}, cv=KFold(2, shuffle=True)),
        GridSearchCV(make_pipeline(Ridge()), {"ridge": [ExtraTreeRegressor()]}, cv=2),
        StackingRegressor([("tree", ExtraTreeRegressor())], cv=2),
        estimators.Gambler(),
    ],
)
def test_an_unseeded_estimator_gives_one_answer(estimator):
    before = pickle.dumps((estimator, np.random.get_state()))  # noqa: NPY002
    model = ls.Regressor(estimator, 2, n_folds=2)
    assert ls.check(NOISE, model, **QUICK).rmse == ls.check(NOISE, model, **QUICK).rmse
    assert pickle.dumps((estimator, np.random.get_state())) == before  # noqa: NPY002


def test_the_seed_that_drew_the_data_is_safe_to_use_again():
    def pvalues(seed):
        x = np.random.default_rng(seed).random(300) < 0.5
        options = {"n_resamples": 19, "rng": seed}
        dithered = ls.significance(x, ls.AR(1), "rho1", null="fixed", **options)["rho1"]
        return ls.check(x, ls.AR(1), **options).dependence.pvalue, dithered.pvalue

    assert (np.array([*map(pvalues, range(20))]) <= 0.05).sum(axis=0).max() <= 4


def test_nothing_that_was_fitted_keeps_its_pool():
    x = processes.noisy_henon(200, 0)
    with ThreadPoolExecutor(1) as pool:
        kernel = ls.KernelAR(2, workers=pool.map)
        forecaster = ls.Forecaster(2, workers=pool.map).fit(x)
        models = [
            kernel.fit(x),
            ls.check(x, kernel, workers=pool.map, **QUICK).model,
            ls.select_order(x, 2, workers=pool.map).model,
            ls.select_lags(x, 2, workers=pool.map).model,
            ls.fit_model(x, ls.Polynomial("x1^2 + x2"), mu=0.2, rng=0, workers=pool.map),
        ]
    forecaster, *models = pickle.loads(pickle.dumps([forecaster, *models]))
    assert np.isfinite(forecaster.forecast().mean).all()
    for model in models:
        assert np.nanstd(x - model.predict(x)) < 0.2 * x.std()


def test_a_map_that_finishes_out_of_order_chooses_the_same_lags():
    x = processes.lags_1_and_3(300, 0)
    found = ls.select_lags(x, 5, workers=lambda function, jobs: map(function, jobs[::-1]))
    assert found.ranking == ls.select_lags(x, 5).ranking
    assert found.lags == [1, 3]


def test_what_is_not_a_map_is_refused_with_the_remedy():
    with ThreadPoolExecutor(1) as pool:
        for workers in [
            lambda function, jobs: [pool.submit(function, job) for job in jobs],  # as Dask's map
            lambda function, jobs: [function(jobs[0]) for _ in jobs],
            joblib.Parallel(1),
            pool,
            pool.submit,
        ]:
            with pytest.raises(TypeError, match=r"pass pool\.map"):
                ls.select_lags(NOISE, 3, workers=workers)
