"""Sums of w_i w_j, and of their squares, over close pairs, for eight sets of weights at once.

In one column, a point's earlier neighbours are a run of ranks, so running totals give their
weight. In two, points are pooled in the cells of a grid, and a cell meets the cells it touches.
Weights are (point, lane). Each result is (2, lane): the sum of products, then of their squares.
"""

from lagspace.runtime.simd cimport (
    LANES, Lanes, add, each, load, multiply, multiply_add, store, subtract,
)

cdef struct Powers:  # something of the weights, and the same of their squares
    Lanes first, second


cdef inline Powers pair_of(Lanes first, Lanes second) noexcept nogil:
    cdef Powers both
    both.first, both.second = first, second
    return both


cdef inline Powers powers_of(const double* weights) noexcept nogil:
    cdef Lanes w = load(weights)
    return pair_of(w, multiply(w, w))


cdef inline Powers read(const double* source) noexcept nogil:
    return pair_of(load(source), load(source + LANES))


cdef inline void write(double* target, Powers a) noexcept nogil:
    store(target, a.first)
    store(target + LANES, a.second)


cdef inline Powers plus(Powers a, Powers b) noexcept nogil:
    return pair_of(add(a.first, b.first), add(a.second, b.second))


cdef inline Powers minus(Powers a, Powers b) noexcept nogil:
    return pair_of(subtract(a.first, b.first), subtract(a.second, b.second))


cdef inline Powers plus_product(Powers total, Powers a, Powers b) noexcept nogil:
    return pair_of(multiply_add(a.first, b.first, total.first),
                   multiply_add(a.second, b.second, total.second))


def sum_in_windows(const double[:, ::1] weights, const int[::1] order, const int[:, ::1] low,
                   double[:, ::1] scratch, double[:, :, ::1] sums):
    """For each radius k, sum over the ranks low[k, r] <= s < r. `scratch` is (point, 3 lanes)."""
    cdef Py_ssize_t k, r, n = order.shape[0]
    cdef Powers total, earlier, zero = pair_of(each(0), each(0))
    cdef double* before = &scratch[0, 0]  # the total of the lower ranks
    cdef double* ranked = before + 2 * LANES * n
    cdef const int* start
    with nogil:
        total = zero
        for r in range(n):
            store(ranked + LANES * r, load(&weights[order[r], 0]))
            write(before + 2 * LANES * r, total)
            total = plus(total, powers_of(ranked + LANES * r))
        for k in range(low.shape[0]):
            total, start = zero, &low[k, 0]
            for r in range(n):
                earlier = minus(read(before + 2 * LANES * r), read(before + 2 * LANES * start[r]))
                total = plus_product(total, powers_of(ranked + LANES * r), earlier)
            write(&sums[k, 0, 0], total)


def sum_in_cells(const double[:, ::1] weights, const unsigned char[:, ::1] bands,
                 const Py_ssize_t[:, ::1] pairs, Py_ssize_t side, double[:, ::1] scratch,
                 double[:, :, ::1] sums):
    """For each pair of columns, sum over the points whose bands differ by at most 1 in both.

    bands[column, point] is from 1 to side - 2. `scratch` is (side * side, 2 lanes).
    """
    cdef Py_ssize_t p, i, cell, n = weights.shape[0], step = 2 * LANES
    cdef Powers own, near, total, itself, zero = pair_of(each(0), each(0))
    cdef double* cells = &scratch[0, 0]
    cdef double* here
    cdef const double* w = &weights[0, 0]
    cdef const unsigned char* across
    cdef const unsigned char* down
    with nogil:
        itself = zero
        for i in range(n):
            itself = plus_product(itself, powers_of(w + LANES * i), powers_of(w + LANES * i))
        for p in range(pairs.shape[0]):
            across, down = &bands[pairs[p, 0], 0], &bands[pairs[p, 1], 0]
            for cell in range(side * side):
                write(cells + step * cell, zero)
            for i in range(n):
                here = cells + step * (side * across[i] + down[i])
                write(here, plus(read(here), powers_of(w + LANES * i)))
            total = zero
            for cell in range(side + 1, side * side - side - 1):
                here = cells + step * cell
                own = read(here)
                near = plus(plus(read(here + step), read(here + step * (side - 1))),
                            plus(read(here + step * side), read(here + step * (side + 1))))
                total = plus_product(total, own, plus(own, plus(near, near)))
            total = minus(total, itself)  # which leaves each pair counted twice
            write(&sums[p, 0, 0], plus_product(zero, total, pair_of(each(0.5), each(0.5))))
