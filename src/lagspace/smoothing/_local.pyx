"""Local fits to a query's nearest neighbours, eight queries at a time, one to a lane.

Both fits are linear in the neighbours' futures, so each comes down to a weight for every
neighbour, which then serves all the horizons. Offsets from the query are measured in the
distance to the furthest neighbour.
"""

from libc.math cimport sqrt

from lagspace.runtime.simd cimport (
    LANES, Lanes, add, divide, each, larger, load, multiply, multiply_add, store, subtract,
)


cdef inline Lanes dot(const double* a, const double* b, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t i
    cdef Lanes even = each(0), odd = each(0)
    for i in range(0, count - 1, 2):
        even = multiply_add(load(a + LANES * i), load(b + LANES * i), even)
        odd = multiply_add(load(a + LANES * (i + 1)), load(b + LANES * (i + 1)), odd)
    if count & 1:
        even = multiply_add(load(a + LANES * (count - 1)), load(b + LANES * (count - 1)), even)
    return add(even, odd)


cdef inline void dots(const double* a, const double* rows, Py_ssize_t count, Py_ssize_t dim,
                      double* found) noexcept nogil:
    """The products of `a` with so many rows. Four at a time share each load of it."""
    cdef Py_ssize_t i, j, k
    cdef Lanes value
    cdef Lanes sums[4]
    for j in range(0, count - 3, 4):
        for k in range(4):
            sums[k] = each(0)
        for i in range(dim):
            value = load(a + LANES * i)
            for k in range(4):
                sums[k] = multiply_add(value, load(rows + LANES * ((j + k) * dim + i)), sums[k])
        for k in range(4):
            store(found + LANES * (j + k), sums[k])
    for j in range(count - count % 4, count):
        store(found + LANES * j, dot(a, rows + LANES * j * dim, dim))


cdef inline double* row_of(double* matrix, Py_ssize_t i) noexcept nogil:
    """Row i of a packed lower triangle."""
    return matrix + LANES * (i * (i + 1) // 2)


cdef void solve(double* matrix, double* vector, Py_ssize_t n, double least) noexcept nogil:
    """Solve a positive definite system in place, by L D Lᵀ with pivots of at least `least`."""
    cdef Py_ssize_t i, j
    cdef double* row
    cdef Lanes value, ratio, pivot
    for i in range(n):
        row = row_of(matrix, i)
        for j in range(i):
            value = subtract(load(row + LANES * j), dot(row, row_of(matrix, j), j))
            store(row + LANES * j, value)
        pivot = load(row + LANES * i)
        for j in range(i):  # the diagonal holds each pivot's reciprocal
            value = load(row + LANES * j)
            ratio = multiply(value, load(row_of(matrix, j) + LANES * j))
            pivot = subtract(pivot, multiply(value, ratio))
            store(row + LANES * j, ratio)
        store(row + LANES * i, divide(each(1), larger(pivot, each(least))))
        store(vector + LANES * i, subtract(load(vector + LANES * i), dot(row, vector, i)))
    for i in range(n):
        value = multiply(load(vector + LANES * i), load(row_of(matrix, i) + LANES * i))
        store(vector + LANES * i, value)
    for i in range(n - 1, 0, -1):
        row, value = row_of(matrix, i), load(vector + LANES * i)
        for j in range(i):
            ratio = multiply(value, load(row + LANES * j))
            store(vector + LANES * j, subtract(load(vector + LANES * j), ratio))


cdef void process_weights(const double* offsets, Py_ssize_t count, Py_ssize_t dim, double width,
                          double noise, double* scratch, double* weights) noexcept nogil:
    """A Gaussian process with covariance 1 / (1 + (distance / width)²)."""
    cdef Py_ssize_t i, j, step = LANES * dim
    cdef double* lengths = scratch
    cdef double* matrix = scratch + LANES * count
    cdef Lanes apart, one = each(1), rate = each(1 / (width * width))
    for i in range(count):
        store(lengths + LANES * i, dot(offsets + step * i, offsets + step * i, dim))
        store(weights + LANES * i, divide(one, multiply_add(load(lengths + LANES * i), rate, one)))
        dots(offsets + step * i, offsets, i, dim, row_of(matrix, i))
        for j in range(i):
            apart = multiply_add(load(row_of(matrix, i) + LANES * j), each(-2),
                                 add(load(lengths + LANES * i), load(lengths + LANES * j)))
            store(row_of(matrix, i) + LANES * j, divide(one, multiply_add(apart, rate, one)))
        store(row_of(matrix, i) + LANES * i, each(1 + noise))
    solve(matrix, weights, count, noise)


cdef void linear_weights(const double* offsets, Py_ssize_t count, Py_ssize_t dim, double ridge,
                         double* scratch, double* weights) noexcept nogil:
    """A plane by ridge regression, each neighbour weighted by (1 - distance²)², or nearly."""
    cdef Py_ssize_t i, a, b
    cdef double* plane = scratch  # the slopes, then the level
    cdef double* matrix = scratch + LANES * (dim + 1)
    cdef double* corner = row_of(matrix, dim) + LANES * dim
    cdef double* row
    cdef const double* point
    cdef Lanes weight, scaled
    for i in range(LANES * (dim + 1) * (dim + 4) // 2):
        scratch[i] = 0
    for i in range(count):
        point = offsets + LANES * dim * i
        weight = subtract(each(1.05), dot(point, point, dim))  # so that ties at the edge count
        weight = multiply(weight, weight)
        store(weights + LANES * i, weight)
        for a in range(dim + 1):
            row = row_of(matrix, a)
            scaled = multiply(weight, load(point + LANES * a)) if a < dim else weight
            for b in range(min(a + 1, dim)):
                store(row + LANES * b,
                      multiply_add(scaled, load(point + LANES * b), load(row + LANES * b)))
        store(corner, add(load(corner), weight))
    for a in range(dim):
        row = row_of(matrix, a) + LANES * a
        store(row, add(load(row), each(ridge)))
    store(plane + LANES * dim, each(1))
    solve(matrix, plane, dim + 1, 1e-12)
    for i in range(count):
        scaled = add(dot(offsets + LANES * dim * i, plane, dim), load(plane + LANES * dim))
        store(weights + LANES * i, multiply(scaled, load(weights + LANES * i)))


cdef void normalize(double* offsets, Py_ssize_t count, Py_ssize_t dim) noexcept nogil:
    """Divide the offsets by the length of the longest."""
    cdef Py_ssize_t i, step = LANES * dim
    cdef double units[LANES]
    cdef Lanes longest = each(1e-24)
    for i in range(count):
        longest = larger(longest, dot(offsets + step * i, offsets + step * i, dim))
    store(units, longest)
    for i in range(LANES):
        units[i] = 1 / sqrt(units[i])
    for i in range(count * dim):
        store(offsets + LANES * i, multiply(load(offsets + LANES * i), load(units)))


def scratch_size(Py_ssize_t count, Py_ssize_t dim):
    cdef Py_ssize_t side = max(count, dim + 1)
    return LANES * (count * (dim + 1) + side * (side + 3) // 2)


def fit(const double[:, ::1] points, const double[:, ::1] futures, const double[:, ::1] queries,
        const Py_ssize_t[:, :] neighbors, double width, double noise,
        double[::1] scratch, double[:, ::1] forecasts):
    """Add each query's forecasts. A `width` of 0 asks for the plane, with `noise` as its ridge."""
    cdef Py_ssize_t group, lane, q, i, a, h
    cdef Py_ssize_t total = queries.shape[0], dim = queries.shape[1], count = neighbors.shape[1]
    cdef double* weights = &scratch[0]
    cdef double* offsets = weights + LANES * count
    cdef double* rest = offsets + LANES * count * dim
    cdef const double* source
    with nogil:
        for group in range((total + LANES - 1) // LANES):
            for lane in range(LANES):  # spare lanes repeat the last query
                q = min(LANES * group + lane, total - 1)
                for i in range(count):
                    source = &points[neighbors[q, i], 0]
                    for a in range(dim):
                        offsets[LANES * (dim * i + a) + lane] = source[a] - queries[q, a]
            normalize(offsets, count, dim)
            if width:
                process_weights(offsets, count, dim, width, noise, rest, weights)
            else:
                linear_weights(offsets, count, dim, noise, rest, weights)
            for q in range(LANES * group, min(LANES * (group + 1), total)):
                for i in range(count):
                    source = &futures[neighbors[q, i], 0]
                    for h in range(forecasts.shape[1]):
                        forecasts[q, h] += weights[LANES * i + q % LANES] * source[h]
