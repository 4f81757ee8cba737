"""From values to ranks: the loops around a sort, each rank's window, and each row's cell.

Once a column is sorted, a point's neighbours in it are one interval of ranks, its window.
Finding the windows is the counter's only floating-point step, so "close" has one meaning.
"""

from libc.stdint cimport uint64_t
from libc.string cimport memcpy, memset

from lagspace.runtime.simd cimport count_within8

cdef enum:
    STRANDS = 8
    BLOCK = 256  # points sent down the tree together, so that their loads overlap


cdef inline uint64_t index_mask(Py_ssize_t n) noexcept nogil:
    cdef uint64_t mask = 0
    while mask < <uint64_t>n - 1:
        mask = 2 * mask + 1
    return mask


def pack(const double[:, ::1] values, double[:, ::1] keys):
    """Write each value's index over its last bits: sorting is three times as fast as argsort."""
    cdef Py_ssize_t b, t, n = values.shape[1]
    cdef uint64_t bits, mask = index_mask(n)
    cdef double value
    cdef const double* source
    cdef double* target
    with nogil:
        for b in range(values.shape[0]):
            source, target = &values[b, 0], &keys[b, 0]
            for t in range(n):
                value = source[t] + 1e-300  # an index on zero would be a denormal number
                memcpy(&bits, &value, 8)
                bits = bits & ~mask | t
                memcpy(target + t, &bits, 8)


def unpack(const double[:, ::1] values, double[:, ::1] keys, int[:, ::1] order):
    """Turn sorted keys back into values and indices. False if the lost bits left any disorder."""
    cdef Py_ssize_t b, r, n = values.shape[1]
    cdef uint64_t bits, mask = index_mask(n)
    cdef int disorder = 0
    cdef const double* source
    cdef double* target
    cdef int* indices
    with nogil:
        for b in range(values.shape[0]):
            source, target, indices = &values[b, 0], &keys[b, 0], &order[b, 0]
            for r in range(n):
                memcpy(&bits, target + r, 8)
                indices[r] = <int>(bits & mask)
                target[r] = source[bits & mask]
            for r in range(1, n):
                disorder += target[r] < target[r - 1]
    return disorder == 0


def find_windows(const double[:, ::1] ascending, const double[::1] radius,
                 int[:, :, ::1] windows):
    """Rank r is close to the ranks windows[b, 0, r] <= s < windows[b, 1, r]."""
    cdef Py_ssize_t b
    with nogil:
        for b in range(windows.shape[0]):
            slide(&ascending[b % ascending.shape[0], 0], ascending.shape[1],
                  radius[b % radius.shape[0]], &windows[b, 0, 0], &windows[b, 1, 0])


cdef inline Py_ssize_t window_end(const double* ascending, Py_ssize_t n, double radius,
                                  Py_ssize_t r, Py_ssize_t end) noexcept nogil:
    """The first rank too far above r, searching from `end`."""
    cdef int step
    while end + 8 <= n:  # eight at a time leaves little to mispredict
        step = count_within8(ascending + end, ascending[r], radius)
        end += step
        if step < 8:
            return end
    while end < n and ascending[end] - ascending[r] <= radius:
        end += 1
    return end


cdef inline void slide(const double* ascending, Py_ssize_t n, double radius,
                       int* low, int* high) noexcept nogil:
    cdef Py_ssize_t ends[STRANDS]
    cdef Py_ssize_t r, k, length = n // STRANDS
    cdef int start = 0
    # Each window waits for the one before, so several stretches advance side by side.
    for k in range(STRANDS):
        ends[k] = k * length
    for r in range(length):
        for k in range(STRANDS):
            ends[k] = window_end(ascending, n, radius, k * length + r, ends[k])
            high[k * length + r] = <int>ends[k]
    for r in range(STRANDS * length, n):
        high[r] = <int>window_end(ascending, n, radius, r, max(r, ends[STRANDS - 1]))
    # Closeness is mutual: the first rank beyond r's window doesn't reach back to r.
    memset(low, 0, n * sizeof(int))
    for r in range(n):
        if high[r] < n:
            low[high[r]] = <int>r + 1
    for r in range(n):
        start = max(start, low[r])
        low[r] = start


def route(const double[:, ::1] points, const int[::1] column, const double[::1] split,
          const int[::1] lesser, int depth, int[::1] cell, int[::1] place, int[::1] sizes):
    """Send points (column, row) down a tree, and number them within the cells where they end.

    A node's greater child follows its lesser one. A cell is its own lesser child, at infinity.
    """
    cdef Py_ssize_t block, i, n = points.shape[1]
    cdef int _, node
    with nogil:
        for block in range((n + BLOCK - 1) // BLOCK):
            for _ in range(depth):
                for i in range(block * BLOCK, min(n, (block + 1) * BLOCK)):
                    node = cell[i]
                    cell[i] = lesser[node] + (points[column[node], i] >= split[node])
        for i in range(n):
            place[i] = sizes[cell[i]]
            sizes[cell[i]] += 1
