"""Exact counts of close pairs in a short series, whose rows all fit one set of 512 bits.

Prefix set r marks the rows that rank under r, so a row's neighbours in a column are the XOR of
two prefix sets. AND those over a subset of the columns, and count the bits.
"""

from numpy import empty, int64

from cpython.buffer cimport PyBUF_C_CONTIGUOUS, PyBuffer_Release, PyObject_GetBuffer
from libc.stdint cimport int64_t, uintptr_t
from libc.stdlib cimport calloc, free, malloc

from lagspace.runtime.simd cimport (
    Bits, Tally, bits_and, bits_load, bits_only, bits_store, bits_xor,
    tally_add, tally_total, tally_zero,
)

cdef enum:
    NO_ROW = 512
    ALIGNMENT = 64

cdef struct Column:
    Py_buffer order, windows  # a memoryview would cost as much as the column's work
    Py_ssize_t lag
    Bits* sets  # by row


def count_leaf(columns, list subsets, int n_subsets, const Py_ssize_t[::1] times,
               Py_ssize_t length):
    """Counts, (batch, subset). `subsets` lists each subset as its length and then its columns."""
    cdef Py_ssize_t b, c, s, batch = 1, n_columns = len(columns), rows = times.shape[0]
    cdef Py_ssize_t n_sets = length + 1 + (n_columns + 1) * (NO_ROW + 1)
    cdef Column* read = <Column*>calloc(n_columns, sizeof(Column))
    cdef void* memory = malloc(
        ALIGNMENT + n_sets * sizeof(Bits) + (3 * length + len(subsets)) * sizeof(int))
    cdef Bits* prefix = <Bits*>((<uintptr_t>memory // ALIGNMENT + 1) * ALIGNMENT)
    cdef Bits* partial = prefix + length + 1
    cdef int* row_at = <int*>(prefix + n_sets)  # by time, on past the end for the lags
    cdef int* by_rank = row_at + 2 * length
    cdef int* listed = by_rank + length
    cdef const int* subset
    cdef int64_t[:, ::1] counts
    try:
        if read == NULL or memory == NULL:
            raise MemoryError
        for c, column in enumerate(columns):
            PyObject_GetBuffer(column[1], &read[c].order, PyBUF_C_CONTIGUOUS)
            PyObject_GetBuffer(column[3], &read[c].windows, PyBUF_C_CONTIGUOUS)
            read[c].lag, read[c].sets = min(column[4], length), partial + (c + 1) * (NO_ROW + 1)
            batch = max(batch, read[c].windows.shape[0])
        for s in range(len(subsets)):
            listed[s] = subsets[s]
        counts = found = empty((batch, n_subsets), int64)
        with nogil:
            for s in range(2 * length):
                row_at[s] = NO_ROW
            for s in range(rows):
                row_at[times[s]] = <int>s
            for b in range(batch):
                for c in range(n_columns):
                    if b < read[c].windows.shape[0]:  # one table serves the whole batch
                        find_neighbors(&read[c], b, length, row_at, by_rank, prefix)
                subset = listed
                for s in range(n_subsets):
                    counts[b, s] = (count_common(read, subset, rows, partial) - rows) // 2
                    subset += subset[0] + 1
        return found
    finally:
        for c in range(n_columns if read != NULL else 0):
            PyBuffer_Release(&read[c].order)
            PyBuffer_Release(&read[c].windows)
        free(read)
        free(memory)


cdef inline void find_neighbors(const Column* column, Py_ssize_t b, Py_ssize_t length,
                                const int* row_at, int* by_rank, Bits* prefix) noexcept nogil:
    cdef const int* order = <int*>column.order.buf + b % column.order.shape[0] * length
    cdef const int* low = <int*>column.windows.buf + 2 * b * length
    cdef const int* high = low + length
    cdef Bits* sets = column.sets
    cdef Bits under = bits_only(NO_ROW)
    cdef Py_ssize_t r
    cdef int row
    row_at += column.lag
    for r in range(length):
        bits_store(prefix + r, under)
        by_rank[r] = row = row_at[order[r]]
        under = bits_xor(under, bits_only(row))
    bits_store(prefix + length, under)
    for r in range(length):
        bits_store(sets + by_rank[r],
                   bits_xor(bits_load(prefix + low[r]), bits_load(prefix + high[r])))


cdef inline int64_t count_common(const Column* columns, const int* subset, Py_ssize_t rows,
                                 Bits* partial) noexcept nogil:
    """The neighbours that each row has in all of a subset's columns, itself included, summed."""
    if subset[0] == 0:
        return rows * rows
    cdef const Bits* left = columns[subset[1]].sets
    cdef const Bits* middle
    cdef const Bits* right = columns[subset[subset[0]]].sets
    cdef Tally tally = tally_zero()
    cdef Py_ssize_t i, k
    for k in range(2, subset[0] - 1):
        middle = columns[subset[k]].sets
        for i in range(rows):
            bits_store(partial + i, bits_and(bits_load(left + i), bits_load(middle + i)))
        left = partial
    middle = columns[subset[max(subset[0] - 1, 1)]].sets
    for i in range(rows):
        tally = tally_add(tally, bits_and(bits_and(bits_load(left + i), bits_load(middle + i)),
                                          bits_load(right + i)))
    return tally_total(tally)
