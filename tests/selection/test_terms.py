import numpy as np
import pytest

import lagspace as ls
from lagspace.models.terms import all_terms, cuts_of, term_values
from lagspace.models.text import term_text
from lagspace.selection.library import Vocabulary
from lagspace.selection.terms import TermSearch
from lagspace.series.inputs import as_recording
from lagspace.series.lags import parse_lags
from tests import processes


def table_of(x, lags, exog=None):
    recording = as_recording(x, exog)
    lags = parse_lags(lags, 1, recording.drivers)
    return recording.table(lags, recording.times(lags))


def names(fit):
    return sorted(map(term_text, fit.terms))


def rss(table, terms):
    design = np.column_stack(
        [np.ones(len(table.times)), term_values(terms, table.lags, table.past)]
    )
    return np.sum((table.target - design @ np.linalg.lstsq(design, table.target)[0]) ** 2)


@pytest.mark.parametrize("offset", [0, 100])
def test_libraries_equal_their_terms_written_out(offset):
    table = table_of(processes.ar2(90, 0) + offset, 2, {"u": processes.small_counts(90, 1)})
    search, column = TermSearch(table), processes.white(88, 2)
    column -= column.mean()
    for library in search._libraries(search.fit(ls.Polynomial("(u[1]>1)").terms), True):
        terms = [library.term(k) for k in range(len(library.norms))]
        values = term_values(terms, table.lags, table.past)
        values[:, :4] -= values[:, :4].mean(axis=0) * (
            len(terms[0]) == 1 and not cuts_of(terms[:1])
        )
        lengths = np.linalg.norm(values, axis=0)
        used = lengths > 0
        np.testing.assert_allclose(
            library.products(column)[used] / np.sqrt(library.norms[used]),
            (column @ values)[used] / lengths[used],
            atol=1e-4,
        )


def test_the_best_addition_is_that_of_trying_each():
    table = table_of(processes.interaction(300, 0), 3)
    search = TermSearch(table, Vocabulary(thresholds=False))
    start = ls.Polynomial("x1 + x3^2").terms
    costs = {
        term: 297 * np.log(rss(table, [*start, term])) + search.charges.of_model([*start, term])
        for term in all_terms(table.lags, 3)
        if term not in start
    }
    found = search.additions(search.fit(start), 3)
    assert [fit.terms[-1] for fit in found] == sorted(costs, key=costs.get)[:3]
    np.testing.assert_allclose([fit.cost for fit in found], sorted(costs.values())[:3])


def test_noise_free_equations_are_found_exactly():
    x = ls.datasets.cubic_henon(500, rng=1)
    assert names(TermSearch(table_of(x, 8)).best()[-1]) == ["x1^2", "x2", "x3^3"]
    tent = processes.iterate(lambda x1, x2, x3: 1 - 1.8 * abs(x1 - 0.137), np.zeros(600))
    assert names(TermSearch(table_of(tent, 4)).best()[-1]) == ["(x1>0.137)*(x1-0.137)", "x1"]


def test_a_threshold_is_placed_between_the_quantiles():
    x = processes.iterate(
        lambda x1, x2, x3: 0.6 * x1 + 4 * (x3 < 1.23), 0.5 * processes.shocks(600, 0)
    )
    (cut,) = cuts_of(TermSearch(table_of(x, 5)).best()[-1].terms)
    assert cut.lag.steps == 3
    assert np.mean((x <= cut.value) != (x < 1.23)) < 0.003


def test_fixed_columns_explain_a_shared_season():
    season = np.sin(np.arange(400) * np.pi / 6)
    table = table_of(3 * season + processes.white(400, 0), 3, {"u": season})
    assert TermSearch(table).best()[-1].terms
    assert not TermSearch(table, fixed=season[3:, None]).best()[-1].terms


def test_heavy_tails_seldom_buy_a_term():
    found = [TermSearch(table_of(processes.ar2(400, seed, "t3"), 6)).best() for seed in range(30)]
    assert sum(names(path[-1]) == ["x1", "x2"] for path in found) >= 27
