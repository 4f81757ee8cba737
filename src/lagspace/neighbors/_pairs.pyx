"""Exact counts of close pairs, 512 at a time.

A column arrives as windows: the interval of ranks that is close to each rank.

1. `arrange`: lay a column's windows and ranks out leaf by leaf.
2. `count_leaves`: for a leaf and a column, prefix set p marks the leaf's p lowest points, so
   the leaf's points in any window are the XOR of two prefix sets. AND those over a subset of
   the columns and count the bits. Two leaves are skipped if they are apart in some column,
   and a column is dropped if they are close throughout it.

Every array has a leading batch axis, and one of length 1 serves the whole batch.
"""

from numpy import empty, intc

from cpython.buffer cimport PyBUF_C_CONTIGUOUS, PyBuffer_Release, PyObject_GetBuffer
from libc.stdint cimport int64_t, uint16_t, uintptr_t
from libc.stdlib cimport free, malloc
from libc.string cimport memcpy, memset

from lagspace.runtime.simd cimport (
    Bits, Tally, bits_and, bits_load, bits_only, bits_store, bits_xor,
    tally_add, tally_total, tally_zero,
)

cdef enum:
    LEAF = 512  # the bits in a set
    CHUNK = 64  # points whose neighbour sets are held at once
    BLOCK = 512  # ranks dealt out at once
    SHORT_RUN = 16  # entries of `below` written at once, where a leaf's ranks are dense
    LONG_RUN = 64  # and where they are sparse
    ALIGNMENT = 64
    KEPT_SETS = 1 << 18  # the most neighbour sets, of 64 bytes, that are kept over a batch

cdef enum Relation:
    APART
    PARTLY
    THROUGHOUT

cdef struct Reach:  # the windows of a leaf's lowest and highest points
    int lowest_low, lowest_high, highest_low, highest_high

cdef struct Sorted:  # a variable by rank
    const int* times
    const int* low
    const int* high
    Py_ssize_t size, lag

cdef struct Arranged:
    int* low  # each point's window, by position
    int* high
    int* rank  # each leaf's ranks, ascending,
    int* member  # and which of its points has each
    Reach* reach

cdef struct Column:
    const int* storage
    Py_ssize_t batch_stride
    Arranged arranged
    bint in_every_subset
    # Of the target leaf:
    int first_rank, last_rank
    uint16_t* below  # below[r]: how many of its points rank under first_rank + r
    Bits* prefix
    # If the column serves a whole batch, every point's set, and each chunk's size or else -1:
    Bits* kept_sets
    int* kept_sizes
    # Of the query leaf against the target:
    Relation relation
    bint wants_sets, wants_size
    Bits* sets
    int64_t size

cdef struct Subset:
    const int* members
    int n_members
    int n_open  # the columns that two leaves' boxes don't settle; -1 if they are apart
    int* open

cdef struct Job:
    Column* columns
    Subset* subsets
    int n_columns, n_subsets
    const int* starts


cdef inline Arranged view(const int* storage, Py_ssize_t points) noexcept nogil:
    cdef int* start = <int*>storage
    cdef Arranged column
    column.low, column.high = start, start + points
    column.rank, column.member = start + 2 * points, start + 3 * points
    column.reach = <Reach*>(start + 4 * points)
    return column


