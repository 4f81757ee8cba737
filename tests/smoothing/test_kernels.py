import numpy as np
import pytest
from scipy.special import softmax
from statsmodels.nonparametric.kernel_regression import KernelReg

import lagspace as ls
from lagspace.smoothing.local import LocalFit
from tests import processes

pytestmark = pytest.mark.usefixtures("instruction_set")


def plain_cv(x, order, bandwidth, kernel, theiler, left_in=False):
    table = processes.lag_matrix(x, 3)
    times, y = np.arange(len(table)), table[:, 0]
    squares = (
        (table[:, None, 1 : order + 1] - table[:, 1 : order + 1]) / (bandwidth * x.std())
    ) ** 2
    excluded = (np.abs(times[:, None] - times) <= theiler) & ~(left_in * np.eye(len(y), dtype=bool))
    distances = np.where(excluded, np.inf, squares.sum(axis=2))
    weights = softmax(-distances / 2, axis=1)
    if kernel == "epanechnikov":
        weights = np.maximum(1 - squares, 0).prod(axis=2) * ~excluded
        empty = ~weights.any(axis=1)
        weights[empty, distances[empty].argmin(axis=1)] = 1
    return np.mean((y - weights @ y / weights.sum(axis=1)) ** 2)


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("order", [1, 3])
def test_cv_equals_statsmodels(order):
    x = processes.lags_1_and_3(200, 0)
    table, widths = processes.lag_matrix(x, 3), np.full(order, 0.4 * x.std())
    peer = KernelReg(table[:, 0], table[:, 1 : order + 1], "c" * order, "lc", widths)
    expected = np.asarray(peer.cv_loo(widths, peer.est["lc"])).item()
    assert ls.select_order(x, 3, bandwidth=0.4).cv[order] == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("kernel", ["gaussian", "epanechnikov"])
@pytest.mark.parametrize(("n", "theiler"), [(60, 0), (520, 5)])
def test_every_bandwidth_even_where_all_weights_underflow(kernel, n, theiler):
    x, bandwidths = processes.ar2(n, 1), [*(2 * 2 ** (-np.arange(15) / 2)), 0.3, 1e-5]
    found = ls.select_order(x, 3, kernel=kernel, bandwidth=bandwidths, theiler=theiler)
    for order in 1, 3:
        for bandwidth, cv in found.cv_by_bandwidth[order].items():
            assert cv == pytest.approx(plain_cv(x, order, bandwidth, kernel, theiler), rel=1e-9)
        rss = plain_cv(x, order, found.bandwidth[order], kernel, theiler, left_in=True)
        assert found.rss[order] == pytest.approx(rss, rel=1e-9)


@pytest.mark.parametrize("fit", [LocalFit(20, 0.3), LocalFit(21, 1e-3, 2)])
def test_local_fits_equal_their_formulas(fit):
    rng = np.random.default_rng(0)
    points, futures, queries = (
        rng.normal(size=(90, 3)),
        rng.normal(size=(90, 2)),
        rng.normal(size=(11, 3)),
    )
    distances = np.linalg.norm(queries[:, None] - points, axis=2)
    found = fit.apply(points, futures, queries, distances.argsort())
    for query, apart, forecast in zip(queries, distances, found, strict=True):
        near = apart.argsort()[: fit.neighbors]
        offsets = (points[near] - query) / apart[near].max()
        lengths = (offsets**2).sum(axis=1)
        if fit.width:
            covariance = 1 / (1 + ((offsets[:, None] - offsets) ** 2).sum(axis=2) / fit.width**2)
            weights = np.linalg.solve(
                covariance + fit.noise * np.eye(len(near)), 1 / (1 + lengths / fit.width**2)
            )
        else:
            design = np.column_stack([offsets, np.ones(len(near))])
            weighted = design.T * (1.05 - lengths) ** 2
            weights = np.linalg.solve(weighted @ design + np.diag([fit.noise] * 3 + [0]), weighted)[
                -1
            ]
        np.testing.assert_allclose(forecast, weights @ futures[near], rtol=1e-8)
