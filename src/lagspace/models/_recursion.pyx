"""A polynomial fed its own output, for a batch of replicates in step."""

cdef enum:
    LANES = 8  # replicates advanced together, since each alone must wait for its last value


def iterate(double[:, ::1] series, const Py_ssize_t[::1] rows, const double[:, ::1] shocks,
            double intercept, const double[::1] coefficients, const int[:, ::1] factors):
    """Overwrite series[:, rows]. factors[j] lists the lags that term j multiplies, then zeros."""
    cdef Py_ssize_t group, lane, k, j, f, t, lag, batch = series.shape[0]
    cdef double total[LANES]
    cdef double term[LANES]
    cdef double* path[LANES]
    cdef const double* shock[LANES]
    with nogil:
        for group in range((batch + LANES - 1) // LANES):
            for lane in range(LANES):  # spare lanes repeat the last replicate
                path[lane] = &series[min(group * LANES + lane, batch - 1), 0]
                shock[lane] = &shocks[min(group * LANES + lane, batch - 1), 0]
            for k in range(rows.shape[0]):
                t = rows[k]
                for lane in range(LANES):
                    total[lane] = intercept + shock[lane][k]
                for j in range(factors.shape[0]):
                    for lane in range(LANES):
                        term[lane] = coefficients[j] * path[lane][t - factors[j, 0]]
                    for f in range(1, factors.shape[1]):
                        lag = factors[j, f]
                        if lag:
                            for lane in range(LANES):
                                term[lane] *= path[lane][t - lag]
                    for lane in range(LANES):
                        total[lane] += term[lane]
                for lane in range(LANES):
                    path[lane][t] = total[lane]
