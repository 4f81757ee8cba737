"""Least squares for a user's function, which may jump as a threshold moves."""

from collections.abc import Callable

import numpy as np

from lagspace.runtime.types import Floats

Errors = Callable[[Floats], Floats]

#: A parameter is probed at these multiples of its size, either way.
PROBES = np.outer(0.5 ** np.arange(1, 13), [1, -1]).ravel()
#: A parameter with no gradient is also tried at these multiples of its value.
MULTIPLES = np.outer(2.0 ** np.arange(-3, 4), [1, -1]).ravel()
MOST_ROUNDS = 20


def tune(errors: Errors, start: Floats, landmarks: Floats) -> Floats:
    """The parameters with the least squared error. `landmarks` are where a threshold may lie.

    A gradient can't see a jump, so parameters that have none are scanned, with the others fitted
    at each place, and then every parameter is probed by finite steps.
    """
    best, flat = _descend(errors, start)
    for k in flat:
        places = np.unique([best[k], *landmarks, *(best[k] or 1) * MULTIPLES])
        tried = (_moved(best, k, place) for place in places)
        fits = [_descend(errors, each)[0] for each in tried if _loss(errors, each) < np.inf]
        best = min([best, *fits], key=lambda each: _loss(errors, each))
    spread = np.ptp(landmarks) / 4
    for _ in range(MOST_ROUNDS):
        loss = _loss(errors, best)
        for k in range(len(best)):
            sizes = [best[k] or 1, spread] if k in flat else [best[k] or 1]
            tried = (_moved(best, k, best[k] + step) for step in np.outer(sizes, PROBES).ravel())
            best = min([best, *tried], key=lambda each: _loss(errors, each))
        if _loss(errors, best) >= (1 - 1e-6) * loss:
            break
        best = _descend(errors, best)[0]
    return best


def jacobian(errors: Errors, parameters: Floats) -> Floats:
    """The errors' derivatives, (row, parameter)."""
    from scipy.optimize import least_squares

    return np.asarray(least_squares(errors, parameters, max_nfev=1).jac)


def _descend(errors: Errors, start: Floats) -> tuple[Floats, list[int]]:
    """The nearest minimum, and the positions of the parameters that have no gradient there."""
    from scipy.optimize import least_squares

    found = least_squares(errors, start, x_scale="jac")
    # A threshold that sits on a value has a gradient, but only on one side.
    below = (errors(_moved(found.x, k, p - 1e-8 * max(abs(p), 1))) for k, p in enumerate(found.x))
    flat = np.array([np.array_equal(each, found.fun) for each in below])
    flat |= ~np.asarray(found.jac).any(axis=0)
    return found.x, np.flatnonzero(flat).tolist()


def _moved(parameters: Floats, k: int, value: float) -> Floats:
    return np.where(np.arange(len(parameters)) == k, value, parameters)


def _loss(errors: Errors, parameters: Floats) -> float:
    try:
        loss = float(np.sum(errors(parameters) ** 2))
    except (ArithmeticError, ValueError):  # a probe may leave the function's domain
        return np.inf
    return loss if loss < np.inf else np.inf
