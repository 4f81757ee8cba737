import numpy as np
import pytest

import lagspace as ls
from tests import processes

SUNSPOTS = ls.datasets.sunspots().to_numpy()
QUICK = {"n_resamples": 199, "rng": 0}


@pytest.mark.parametrize("x", [processes.noisy_henon(500, 0), SUNSPOTS**0.5])
def test_following_the_suggestions_reaches_a_pass(x):
    terms = ["x1", "x2"]
    while (found := ls.check(x, ls.Polynomial(" + ".join(terms)), **QUICK)).mean.rejected:
        assert set(found.suggestions).isdisjoint(terms)
        assert f"Try adding {found.suggestions[0]}" in " ".join(found.details)
        terms.append(found.suggestions[0])
        assert len(terms) <= 2 + 6
    assert len(terms) > 2
    assert not found.suggestions


def test_each_gain_is_that_of_refitting_with_the_term():
    x = processes.planted(1000, 0, size=1.5)

    def variance(text):
        past = np.where(np.arange(1000) < 12 - ls.Polynomial(text).lags[-1], np.nan, x)
        return np.nanvar(past - ls.Polynomial(text).fit(past).predict(past))

    found = ls.check(x, ls.AR(2), **QUICK)
    expected = [
        1 - variance(f"x1 + x2 + {term}") / variance("x1 + x2") for term in found.suggestions
    ]
    assert len(expected) == 3
    np.testing.assert_allclose(found.gains, expected)


def test_a_fixed_model_is_not_offered_its_own_terms():
    model = ls.AR(2).fit(processes.ar1(300, 0, 0.9))
    found = ls.check(processes.ar2(600, 1), model, **QUICK)
    assert found.suggestions
    assert {"x1", "x2"}.isdisjoint(found.suggestions)


def test_suggestions_are_on_the_models_scale_and_name_drivers():
    rain = processes.white(400, 1)
    x = np.exp(processes.ar1(400, 0, 0.5) + 0.5 * np.roll(rain, 2) ** 2)
    assert (
        ls.check(x, ls.Polynomial("log(x1)"), exog={"rain": rain}, **QUICK).suggestions[0]
        == "rain[2]^2"
    )
    x = np.exp(processes.ar2(400, 0))
    assert ls.check(x, ls.Polynomial("log(x1)"), **QUICK).suggestions[0] == "log(x2)"


@pytest.mark.parametrize("null", ["recursive", "fixed"])
def test_significance_takes_a_log_model_on_its_own_scale(null):
    y = processes.ar2(200, 0)
    scaled, plain = (
        ls.significance(x, ls.Polynomial(text), "rho2", null=null, **QUICK)["rho2"].pvalue
        for x, text in [(np.exp(y), "log(x1)"), (y, "x1")]
    )
    assert scaled == plain
