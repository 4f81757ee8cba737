"""Each query's nearest neighbours outside a Theiler window, in a k-d tree.

Node k has the children 2k and 2k + 1, which share its leaves equally. A leaf holds its points
column by column, so that their distances are found side by side.
"""

from numpy import empty, zeros

from lagspace.runtime.instructions import aligned

from libc.math cimport INFINITY, fabs

from lagspace.runtime.simd cimport (
    LANES, Lanes, count_within8, each, load, multiply_add, store, subtract,
)

cdef enum:
    GROUPS = 4
    LEAF = GROUPS * LANES
    SAMPLE = 32  # points that choose a node's column

cdef struct Tree:
    double* tiles  # (leaf, column, place)
    Py_ssize_t* order
    Py_ssize_t* column  # by node
    double* split
    Py_ssize_t dim, size

cdef struct Search:
    const double* point
    const double* clock
    double* outside  # how far the point lies outside the present cell, by column
    double time, theiler, leeway
    # Candidates are gathered while their squares are under the limit, and culled now and then.
    double limit
    double* squares
    Py_ssize_t* rows
    Py_ssize_t held, wanted


def grow(const double[:, ::1] points):
    """The tree of some points, (column, row), as arrays."""
    cdef Py_ssize_t i, k, dim = points.shape[0], size = points.shape[1]
    cdef Py_ssize_t leaves = (size + LEAF - 1) // LEAF
    cdef double[::1] keys = empty(size)
    arrays = (aligned((leaves, dim, LEAF)), empty(size, "n"),
              empty(2 * leaves, "n"), empty(2 * leaves))
    cdef Tree tree = view(arrays[0], arrays[1], arrays[2], arrays[3])
    with nogil:
        for i in range(size):
            tree.order[i] = i
        divide(&tree, &points[0, 0], &keys[0], 1, 0, leaves)
        for k in range(dim):
            for i in range(leaves * LEAF):
                tree.tiles[(i // LEAF * dim + k) * LEAF + i % LEAF] = (
                    points[k, tree.order[i]] if i < size else INFINITY)
    return arrays


def find(tuple arrays, const double[:, ::1] queries, const double[::1] times,
         const double[::1] clock, double theiler, double slack, double[:, ::1] squares,
         Py_ssize_t[:, ::1] positions):
    """Each query's squared distances to its nearest points, and their rows, in any order.

    Where there are too few, the rest are left as they were.
    """
    cdef Tree tree = view(arrays[0], arrays[1], arrays[2], arrays[3])
    cdef Py_ssize_t q, i, count = squares.shape[1]
    cdef double[::1] outside = zeros(tree.dim), near = empty(2 * count + LEAF)
    cdef Py_ssize_t[::1] rows = empty(2 * count + LEAF, "n")
    cdef Search search
    with nogil:
        for q in range(queries.shape[0]):
            search = Search(&queries[q, 0], &clock[0], &outside[0], times[q], theiler,
                            (1 + slack) * (1 + slack), INFINITY, &near[0], &rows[0], 0, count)
            descend(&tree, &search, 1, 0, (tree.size + LEAF - 1) // LEAF, 0)
            if search.held > count:
                cull(&search)
            for i in range(search.held):
                squares[q, i], positions[q, i] = near[i], rows[i]


cdef Tree view(double[:, :, ::1] tiles, Py_ssize_t[::1] order, Py_ssize_t[::1] column,
               double[::1] split):
    return Tree(&tiles[0, 0, 0], &order[0], &column[0], &split[0], tiles.shape[1], order.shape[0])


cdef void divide(Tree* tree, const double* points, double* keys, Py_ssize_t node,
                 Py_ssize_t first, Py_ssize_t stop) noexcept nogil:
    """Halve the leaves from `first` to `stop`, across the column in which they spread most."""
    if stop - first == 1:
        return
    cdef Py_ssize_t i, k, middle = (first + stop) // 2
    cdef Py_ssize_t start = first * LEAF, end = min(stop * LEAF, tree.size)
    cdef Py_ssize_t stride = (end - start) // SAMPLE
    cdef double value, low, high, widest = -1
    for k in range(tree.dim):
        low, high = INFINITY, -INFINITY
        for i in range(SAMPLE):
            value = points[k * tree.size + tree.order[start + i * stride]]
            low, high = min(low, value), max(high, value)
        if high - low > widest:
            widest, tree.column[node] = high - low, k
    for i in range(start, end):
        keys[i] = points[tree.column[node] * tree.size + tree.order[i]]
    select(keys, tree.order, start, end, middle * LEAF)
    tree.split[node] = keys[middle * LEAF]
    divide(tree, points, keys, 2 * node, first, middle)
    divide(tree, points, keys, 2 * node + 1, middle, stop)


cdef void select(double* keys, Py_ssize_t* order, Py_ssize_t start, Py_ssize_t end,
                 Py_ssize_t wanted) noexcept nogil:
    """Quickselect, with no branch on a key: no greater key comes before the wanted place."""
    cdef Py_ssize_t i, under
    cdef unsigned long long state = 1
    cdef double key, pivot
    cdef bint ties = False  # nothing was under the pivot, so this pass takes out its equals
    while end - start > 1:
        if not ties:
            state = state * 6364136223846793005ULL + 1  # a fixed place fails on periodic data
            pivot = keys[start + <Py_ssize_t>(state >> 33) % (end - start)]
        under = start
        for i in range(start, end):
            key = keys[i]
            keys[i], keys[under] = keys[under], key
            order[i], order[under] = order[under], order[i]
            under += (key < pivot) | (ties & (key == pivot))
        if ties and wanted < under:
            return
        ties = under == start
        if wanted < under:
            end = under
        else:
            start = under


cdef void descend(const Tree* tree, Search* search, Py_ssize_t node, Py_ssize_t first,
                  Py_ssize_t stop, double bound) noexcept nogil:
    """Search a cell, which is `bound` away squared: the nearer half, and the other if need be."""
    if stop - first == 1:
        scan(tree, search, first)
        return
    cdef Py_ssize_t k = tree.column[node], middle = (first + stop) // 2
    cdef double gap = search.point[k] - tree.split[node], before = search.outside[k]
    cdef Py_ssize_t[3] ends = [first, middle, stop]
    cdef Py_ssize_t side = gap >= 0
    descend(tree, search, 2 * node + side, ends[side], ends[side + 1], bound)
    bound += gap * gap - before * before
    if bound * search.leeway < search.limit:
        search.outside[k] = gap
        descend(tree, search, 2 * node + 1 - side, ends[1 - side], ends[2 - side], bound)
        search.outside[k] = before


cdef inline void scan(const Tree* tree, Search* search, Py_ssize_t leaf) noexcept nogil:
    cdef const double* tile = tree.tiles + leaf * tree.dim * LEAF
    cdef const Py_ssize_t* rows = tree.order + leaf * LEAF
    cdef Lanes gap
    cdef Lanes sums[GROUPS]
    cdef double squares[LEAF]
    cdef double limit = search.limit
    cdef Py_ssize_t g, i, k, held = search.held
    cdef int nearer = 0
    for g in range(GROUPS):
        sums[g] = each(0)
    for k in range(tree.dim):
        for g in range(GROUPS):
            gap = subtract(load(tile + k * LEAF + g * LANES), each(search.point[k]))
            sums[g] = multiply_add(gap, gap, sums[g])
    for g in range(GROUPS):
        store(squares + g * LANES, sums[g])
        nearer += count_within8(squares + g * LANES, 0, limit)
    if not nearer:
        return
    for i in range(min(LEAF, tree.size - leaf * LEAF)):
        search.squares[held], search.rows[held] = squares[i], rows[i]
        held += (squares[i] < limit) & (fabs(search.clock[rows[i]] - search.time) > search.theiler)
    search.held = held
    if held > search.wanted + search.wanted // 2 or (held >= search.wanted and limit == INFINITY):
        cull(search)


cdef inline void cull(Search* search) noexcept nogil:
    select(search.squares, search.rows, 0, search.held, search.wanted - 1)
    search.held, search.limit = search.wanted, search.squares[search.wanted - 1]
