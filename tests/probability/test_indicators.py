import numpy as np
import pytest

import lagspace as ls
from tests import plain, processes

X = ls.datasets.henon_sum(700, rng=0)
F = ls.AR(2).fit(X).predict(X)


def closeness(start, mu=0.4):
    """Each column's matrix on the rows from `start`; lags take their series' scale."""
    series, rows = {"x": X, "f": F, "r": X - F}, np.arange(start, len(X))

    def close(name, mu=mu):
        values = series[name[0]]
        return plain.close(values[rows - int(name[1:] or 0)], mu * values[rows].std())

    return close


def test_indicators_are_equations_2_to_5():
    found, c = ls.indicators(X, F, 3), closeness(3)
    assert found.rows == 697
    assert found.phi == pytest.approx(plain.indicator(c("x"), [], [c("f")]))
    lags = [c("x1"), c("x2"), c("x3")]
    assert found.omitted == pytest.approx(plain.indicator(c("x"), [c("f")], lags))
    for k, lag in enumerate(lags, 1):
        assert found.xi[k] == pytest.approx(plain.indicator(c("x"), [c("f")], [lag]))
        assert found.rho[k] == pytest.approx(plain.indicator(c("r"), [], [lag]))


def test_equation_13_and_delta_prime():
    c = closeness(2, 0.3)
    xi = ls.Indicator("x", given=["f", "x1"], extra=["x2"], mu={"x1": 0.8})
    expected = plain.indicator(c("x"), [c("f"), c("x1", 0.8)], [c("x2")])
    assert xi(X, F, mu=0.3) == pytest.approx(expected)
    c = closeness(4)
    assert ls.Indicator("r", extra="r2")(X, F) == pytest.approx(
        plain.indicator(c("r"), [], [c("r2")])
    )


def test_delta_with_a_delay_is_keyed_by_the_lag():
    found, c = ls.delta(X, 2, delay=3), closeness(6)
    assert list(found) == [3, 6]
    assert found[6] == pytest.approx(plain.indicator(c("x"), [c("x3")], [c("x6")]))


def test_conditional_probability_is_a_ratio_of_counts():
    table = processes.lag_matrix(X, 2)
    found = ls.conditional_probability(table[:, 0], table[:, 1:], mu=[0.2, 0.4, 0.9], theiler=4)
    radii = table.std(axis=0) * [0.2, 0.4, 0.9]
    assert found.pairs == plain.count(table, radii, 4)
    assert found.given_pairs == plain.count(table[:, 1:], radii[1:], 4)
    assert found.value == found.pairs / found.given_pairs


def test_no_close_pair_is_nan_with_counts_and_one_warning():
    x = np.arange(30.0)
    with pytest.warns(UserWarning, match="No pair is close") as caught:
        found = ls.conditional_probability(x, x, radius=0.5)
    assert np.isnan(found.value)
    assert (found.given_pairs, len(caught), caught[0].filename) == (0, 1, __file__)
    with pytest.warns(UserWarning, match="No pair is close") as caught:
        assert np.isnan([*ls.delta(x, mu=0.01).values()]).all()
    assert len(caught) == 1


def test_a_constant_prediction_is_named():
    with pytest.raises(ValueError, match="prediction f is constant"):
        ls.indicators(X, np.full(len(X), 0.1))


def test_round_off_is_not_taken_for_a_residual():
    x = ls.datasets.henon(500, rng=0)
    with pytest.warns(UserWarning, match="fit is exact"):
        found = ls.indicators(x, ls.Polynomial("x1^2 + x2").fit(x).predict(x))
    assert np.isnan(found.rho[2])
    assert found.xi[2] == pytest.approx(0, abs=1e-3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"extra": ["y"]}, "no column 'y'"),
        ({}, "extra must"),
        ({"extra": "f", "mu": {"x1": 1}}, "mu names"),
    ],
)
def test_bad_indicators(options, message):
    with pytest.raises(ValueError, match=message):
        ls.Indicator("x", **options)


@pytest.mark.parametrize("name", ["rain", "x", "f", "r", "x1", "flow [m3/s]"])
@pytest.mark.parametrize("scale", [X.std(), 1000])
def test_indicators_of_a_driver_across_gaps_and_trials(name, scale):
    driver = processes.white(700, 1)
    driver = processes.with_gaps(scale * driver / driver.std(), 1)
    x, fitted, exog = np.split(X, 2), np.split(F, 2), {name: np.split(driver, 2)}
    times = np.array([t for t in range(700) if t % 350 >= 2 and np.isfinite(driver[t - 2])])
    target, f, r, lag = (
        plain.close(each, 0.4 * each.std())
        for each in (X[times], F[times], (X - F)[times], driver[times - 2])
    )
    xi, rho = plain.indicator(target, [f], [lag]), plain.indicator(r, [], [lag])
    found = ls.indicators(x, fitted, [(name, 2)], exog=exog)
    assert (found.rows, found.xi[name, 2], found.rho[name, 2]) == pytest.approx(
        (len(times), xi, rho)
    )
    assert ls.Indicator("x", "f", f"{name}[2]")(x, fitted, exog=exog) == pytest.approx(xi)
    tested = ls.significance(x, fitted, f"rho_{name}[2]", exog=exog, null="wild", n_resamples=2)
    assert tested[f"rho_{name}[2]"].statistic == pytest.approx(rho)
