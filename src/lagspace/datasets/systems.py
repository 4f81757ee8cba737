"""The papers' dynamical systems. Each starts at a random point and settles before it is read."""

import numpy as np

from lagspace.runtime.arguments import MAX_POINTS, check_integer, check_positive
from lagspace.runtime.types import Floats, Seed

SETTLING_STEPS = 500
#: Noise can push a map off its attractor for good. So many steps are then drawn again.
REWIND = 30


def henon(n: int, *, a: float = 1.4, b: float = 0.3, noise: float = 0, rng: Seed = None) -> Floats:
    """The Hénon map, x = 1 - a x1² + b x2, plus uniform noise within ±`noise` at each step.

    The rare stretch of noise that would throw the orbit to infinity is drawn again.

    Parameters
    ----------
    n : int
        The number of values.
    a, b : float
        The map's parameters. The defaults are chaotic.
    noise : float
        The largest shock, which feeds into the dynamics. Keep it below 0.02.
    rng : int or Generator, optional
        The seed.

    Returns
    -------
    ndarray
        The `n` values, after the start has been forgotten.

    References
    ----------
    Hénon (1976), Communications in Mathematical Physics 50, 69-77.

    Examples
    --------
    >>> import lagspace as ls
    >>> x = ls.datasets.henon(3, rng=0)
    >>> bool(abs(x[2] - (1 - 1.4 * x[1] ** 2 + 0.3 * x[0])) < 1e-12)
    True
    """
    return _henon_family(n, a, b, 0.0, noise, rng)


def cubic_henon(n: int, *, rng: Seed = None) -> Floats:
    """Equation B.1 of Manuca & Savit: x = 1 - 1.4 x1² + 0.3 x2 + 0.2 x3³.

    Parameters
    ----------
    n : int
        The number of values.
    rng : int or Generator, optional
        The seed.

    Returns
    -------
    ndarray
        The `n` values, after the start has been forgotten.

    References
    ----------
    Manuca and Savit (1995), Santa Fe Institute working paper 95-09-075, equation B.1.

    Examples
    --------
    >>> import lagspace as ls
    >>> ls.datasets.cubic_henon(100, rng=0).shape
    (100,)
    """
    return _henon_family(n, 1.4, 0.3, 0.2, 0.0, rng)


def henon_sum(n: int, *, maps: int = 4, rng: Seed = None) -> Floats:
    """The sum of independent Hénon maps: Manuca & Savit's equation 10.

    Parameters
    ----------
    n : int
        The number of values.
    maps : int
        How many maps are added.
    rng : int or Generator, optional
        The seed.

    Returns
    -------
    ndarray
        The `n` values, after the start has been forgotten.

    References
    ----------
    Manuca and Savit (1995), Santa Fe Institute working paper 95-09-075, equation 10.

    Examples
    --------
    >>> import lagspace as ls
    >>> ls.datasets.henon_sum(512, rng=0).shape
    (512,)
    """
    generator = np.random.default_rng(rng)
    count = check_integer("maps", maps, most=MAX_POINTS // _steps(n))
    return sum((henon(n, rng=generator) for _ in range(count)), np.zeros(n))


def stochastic_logistic(n: int, *, rng: Seed = None) -> Floats:
    """Cheng & Tong's example 2.1: x = A x1 (1 - x1) + U(±0.02), with A from U(3.7, 3.9).

    Parameters
    ----------
    n : int
        The number of values.
    rng : int or Generator, optional
        The seed.

    Returns
    -------
    ndarray
        The `n` values, after the start has been forgotten.

    References
    ----------
    Cheng and Tong, "On delay co-ordinates in stochastic dynamical systems", example 2.1.

    Examples
    --------
    >>> import lagspace as ls
    >>> x = ls.datasets.stochastic_logistic(500, rng=0)
    >>> bool(0 < x.min() < x.max() < 1)
    True
    """
    generator, steps = np.random.default_rng(rng), _steps(n)
    rates, shocks = generator.uniform([3.7, -0.02], [3.9, 0.02], (steps, 2)).T.tolist()
    x, path = 0.5, []
    for rate, shock in zip(rates, shocks, strict=True):
        # The rare step out of (0, 1) would escape for good, so it is reflected.
        x = abs(rate * x * (1 - x) + shock)
        path.append(x)
    return np.array(path[SETTLING_STEPS:])


def lorenz(n: int, *, step: float = 0.1, beta: float = 8 / 3, rng: Seed = None) -> Floats:
    """The x coordinate of the Lorenz system (σ = 10, ρ = 28), sampled every `step` time units.

    Manuca & Savit's equation 14 has ``beta=1.6``.

    Parameters
    ----------
    n : int
        The number of values.
    step : float
        The time between samples.
    beta : float
        β in dx/dt = σ (y - x), dy/dt = ρ x - y - x z, dz/dt = x y - β z.
    rng : int or Generator, optional
        The seed.

    Returns
    -------
    ndarray
        The `n` values, after the start has been forgotten.

    References
    ----------
    Lorenz (1963), Journal of the Atmospheric Sciences 20, 130-141.

    Examples
    --------
    >>> import lagspace as ls
    >>> round(float(ls.datasets.lorenz(1000, rng=0).std()))
    8
    """
    from scipy.integrate import odeint

    def velocity(state: Floats, _: float) -> tuple[float, float, float]:
        x, y, z = state.tolist()
        return 10 * (y - x), 28 * x - y - x * z, x * y - beta * z

    times = 50 + check_positive("step", step) * np.arange(check_integer("n", n, most=MAX_POINTS))
    start = np.random.default_rng(rng).normal([1, 1, 20])
    path = odeint(velocity, start, np.append(0, times), rtol=1e-9, atol=1e-9, mxstep=10**7)
    return np.array(path[1:, 0])


def _steps(n: int) -> int:
    return check_integer("n", n, most=MAX_POINTS) + SETTLING_STEPS


def _henon_family(n: int, a: float, b: float, c: float, noise: float, rng: Seed) -> Floats:
    generator = np.random.default_rng(rng)
    path, length = generator.uniform(-0.01, 0.01, 3).tolist(), _steps(n) + REWIND
    escapes_allowed = 20 + length // 50
    while len(path) < length:
        x3, x2, x1 = path[-3:]
        for shock in generator.uniform(-noise, noise, min(length - len(path), 1000)).tolist():
            x1, x2, x3 = 1 - a * x1 * x1 + b * x2 + c * x3 * x3 * x3 + shock, x1, x2
            path.append(x1)
            if not abs(x1) < 100:
                del path[max(3, len(path) - REWIND) :]
                escapes_allowed -= 1
                break
        if not escapes_allowed:
            raise ValueError(
                f"The map keeps escaping to infinity with a={a}, b={b} and noise={noise}. At the "
                "usual a and b, keep noise below 0.02, or add it to the result instead."
            )
    return np.array(path[SETTLING_STEPS:-REWIND])
