"""A sum of terms fed its own output, for a batch of replicates in step."""

cdef enum:
    LANES = 8  # replicates advanced together, since each alone must wait for its last value

cdef enum:  # the columns of `factors`
    DRIVER, STEPS, RELATION, ENDS_TERM


cdef inline double relate(double lag, int relation, double value) noexcept nogil:
    """In the order of terms.RELATIONS."""
    if relation == 0:
        return lag - value
    if relation == 1:
        return lag > value
    if relation == 2:
        return lag <= value
    return lag >= value if relation == 3 else lag < value


def iterate(double[:, ::1] series, const double[:, ::1] drivers, const Py_ssize_t[::1] times,
            const double[:, ::1] shocks, const double[::1] weights, const int[:, ::1] factors,
            const double[::1] values, double floor):
    """Overwrite series[:, times]. weights[0] is the intercept, and driver -1 is the series."""
    cdef Py_ssize_t group, lane, k, j, f, t, then, batch = series.shape[0]
    cdef int relation
    cdef double value
    cdef double total[LANES]
    cdef double term[LANES]
    cdef double* path[LANES]
    cdef const double* shock[LANES]
    with nogil:
        for group in range((batch + LANES - 1) // LANES):
            for lane in range(LANES):  # spare lanes repeat the last replicate
                path[lane] = &series[min(group * LANES + lane, batch - 1), 0]
                shock[lane] = &shocks[min(group * LANES + lane, batch - 1), 0]
                term[lane] = 1
            for k in range(times.shape[0]):
                t, j = times[k], 1
                for lane in range(LANES):
                    total[lane] = shock[lane][k]
                for f in range(factors.shape[0]):
                    then, relation, value = t - factors[f, STEPS], factors[f, RELATION], values[f]
                    if factors[f, DRIVER] < 0:
                        for lane in range(LANES):
                            term[lane] *= relate(path[lane][then], relation, value)
                    else:
                        value = relate(drivers[factors[f, DRIVER], then], relation, value)
                        for lane in range(LANES):
                            term[lane] *= value
                    if factors[f, ENDS_TERM]:
                        for lane in range(LANES):
                            total[lane] += weights[j] * term[lane]
                            term[lane] = 1
                        j += 1
                for lane in range(LANES):
                    value = weights[0] + total[lane]
                    path[lane][t] = floor if value < floor else value
