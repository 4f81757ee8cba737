"""Linear least squares with an intercept, in the shapes that the library needs."""

import numpy as np

from lagspace.runtime.types import Floats
from lagspace.series.scale import EPSILON

#: Directions this much weaker than the strongest are round-off.
RANK_TOLERANCE = 1e-12


def solve(design: Floats, target: Floats) -> tuple[float, Floats]:
    """The intercept and coefficients. Collinear columns share their weight."""
    centre, level = design.mean(axis=0), target.mean()
    columns, lengths = _unit_columns(design - centre)
    coefficients = np.linalg.lstsq(columns, target - level, RANK_TOLERANCE)[0] / lengths
    return float(level - centre @ coefficients), coefficients


def basis(design: Floats) -> Floats:
    """Orthonormal columns that span the intercept and the design."""
    columns, _ = _unit_columns(np.column_stack([np.ones(len(design)), design - design.mean(0)]))
    vectors, strengths, _ = np.linalg.svd(columns, full_matrices=False)
    return np.asfortranarray(vectors[:, strengths > RANK_TOLERANCE * strengths[0]])


def beyond(values: Floats, span: Floats) -> Floats:
    """What the orthonormal columns of `span` leave of some values."""
    return values - span @ (values @ span)


def leave_one_out(design: Floats, target: Floats) -> Floats:
    """Each row's error under the fit to all the others, using the first 0, 1, 2, ... columns."""
    span = np.linalg.qr(np.column_stack([np.ones(len(design)), design - design.mean(0)]))[0]
    centred = target - target.mean()
    residuals = centred[:, np.newaxis] - (span * (centred @ span)).cumsum(axis=1)
    errors: Floats = residuals / np.maximum(1 - (span**2).cumsum(axis=1), 1e-12)
    return errors


def left_out(design: Floats, target: Floats) -> Floats:
    """Each row's error under the fit to all the others."""
    span = basis(design)
    errors: Floats = beyond(target - target.mean(), span) / np.maximum(1 - (span**2).sum(1), 1e-12)
    return errors


def influence(columns: Floats, residuals: Floats) -> Floats:
    """How far each row moves each coefficient, (column, row). Its square is HC3's covariance."""
    unit, lengths = _unit_columns(columns)
    inverse = np.linalg.pinv(unit, RANK_TOLERANCE)
    freedom = np.maximum(1 - np.einsum("ij,ji->i", unit, inverse), 1e-12)
    moves: Floats = inverse / lengths[:, np.newaxis] * (residuals / freedom)
    return moves


def fit_each(designs: Floats, targets: Floats) -> Floats:
    """The fitted values of a batch of regressions: (batch, row, term) and (batch, row)."""
    level = targets.mean(axis=-1, keepdims=True)
    columns = designs.swapaxes(-1, -2)
    columns = columns - columns.mean(axis=-1, keepdims=True)
    gram = columns @ columns.swapaxes(-1, -2)
    diagonal = np.einsum("...ii->...i", gram)
    diagonal += RANK_TOLERANCE * diagonal + np.finfo(float).tiny  # survive collinear terms
    coefficients = np.linalg.solve(gram, columns @ (targets - level)[..., np.newaxis])
    fitted: Floats = (coefficients.swapaxes(-1, -2) @ columns)[..., 0, :] + level
    return fitted


def nested_errors(design: Floats, target: Floats) -> Floats:
    """The residual sum of squares using the first 0, 1, 2, ... columns."""
    table = np.column_stack([design, target])
    triangle = np.asarray(np.linalg.qr(table - table.mean(axis=0), mode="r"))
    explained = triangle[:, -1] ** 2
    return np.cumsum(explained[::-1])[::-1]


def order_by_aic(design: Floats, target: Floats, independent: int) -> tuple[int, float]:
    """How many of the first columns have the lowest AIC on so many rows, and their RSS."""
    errors = nested_errors(design, target)
    errors = np.maximum(errors, EPSILON * errors[0] + np.finfo(float).tiny)  # an exact fit is done
    order = int((independent * np.log(errors) + 2 * np.arange(len(errors))).argmin())
    return order, float(errors[order])


def _unit_columns(columns: Floats) -> tuple[Floats, Floats]:
    lengths = np.linalg.norm(columns, axis=0)
    lengths[lengths == 0] = 1
    return columns / lengths, lengths
