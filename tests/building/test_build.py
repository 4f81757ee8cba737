import numpy as np
import pytest
import statsmodels.api as sm
from scipy.signal import lfilter
from statsmodels.tsa.ar_model import AutoReg, ar_select_order

import lagspace as ls
from tests import equations, processes

HENON = processes.noisy_henon(500, 0)
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def build(x, max_lag=None, **options):
    return ls.build_model(x, max_lag, **{"n_resamples": 99, "rng": 0} | options)


def rmse(errors):
    return np.sqrt(np.nanmean(errors**2))


@pytest.mark.parametrize("outliers", [False, True])
@pytest.mark.parametrize("name", equations.EQUATIONS)
def test_the_right_terms_are_found(name, outliers):
    right = 0
    for seed in range(3):
        x, exog = equations.sample(name, seed)
        x = processes.with_outliers(x, seed) if outliers else x
        right += equations.is_right(name, build(x, 8, exog=exog, n_resamples=19).model.names)
    assert right >= 2


@pytest.mark.parametrize(
    "spoil",
    [
        lambda x: processes.with_gaps(x, 0, 0.4),
        lambda x: list(x[:498].reshape(-1, 3)),
        lambda x: x[:40],
        lambda x: processes.with_outliers(x, 0, size=3),
        lambda x: np.where(np.isin(np.arange(500), [1, 200, 201, 499]), 1e6, x),
    ],
)
def test_a_spoiled_map_keeps_its_equation(spoil):
    model = build(spoil(HENON)).model
    assert model.names == ["x2", "x1^2"]
    np.testing.assert_allclose(model.coefficients, [0.3, -1.4], atol=0.01)


def test_units_and_offsets_change_no_prediction():
    plain = build(HENON).model.predict(HENON)
    for unit, offset in (1e-40, 0), (1e40, 0), (1, 1e9):
        x = unit * HENON + offset
        np.testing.assert_allclose((build(x).model.predict(x) - offset) / unit, plain, atol=1e-5)


def test_rare_jumps_are_a_threshold_and_not_outliers():
    x = processes.iterate(lambda x1, x2, x3: 0.3 * x1 + 15 * (x3 < -2.4), processes.shocks(2000, 0))
    built = build(x, 5)
    assert (built.model.names, built.outliers) == (["x1", "(x3<=-2.4)"], 0)


def test_real_shocks_and_rare_events_are_not_outliers():
    shocks = np.random.default_rng(0).standard_t(1.5, 700)
    assert not build(processes.iterate(lambda x1, x2, x3: 0.6 * x1, shocks)).outliers
    events = np.random.default_rng(0).random(400) < 0.02
    assert build(events).model.intercept == pytest.approx(events.mean())


def test_the_scale_is_that_of_the_mean_and_not_of_the_noise():
    x = np.exp(processes.ar2(500, 0))
    built = build(x)
    assert built.model.names == ["log(x1)", "log(x2)"]
    np.testing.assert_allclose(ls.Polynomial(built.terms).fit(x).predict(x), built.model.predict(x))
    assert np.nanmean(built.model.predict(x)) == pytest.approx(x.mean(), rel=0.1)
    assert build(processes.small_counts(500, 0)).model.names == ["x1"]


def test_the_held_out_errors_never_saw_their_rows():
    x = processes.ar2(408, 0)
    built, cut = build(x, 8), 308
    assert built.held_out_rows == 100
    lags = ar_select_order(x[:cut], 8, "aic").ar_lags
    linear = AutoReg(x[:cut], lags).fit().apply(x).resid[-100:]
    assert built.linear_rmse == pytest.approx(rmse(linear))
    assert built.rmse == pytest.approx(
        rmse((x - build(x[:cut], 8).model.predict(x))[cut:]), rel=0.01
    )
    # A term that only the last quarter could reveal does nothing for its error.
    u = processes.white(408, 2) * (np.arange(408) >= cut)
    late = build(x + 5 * np.roll(u, 1), 2, exog={"u": u})
    assert "u[1]" in late.model.names
    assert late.rmse > 4


def test_steps_are_nested_least_squares_fits():
    built, table = build(HENON, 2), processes.lag_matrix(HENON, 2)
    design = sm.add_constant(np.column_stack([table[:, 1] ** 2, table[:, 2]]))
    left = [sm.OLS(table[:, 0], design[:, :k]).fit().ssr for k in (1, 2, 3)]
    assert [step.term for step in built.steps] == ["x1^2", "x2"]
    np.testing.assert_allclose([s.gain for s in built.steps], 1 - np.divide(left[1:], left[:-1]))
    assert built.to_frame().loc["x2", "coefficient"] == pytest.approx(0.3, abs=0.01)


