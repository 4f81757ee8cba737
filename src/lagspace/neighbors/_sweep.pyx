"""Exact counts of the pairs close in one column or two, in n log n time.

Sweep up the first column, holding the rows that are within reach below. Those that are close in
the second column too are the ones held under one rank, less the ones held under another. That is
read from a tree with 16 children to a node, where each child knows how many its elders hold.
"""

from numpy import empty, intc, zeros

from libc.stdint cimport int64_t, uintptr_t

from lagspace.runtime.simd cimport Bits, bits_add, bits_load, bits_store

cdef enum:
    DIGIT = 4  # the bits of a rank that choose among a node's children
    CHILDREN = 16
    MOST_LEVELS = 8
    BLOCK = 256  # windows looked up at once, so that the cache misses overlap

# Read from 15 - k, these change the children after the k-th.
cdef int[2 * CHILDREN] ENTER = [0] * CHILDREN + [1] * CHILDREN
cdef int[2 * CHILDREN] LEAVE = [0] * CHILDREN + [-1] * CHILDREN

cdef struct Tree:
    int* level[MOST_LEVELS]
    int depth


def count_one(column, const Py_ssize_t[::1] times, int64_t[::1] counts):
    """Set counts[b] to the pairs of `times` that are close in a column."""
    cdef const int[:, ::1] order = column.order
    cdef const int[:, :, ::1] windows = column.windows
    cdef Py_ssize_t b, i, r, n = order.shape[1], lag = column.lag
    cdef char[::1] read = zeros(n, "b")
    cdef int[::1] rows_under = empty(n, intc)
    cdef int rows, is_row
    cdef int64_t total
    with nogil:
        for i in range(times.shape[0]):
            read[times[i] - lag] = 1
        for b in range(counts.shape[0]):
            rows, total = 0, 0
            for r in range(n):
                rows_under[r], is_row = rows, read[order[b if order.shape[0] > 1 else 0, r]]
                total += is_row * (rows - rows_under[windows[b, 0, r]])
                rows += is_row
            counts[b] = total


def count_two(first, second, const Py_ssize_t[::1] times, int64_t[::1] counts):
    """Set counts[b] to the pairs of `times` that are close in two columns."""
    cdef const int[:, ::1] order = first.order, other_order = second.order
    cdef const int[:, :, ::1] windows = first.windows, other = second.windows
    cdef Py_ssize_t b, i, r, n = order.shape[1], lag = first.lag, other_lag = second.lag
    cdef int[:, ::1] work = empty((3, n), intc)
    cdef int* rank = &work[0, 0]  # in the second column, by its own time,
    cdef int* by_time = &work[1, 0]  # by the first column's,
    cdef int* partner = &work[2, 0]  # and by rank in the first; -1 where there is no row
    cdef int[::1] nodes = empty(n + n // 8 + 2 * CHILDREN * MOST_LEVELS, intc)
    cdef const int* ascending
    with nogil:
        work[1, :] = -1
        for b in range(counts.shape[0]):
            ascending = &other_order[b % other_order.shape[0], 0]
            for r in range(n):
                rank[ascending[r]] = <int>r
            for i in range(times.shape[0]):
                by_time[times[i] - lag] = rank[times[i] - other_lag]
            ascending = &order[b % order.shape[0], 0]
            for r in range(n):
                partner[r] = by_time[ascending[r]]
            nodes[:] = 0
            counts[b] = sweep(plant(&nodes[0], n), partner, n, &windows[b % windows.shape[0], 0, 0],
                              &other[b % other.shape[0], 0, 0], &other[b % other.shape[0], 1, 0])


cdef inline Tree plant(int* nodes, Py_ssize_t ranks) noexcept nogil:
    """Lay the levels out, each node on one cache line."""
    cdef Tree tree
    nodes += -(<uintptr_t>nodes // sizeof(int)) % CHILDREN
    tree.depth = 0
    while ranks:
        tree.level[tree.depth] = nodes
        tree.depth += 1
        ranks >>= DIGIT
        nodes += CHILDREN * (ranks + 1)
    return tree


cdef inline void change(const Tree* tree, unsigned int rank, const int* step) noexcept nogil:
    cdef int k
    cdef int* node
    cdef Bits younger
    for k in range(tree.depth):
        node = tree.level[k] + (rank >> DIGIT << DIGIT)
        younger = bits_load(step + CHILDREN - 1 - (rank & CHILDREN - 1))
        bits_store(node, bits_add(bits_load(node), younger))
        rank >>= DIGIT


cdef inline int held(const Tree* tree, unsigned int low, unsigned int high) noexcept nogil:
    cdef int k, total = 0
    for k in range(tree.depth):
        total += tree.level[k][high] - tree.level[k][low]
        low, high = low >> DIGIT, high >> DIGIT
    return total


cdef int64_t sweep(Tree tree, const int* partner, Py_ssize_t n, const int* reach,
                   const int* low, const int* high) noexcept nogil:
    cdef Py_ssize_t block, r, oldest = 0
    cdef int lows[BLOCK]
    cdef int highs[BLOCK]
    cdef int64_t total = 0
    for block in range((n + BLOCK - 1) // BLOCK):
        for r in range(block * BLOCK, min(n, (block + 1) * BLOCK)):
            if partner[r] >= 0:
                lows[r % BLOCK], highs[r % BLOCK] = low[partner[r]], high[partner[r]]
        for r in range(block * BLOCK, min(n, (block + 1) * BLOCK)):
            if partner[r] < 0:
                continue
            while oldest < reach[r]:
                if partner[oldest] >= 0:
                    change(&tree, partner[oldest], LEAVE)
                oldest += 1
            total += held(&tree, lows[r % BLOCK], highs[r % BLOCK])
            change(&tree, partner[r], ENTER)
    return total