def arrange(columns, const int[::1] slots, const int[::1] starts):
    """A row for each table of each column, leaf by leaf; and how many tables each column has.

    slots[t] is 512 * leaf + place for a row at time t, or else -1.
    """
    cdef Py_ssize_t leaves = starts.shape[0] - 1, row = 0
    cdef Py_buffer order, windows  # a memoryview costs as much as arranging a short column
    cdef list batches = [len(column[3]) for column in columns]
    arranged = empty((sum(batches), 4 * (starts[leaves] + leaves)), intc)
    cdef int[:, ::1] storage = arranged
    cdef int* cursor = <int*>allocate(leaves * sizeof(int))
    memset(&order, 0, sizeof(order))
    memset(&windows, 0, sizeof(windows))
    try:
        for column in columns:
            PyObject_GetBuffer(column[1], &order, PyBUF_C_CONTIGUOUS)
            PyObject_GetBuffer(column[3], &windows, PyBUF_C_CONTIGUOUS)
            arrange_one(&order, &windows, column[4], &slots[0], &starts[0], leaves, cursor,
                        &storage[row, 0])
            row += windows.shape[0]
            PyBuffer_Release(&order)
            PyBuffer_Release(&windows)
    finally:
        PyBuffer_Release(&order)
        PyBuffer_Release(&windows)
        free(cursor)
    return arranged, batches


cdef void arrange_one(const Py_buffer* order, const Py_buffer* windows, Py_ssize_t lag,
                      const int* slots, const int* starts, Py_ssize_t leaves, int* cursor,
                      int* storage) noexcept:
    cdef Py_ssize_t b, leaf, first, last
    cdef Arranged column
    cdef Sorted source
    source.size, source.lag = order.shape[1], lag
    with nogil:
        for b in range(windows.shape[0]):
            column = view(storage + b * 4 * (starts[leaves] + leaves), starts[leaves])
            source.times = <int*>order.buf + b % order.shape[0] * source.size
            source.low = <int*>windows.buf + 2 * b * source.size
            source.high = source.low + source.size
            memcpy(cursor, starts, leaves * sizeof(int))
            deal(source, slots, starts, cursor, column)
            for leaf in range(leaves):
                first, last = column.rank[starts[leaf]], column.rank[starts[leaf + 1] - 1]
                column.reach[leaf] = Reach(source.low[first], source.high[first],
                                           source.low[last], source.high[last])


