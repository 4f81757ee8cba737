"""Nadaraya-Watson sums for nested sets of lags, at many bandwidths, in one pass over the pairs.

The training rows are taken a tile at a time, so a tile stays in cache while every query meets
it. For one query, order d reuses order d - 1's distances (Gaussian) or weights (Epanechnikov).

Gaussian weights are taken relative to the query's nearest neighbour so far, so they never all
underflow. Where a bandwidth is 1/√2 of the one before, its weight is the square of that one's,
so one exponential serves a whole ladder. Rungs on which a tile is negligible are skipped.

tiles[k] has a row for each lag, then the targets, then the clock. A query is its lags, then its
time. `sharpness` is 1 / (2 h²) for the Gaussian and 1 / h² for Epanechnikov. For each query,
order and bandwidth, the total weight and the weighted total of the targets are gathered in
eight lanes each, and `found` gets the estimate and the total weight.
"""

from libc.math cimport INFINITY, exp, fabs

from lagspace.runtime.simd cimport (
    LANES, Lanes, add, each, flush_denormals, larger, load, multiply, multiply_add,
    restore_denormals, shift_to_exponent, smaller, store, subtract,
)

cdef enum:
    TILE = 512  # the most rows in a tile
    SUM = 2 * LANES
    MOST_SQUARINGS = 12  # each doubles the relative error

TILE_ROWS = TILE
#: exp(-NEGLIGIBLE) is too small to move a sum that is at least 1, whatever the number of rows.
cdef double NEGLIGIBLE = 48
cdef double LOG2_E = 1.4426950408889634


cdef inline Lanes power_of_two(Lanes x) noexcept nogil:
    """2^x for x <= 0, to 1e-13; zero where it would underflow."""
    # Adding 1.5 * 2^52 rounds to a whole number, and leaves it, biased, in the lowest bits.
    cdef Lanes rounder = each(6755399441055744.0 + 1023)
    x = larger(x, each(-1023))
    cdef Lanes rounded = add(x, rounder)
    cdef Lanes f = subtract(x, subtract(rounded, rounder))
    cdef Lanes f2 = multiply(f, f)
    # A Chebyshev fit on |f| <= 1/2, in even and odd halves that don't wait for each other.
    cdef Lanes even = multiply_add(each(1.3255224878668817e-06), f2, each(0.00015403455852453838))
    even = multiply_add(even, f2, each(0.009618129159402558))
    even = multiply_add(even, f2, each(0.2402265069581299))
    even = multiply_add(even, f2, each(1))
    cdef Lanes odd = multiply_add(each(1.0203121063391729e-07), f2, each(1.525268684626772e-05))
    odd = multiply_add(odd, f2, each(0.0013333558179043112))
    odd = multiply_add(odd, f2, each(0.055504108664760424))
    odd = multiply_add(odd, f2, each(0.6931471805599453))
    return multiply(multiply_add(odd, f, even), shift_to_exponent(rounded))


cdef inline double least_of(Lanes values) noexcept nogil:
    cdef double lane[LANES]
    store(lane, values)
    return min(min(min(lane[0], lane[1]), min(lane[2], lane[3])),
               min(min(lane[4], lane[5]), min(lane[6], lane[7])))


cdef inline void accumulate(double* sums, Lanes weight, Lanes weighted) noexcept nogil:
    store(sums, add(load(sums), weight))
    store(sums + LANES, add(load(sums + LANES), weighted))