def test_powers_are_not_trusted_far_from_the_data():
    model, far = build(HENON).model, np.array([0, 30, 0])
    assert abs(model.predict(far)[-1]) < 20
    assert ls.Polynomial(model.text).fit(HENON).predict(far)[-1] < -1000


def test_many_small_terms_give_way_to_an_ar():
    x = lfilter([1], [1, *[-0.09] * 10], processes.white(600, 0))[200:]
    built = build(x)
    assert "No short equation beats the linear AR" in built.conclusion
    assert built.rmse == built.linear_rmse


def test_a_trend_is_not_extrapolated_by_a_curve_of_no_proven_use():
    walks = (
        np.exp(np.linspace(0, 2, 200) + 0.2 * processes.ar1(200, seed, 0.8)) for seed in range(8)
    )
    builds = [*map(build, walks)]
    assert any("(" in (each.set_aside or "") for each in builds)
    assert all(each.rmse < 0.9 * each.linear_rmse for each in builds if "(" in each.terms)
    growth = processes.iterate(lambda x1, x2, x3: x1 + 0.03 * x1 * (1 - x1) + 1e-9, np.zeros(900))
    assert build(growth).model.names == ["x1", "x1^2"]


def test_the_verdict_finds_what_the_search_cannot_reach():
    x = equations.OUTSIDE(1000, 0)[0]
    built = build(x, 8, degree=2, thresholds=False)
    assert 3 in built.check.mean.lags
    assert built.conclusion.startswith("No short equation is enough")
    assert 3 in build(x, 2).check.mean.lags


def test_sunspots_take_a_short_equation_that_forecasts():
    x = ls.datasets.sunspots().to_numpy()
    built = build(x, n_resamples=999)
    assert len(built.steps) <= 10
    assert not built.check.mean.rejected
    linear = AutoReg(x[:216], ar_select_order(x[:216], 21, "aic").ar_lags).fit().apply(x).resid
    assert rmse((x - build(x[:216]).model.predict(x))[216:]) < 1.1 * rmse(linear[-93:])


def test_an_exact_fit_says_so():
    assert build(1.05 ** np.arange(100)).conclusion.endswith("1.05 x1 fits exactly.")


@pytest.mark.parametrize(
    ("x", "options", "message"),
    [
        (HENON[:15], {}, "too short"),
        (np.ones(99), {}, "constant"),
        (HENON, {"degree": 12}, "lower degree"),
        (HENON, {"degree": 0}, "degree"),
        (HENON, {"max_lag": 0}, "max_lag"),
        (HENON, {"thresholds": "no"}, "True or False"),
    ],
)
def test_bad_input_is_named(x, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        ls.build_model(x, **options)


def test_a_far_season_is_searched():
    x = lfilter([1], [1, *[0] * 51, -0.7], processes.white(1500, 0))[500:]
    assert build(x).model.names == ["x52"]


def test_one_coincidence_of_rare_events_is_no_term():
    events = np.random.default_rng(0).random((10, 300)) < 0.05
    assert sum(not build(each).steps for each in events) >= 8


def test_a_short_drifting_season_keeps_its_season_and_follows_its_level():
    ratios = []
    for seed in range(20):
        season, drift, noise = np.random.default_rng(seed).standard_normal((3, 135))
        x = np.resize(season[:12], 135) + np.cumsum(0.25 * drift) + 0.7 * noise
        order = max(ar_select_order(x[:95], 9, "aic").ar_lags or [0])
        models = build(x[:95], n_resamples=39).model, ls.AR(order).fit(x[:95])
        ratios.append(np.divide(*(rmse((x - each.predict(x))[95:]) for each in models)))
    assert max(ratios) < 1.1
    assert np.mean(ratios) < 0.9


def test_the_linear_rival_of_a_gappy_series_is_no_constant():
    x = processes.ar1(600, 0, 0.9)
    x[np.random.default_rng(0).random(600) < 0.2] = np.nan
    built = build(x)
    assert built.linear_rmse == pytest.approx(built.rmse, rel=0.1)


def test_an_ar_that_fails_does_not_displace_an_equation_that_passes():
    built = build(ls.datasets.sunspots() ** 0.5, n_resamples=999)
    assert len(built.steps) <= 6
    assert not built.check.mean.rejected


def test_two_wild_values_in_a_row_are_both_outliers():
    x = equations.run(lambda x, u: 0.5 * x[1] - 1.2 * max(x[2] - 0.5, 0))(500, 5)[0]
    x[[200, 201]] += 15
    built = build(x, 8)
    assert built.outliers == 2
    assert "(x2" in built.terms