cdef inline void deal(Sorted source, const int* slots, const int* starts, int* cursor,
                      Arranged column) noexcept nogil:
    """Hand the ranks out to the leaves, lowest first."""
    cdef int ranks[BLOCK]
    cdef unsigned int homes[BLOCK]
    cdef Py_ssize_t block, r, t, k, found, leaf, place, filled
    for block in range((source.size + BLOCK - 1) // BLOCK):
        # Looking the rows up apart from placing them lets the cache misses overlap.
        found = 0
        for r in range(block * BLOCK, min(source.size, (block + 1) * BLOCK)):
            t = source.times[r] + source.lag
            if t < source.size and slots[t] >= 0:
                ranks[found], homes[found] = <int>r, slots[t]
                found += 1
        for k in range(found):
            r, leaf, place = ranks[k], homes[k] // LEAF, homes[k] % LEAF
            filled = cursor[leaf]
            cursor[leaf] += 1
            column.rank[filled], column.member[filled] = <int>r, <int>place
        for k in range(found):
            place = starts[homes[k] // LEAF] + homes[k] % LEAF
            column.low[place], column.high[place] = source.low[ranks[k]], source.high[ranks[k]]


def count_leaves(const int[:, ::1] arranged, list batches, list subsets, const int[::1] starts,
                 Py_ssize_t ranks, int first_leaf, int stop_leaf, int64_t[:, ::1] counts):
    """Set zeroed counts[b, s] to the pairs, close in subset s, whose later leaf is in the range.

    `subsets` lists each subset as its length and then its columns; ranks are below `ranks`.
    """
    cdef Job job = Job(NULL, NULL, len(batches), counts.shape[1], &starts[0])
    cdef Py_ssize_t b, c, row = 0, points = starts[starts.shape[0] - 1]
    cdef Py_ssize_t below_size = ranks + 2 * LONG_RUN
    cdef Py_ssize_t chunks = stop_leaf * (LEAF // CHUNK)
    cdef Py_ssize_t kept = count_kept(batches, counts.shape[0], starts[stop_leaf])
    cdef int target
    cdef Column* column
    cdef void* memory = allocate(
        ALIGNMENT + job.n_subsets * sizeof(Subset) + 2 * len(subsets) * sizeof(int)
        + kept * (starts[stop_leaf] * sizeof(Bits) + chunks * sizeof(int))
        + job.n_columns * ((LEAF + 1 + CHUNK) * sizeof(Bits) + sizeof(Column) + 2 * below_size))
    cdef Bits* bits = <Bits*>((<uintptr_t>memory // ALIGNMENT + 1) * ALIGNMENT)
    cdef Bits* kept_sets = bits + job.n_columns * (LEAF + 1 + CHUNK)
    job.columns = <Column*>(kept_sets + kept * starts[stop_leaf])
    job.subsets = <Subset*>(job.columns + job.n_columns)
    cdef int* listed = <int*>(job.subsets + job.n_subsets)
    cdef int* open_columns = listed + len(subsets)
    cdef int* kept_sizes = open_columns + len(subsets)
    cdef uint16_t* below = <uint16_t*>(kept_sizes + kept * chunks)
    try:
        for c in range(len(subsets)):
            listed[c] = subsets[c]
        for c in range(job.n_columns):
            column = &job.columns[c]
            column.storage = &arranged[row, 0]
            column.batch_stride = arranged.shape[1] if batches[c] > 1 else 0
            row += <Py_ssize_t>batches[c]
            column.prefix = bits + c * (LEAF + 1 + CHUNK)
            column.below = below + c * below_size
            column.kept_sets = NULL
            if kept and not column.batch_stride:
                column.kept_sets, column.kept_sizes = kept_sets, kept_sizes
                kept_sets, kept_sizes = kept_sets + starts[stop_leaf], kept_sizes + chunks
        with nogil:
            read_subsets(&job, listed, open_columns)
            for target in range(first_leaf, stop_leaf):
                for b in range(counts.shape[0]):
                    for c in range(job.n_columns):
                        column = &job.columns[c]
                        if b == 0 or column.batch_stride:
                            column.arranged = view(column.storage + b * column.batch_stride, points)
                            index_leaf(column, starts[target], starts[target + 1] - starts[target])
                            if column.kept_sets:
                                memset(column.kept_sizes, -1, chunks * sizeof(int))
                    count_target(&job, target, &counts[b, 0])
            for b in range(counts.shape[0]):
                for c in range(job.n_subsets):
                    counts[b, c] //= 2  # each pair was met from both ends
    finally:
        free(memory)


cdef Py_ssize_t count_kept(list batches, Py_ssize_t batch, Py_ssize_t points):
    """How many columns keep their sets: all that serve a whole batch, if there is room."""
    cdef Py_ssize_t shared = batches.count(1) if batch > 1 else 0
    return shared if shared * points <= KEPT_SETS else 0


cdef void* allocate(size_t size) except NULL:
    cdef void* memory = malloc(size)
    if memory == NULL:
        raise MemoryError
    return memory


cdef void read_subsets(Job* job, const int* listed, int* open_columns) noexcept nogil:
    cdef int c, s, k, uses
    for s in range(job.n_subsets):
        job.subsets[s] = Subset(listed + 1, listed[0], 0, open_columns)
        open_columns += listed[0]
        listed += listed[0] + 1
    for c in range(job.n_columns):
        uses = 0
        for s in range(job.n_subsets):
            for k in range(job.subsets[s].n_members):
                uses += job.subsets[s].members[k] == c
        job.columns[c].in_every_subset = uses == job.n_subsets


cdef void index_leaf(Column* column, int start, int size) noexcept nogil:
    """Make a leaf the target: build its prefix sets, and the way from a rank to one of them."""
    cdef const int* rank = column.arranged.rank + start
    cdef const int* member = column.arranged.member + start
    cdef Bits* prefix = column.prefix
    cdef Py_ssize_t p
    cdef Bits lowest = bits_only(LEAF)
    for p in range(size):
        bits_store(prefix + p, lowest)
        lowest = bits_xor(lowest, bits_only(member[p]))
    bits_store(prefix + size, lowest)
    column.first_rank, column.last_rank = rank[0], rank[size - 1]
    if column.last_rank - column.first_rank < 6 * size:
        count_below(rank, size, column.below, SHORT_RUN)
    else:
        count_below(rank, size, column.below, LONG_RUN)


cdef inline void count_below(const int* rank, int size, uint16_t* below, int run) noexcept nogil:
    cdef Py_ssize_t p, k, end, r = 0, first = rank[0]
    for p in range(size):
        end = rank[p] - first + 1
        while r < end:  # a whole run at a time; the next point overwrites the excess
            for k in range(run):
                below[r + k] = <uint16_t>p
            r += run
        r = end
    below[r] = <uint16_t>size


cdef void count_target(Job* job, int target, int64_t* counts) noexcept nogil:
    """Count the target leaf against each earlier leaf, and against itself."""
    cdef int query, s, size = job.starts[target + 1] - job.starts[target]
    for query in range(target):
        if relate(job, query):
            count_query(job, query, size, 2, counts)
    relate(job, target)
    count_query(job, target, size, 1, counts)
    for s in range(job.n_subsets):
        counts[s] -= size  # each point found itself


cdef inline Relation relation(const Column* column, int query) noexcept nogil:
    cdef const Reach* reach = &column.arranged.reach[query]
    if reach.highest_high <= column.first_rank or reach.lowest_low > column.last_rank:
        return APART
    if reach.highest_low <= column.first_rank and reach.lowest_high > column.last_rank:
        return THROUGHOUT
    return PARTLY


cdef inline bint relate(Job* job, int query) noexcept nogil:
    """Settle what the two leaves' boxes can. False if no subset can have a close pair."""
    cdef int c, s, k
    cdef bint any_close = False
    cdef Column* column
    cdef Subset* subset
    for c in range(job.n_columns):
        column = &job.columns[c]
        column.relation = relation(column, query)
        if column.relation == APART and column.in_every_subset:
            return False
        column.wants_sets = column.wants_size = False
    for s in range(job.n_subsets):
        subset = &job.subsets[s]
        subset.n_open = 0
        for k in range(subset.n_members):
            c = subset.members[k]
            if job.columns[c].relation == APART:
                subset.n_open = -1
                break
            subset.open[subset.n_open] = c
            subset.n_open += job.columns[c].relation == PARTLY
        any_close |= subset.n_open >= 0
        for k in range(subset.n_open):
            job.columns[subset.open[k]].wants_size = True
            job.columns[subset.open[k]].wants_sets |= subset.n_open > 1
    return any_close


cdef inline int select_points(const Job* job, int query, int* points) noexcept nogil:
    """List the query leaf's points that reach the target's box in the columns always needed."""
    cdef int reaches[LEAF]
    cdef int c, i, first, last, found = 0
    cdef int start = job.starts[query], size = job.starts[query + 1] - start
    cdef const int* low
    cdef const int* high
    cdef bint whole = True
    for i in range(size):
        reaches[i], points[i] = 1, start + i
    for c in range(job.n_columns):
        if job.columns[c].in_every_subset and job.columns[c].relation == PARTLY:
            low, high = job.columns[c].arranged.low + start, job.columns[c].arranged.high + start
            first, last = job.columns[c].first_rank, job.columns[c].last_rank
            if (job.columns[c].arranged.reach[query].lowest_high <= first
                    or job.columns[c].arranged.reach[query].highest_low > last):
                whole = False
                for i in range(size):
                    reaches[i] &= (high[i] > first) & (low[i] <= last)
    if whole:
        return size
    for i in range(size):
        points[found] = start + i
        found += reaches[i]
    return found


cdef void count_query(Job* job, int query, int target_size, int weight,
                      int64_t* counts) noexcept nogil:
    cdef int points[LEAF + 1]
    cdef int c, s, size, done = 0, found = select_points(job, query, points)
    cdef int start = job.starts[query]
    cdef Subset* subset
    cdef Column* column
    cdef int* kept_size
    cdef bint whole = found == job.starts[query + 1] - start
    while done < found:
        size = min(<int>CHUNK, found - done)
        for c in range(job.n_columns):
            column = &job.columns[c]
            if not column.wants_size:
                continue
            if column.kept_sets and whole:
                column.sets, column.wants_sets = column.kept_sets + start + done, True
                kept_size = column.kept_sizes + (query * LEAF + done) // CHUNK
                if kept_size[0] < 0:
                    kept_size[0] = find_neighbors(column, points + done, size, whole)
                column.size = kept_size[0]
            else:
                column.sets = column.prefix + LEAF + 1
                column.size = find_neighbors(column, points + done, size, whole)
        for s in range(job.n_subsets):
            subset = &job.subsets[s]
            if subset.n_open == 0:
                counts[s] += weight * size * target_size
            elif subset.n_open == 1:
                counts[s] += weight * job.columns[subset.open[0]].size
            elif subset.n_open > 1:
                counts[s] += weight * count_common(job.columns, subset, size)
        done += size


cdef inline int clamp(int value, int most) noexcept nogil:
    cdef int least = 0
    return min(max(value, least), most)


cdef inline int find_neighbors(const Column* column, const int* points, int size,
                               bint consecutive) noexcept nogil:
    """Each point's neighbours in the target leaf: their total number and, if wanted, the sets."""
    cdef const int* low = column.arranged.low
    cdef const int* high = column.arranged.high
    cdef const uint16_t* below = column.below
    cdef const Bits* prefix = column.prefix
    cdef Bits* sets = column.sets
    cdef bint wants_sets = column.wants_sets
    cdef int first = column.first_rank, span = column.last_rank + 1 - first
    cdef Py_ssize_t i, start, stop, total = 0
    cdef unsigned int starts[CHUNK]
    cdef unsigned int stops[CHUNK]
    if consecutive:  # which the compiler vectorises
        low, high = low + points[0], high + points[0]
        for i in range(size):
            starts[i], stops[i] = clamp(low[i] - first, span), clamp(high[i] - first, span)
    else:
        for i in range(size):
            starts[i] = clamp(low[points[i]] - first, span)
            stops[i] = clamp(high[points[i]] - first, span)
    for i in range(size):
        start, stop = below[starts[i]], below[stops[i]]
        total += stop - start
        if wants_sets:
            bits_store(sets + i, bits_xor(bits_load(prefix + start), bits_load(prefix + stop)))
    return <int>total


cdef inline Bits both(const Bits* a, const Bits* b) noexcept nogil:
    return bits_and(bits_load(a), bits_load(b))


cdef inline int64_t count_common(const Column* columns, const Subset* subset,
                                 int size) noexcept nogil:
    """The neighbours that each point has in all of a subset's open columns, summed."""
    cdef Bits partial[CHUNK]
    cdef const Bits* left = columns[subset.open[0]].sets
    cdef const Bits* middle
    cdef const Bits* right = columns[subset.open[subset.n_open - 1]].sets
    cdef Tally tally = tally_zero()
    cdef Py_ssize_t i, k
    if subset.n_open == 2:
        for i in range(size):
            tally = tally_add(tally, both(left + i, right + i))
        return tally_total(tally)
    for k in range(1, subset.n_open - 2):
        middle = columns[subset.open[k]].sets
        for i in range(size):
            bits_store(partial + i, both(left + i, middle + i))
        left = partial
    middle = columns[subset.open[subset.n_open - 2]].sets
    for i in range(size):
        tally = tally_add(tally, bits_and(both(left + i, middle + i), bits_load(right + i)))
    return tally_total(tally)