cdef inline void finish(const double* sums, double* found, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t k, lane
    cdef double weight, weighted
    for k in range(count):
        weight = weighted = 0
        for lane in range(LANES):
            weight += sums[k * SUM + lane]
            weighted += sums[k * SUM + LANES + lane]
        found[2 * k], found[2 * k + 1] = weighted / weight, weight


cdef inline void admit(Py_ssize_t size, double* values, const double* clock, double time,
                       double theiler, double admitted, double excluded) noexcept nogil:
    """Mark the tile's rows outside the Theiler window. Padding has a NaN clock, so is excluded."""
    cdef Py_ssize_t j
    for j in range(size):
        values[j] = admitted if fabs(clock[j] - time) > theiler else excluded


cdef inline double add_lag(Py_ssize_t size, double* distances, const double* column,
                           double value) noexcept nogil:
    """Add one lag's squared differences, and return the least distance."""
    cdef Py_ssize_t j
    cdef Lanes gap, total, least = each(INFINITY)
    for j in range(0, size, 8):
        gap = subtract(load(column + j), each(value))
        total = multiply_add(gap, gap, load(distances + j))
        store(distances + j, total)
        least = smaller(least, total)
    return least_of(least)


cdef inline void weigh(Py_ssize_t size, const double* distances, double nearest, double sharpness,
                       double* weights) noexcept nogil:
    cdef Py_ssize_t j
    cdef Lanes origin = each(nearest), rate = each(sharpness * LOG2_E)
    for j in range(0, size, 8):
        store(weights + j, power_of_two(multiply(subtract(origin, load(distances + j)), rate)))


cdef inline void add_rungs(Py_ssize_t size, double* weights, const double* targets, double* sums,
                           bint two) noexcept nogil:
    """Sum the weights and, if `two`, their squares, leaving fourth powers for the next rung."""
    cdef Py_ssize_t j
    cdef Lanes w, y, wide = each(0), wide_y = each(0), narrow = each(0), narrow_y = each(0)
    for j in range(0, size, 8):
        w, y = load(weights + j), load(targets + j)
        wide, wide_y = add(wide, w), multiply_add(w, y, wide_y)
        if two:
            w = multiply(w, w)
            narrow, narrow_y = add(narrow, w), multiply_add(w, y, narrow_y)
            store(weights + j, multiply(w, w))
    accumulate(sums, wide, wide_y)
    if two:
        accumulate(sums + SUM, narrow, narrow_y)


cdef inline void add_bandwidths(Py_ssize_t size, const double* distances, const double* targets,
                                double least, const double* sharpness, Py_ssize_t count,
                                double* nearest, double* sums) noexcept nogil:
    cdef double weights[TILE]
    cdef Py_ssize_t j, b, squarings = 0
    cdef double factor, held = 0  # the sharpness that `weights` stand for
    if least < nearest[0]:  # a nearer neighbour: rescale whatever has been summed
        for b in range(count if nearest[0] < INFINITY else 0):
            factor = exp(sharpness[b] * (least - nearest[0]))
            for j in range(b * SUM, (b + 1) * SUM, 8):
                store(sums + j, multiply(load(sums + j), each(factor)))
        nearest[0] = least
    b = 0
    while b < count:
        if sharpness[b] * (least - nearest[0]) < NEGLIGIBLE:
            if sharpness[b] != held or squarings == MOST_SQUARINGS:
                weigh(size, distances, nearest[0], sharpness[b], weights)
                held, squarings = 0, 0
            if b + 1 < count and sharpness[b + 1] == 2 * sharpness[b]:
                add_rungs(size, weights, targets, sums + b * SUM, True)
                held, squarings = 4 * sharpness[b], squarings + 2
                b += 1
            else:
                add_rungs(size, weights, targets, sums + b * SUM, False)
        b += 1


cdef inline double gap_to(const double* first_lags, Py_ssize_t size, double value) noexcept nogil:
    """The squared distance to a tile in the first lag, by which its rows are sorted."""
    cdef double apart = max(0, first_lags[0] - value, value - first_lags[size - 1])
    return apart * apart


def gaussian(const double[:, :, ::1] tiles, Py_ssize_t first_tile, const double[:, ::1] queries,
             double theiler, const double[::1] sharpness, const unsigned char[::1] wanted,
             double[:, :, :, ::1] sums, double[:, ::1] nearest, double[:, :, :, ::1] found):
    """`nearest` starts infinite, and ends as the squared distance that weights are relative to."""
    cdef double distances[TILE]
    cdef Py_ssize_t k, tile, q, d, lags = wanted.shape[0], size = tiles.shape[2]
    cdef double least, farthest
    with nogil:
        mode = flush_denormals()
        for k in range(tiles.shape[0]):
            tile = (first_tile + k) % tiles.shape[0]
            for q in range(queries.shape[0]):
                farthest = 0
                for d in range(lags):
                    if wanted[d]:
                        farthest = max(farthest, nearest[q, d])
                least = gap_to(&tiles[tile, 0, 0], size, queries[q, 0])
                if sharpness[0] * (least - farthest) >= NEGLIGIBLE:  # even at the widest
                    continue
                admit(size, distances, &tiles[tile, lags + 1, 0], queries[q, lags],
                      theiler, 0, INFINITY)
                for d in range(lags):
                    least = add_lag(size, distances, &tiles[tile, d, 0], queries[q, d])
                    if wanted[d]:
                        add_bandwidths(size, distances, &tiles[tile, lags, 0], least, &sharpness[0],
                                       sharpness.shape[0], &nearest[q, d], &sums[q, d, 0, 0])
        restore_denormals(mode)
        finish(&sums[0, 0, 0, 0], &found[0, 0, 0, 0], sums.shape[0] * lags * sums.shape[2])


cdef inline bint add_parabola(Py_ssize_t size, double* weights, const double* column,
                              const double* targets, double value, double sharpness,
                              double* sums) noexcept nogil:
    """Multiply in one lag's factor and sum the weights. False if all are now zero."""
    cdef Py_ssize_t j
    cdef Lanes gap, w, total = each(0), total_y = each(0)
    for j in range(0, size, 8):
        gap = subtract(load(column + j), each(value))
        w = larger(multiply_add(multiply(gap, gap), each(-sharpness), each(1)), each(0))
        w = multiply(w, load(weights + j))
        store(weights + j, w)
        total, total_y = add(total, w), multiply_add(w, load(targets + j), total_y)
    accumulate(sums, total, total_y)
    return least_of(subtract(each(0), total)) < 0


def epanechnikov(const double[:, :, ::1] tiles, const double[:, ::1] queries, double theiler,
                 const double[::1] sharpness, double[:, :, :, ::1] sums,
                 double[:, :, :, ::1] found):
    """Every order is found. Where no row is in reach, the estimate is NaN and the weight 0."""
    cdef double weights[TILE]
    cdef Py_ssize_t tile, q, b, d, lags = sums.shape[1], size = tiles.shape[2]
    cdef double gap
    with nogil:
        for tile in range(tiles.shape[0]):
            for q in range(queries.shape[0]):
                gap = gap_to(&tiles[tile, 0, 0], size, queries[q, 0])
                for b in range(sharpness.shape[0]):
                    if gap * sharpness[b] >= 1:
                        continue
                    admit(size, weights, &tiles[tile, lags + 1, 0], queries[q, lags],
                          theiler, 1, 0)
                    for d in range(lags):
                        if not add_parabola(size, weights, &tiles[tile, d, 0],
                                            &tiles[tile, lags, 0], queries[q, d], sharpness[b],
                                            &sums[q, d, b, 0]):
                            break
        finish(&sums[0, 0, 0, 0], &found[0, 0, 0, 0], sums.shape[0] * lags * sums.shape[2])
