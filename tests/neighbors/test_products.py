import numpy as np
import pytest

from lagspace.neighbors.columns import Variable
from lagspace.neighbors.products import BANDS, Neighborhoods
from lagspace.series.scale import robust_scale
from tests import plain


def score(weights, close):
    products = np.outer(weights, weights)[np.tril(close, -1)]
    return products.sum() / np.sqrt((products**2).sum())


@pytest.mark.usefixtures("instruction_set")
@pytest.mark.parametrize("batch", [1, 8, 11])
def test_scores_equal_sums_over_every_pair(batch):
    rng = np.random.default_rng(batch)
    columns, weights = rng.standard_t(3, (2, 301)).round(1), rng.normal(size=(batch, 301))
    found = Neighborhoods([*map(Variable, columns)], [0.4, 1.6], [(0, 1)], 0.6).scores(weights)

    scales = robust_scale(np.sort(columns))
    masks = [
        plain.close(c, mu * s) for c, s in zip(columns, scales, strict=True) for mu in (0.4, 1.6)
    ]
    bands = np.rint((columns.T - np.median(columns, axis=1)) / (0.6 * scales)).clip(-BANDS, BANDS)
    masks.append(plain.close(bands[:, 0], 1) & plain.close(bands[:, 1], 1))
    np.testing.assert_allclose(
        found, [[score(w, mask) for mask in masks] for w in weights], atol=1e-9
    )
