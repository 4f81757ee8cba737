"""The search's two inner loops: over the rows for thresholds, and over the candidate terms."""

from libc.math cimport INFINITY

import numpy as np


def moments(const int[:, ::1] bins, const double[:, ::1] lags, const double[:, ::1] cuts,
            const double[::1] weights, const double[:, ::1] partners, Py_ssize_t powers):
    """Σ weight (lag - cut)^power partner, as (power, lag, cut, side, partner).

    Side 0 sums the rows above the cut, and side 1 the rest. A row's bin counts the cuts below it.
    """
    cdef Py_ssize_t k, i, b, p, j, low, count = cuts.shape[1], width = partners.shape[1]
    cdef double weight, above, below
    cdef double* cell
    cdef const double* partner
    found = np.empty((powers, bins.shape[0], count, 2, width))
    cdef double[:, :, :, :, ::1] sums = found
    cdef double[:, :, :, ::1] binned = np.zeros((bins.shape[0], count + 1, powers, width))
    with nogil:
        for k in range(bins.shape[0]):
            for i in range(bins.shape[1]):
                weight, cell, partner = weights[i], &binned[k, bins[k, i], 0, 0], &partners[i, 0]
                for p in range(powers):
                    for j in range(width):
                        cell[p * width + j] += weight * partner[j]
                    weight *= lags[k, i]
            for p in range(powers):
                for j in range(width):
                    above = below = 0
                    for b in range(count):
                        above += binned[k, count - b, p, j]
                        below += binned[k, b, p, j]
                        sums[p, k, count - 1 - b, 0, j], sums[p, k, b, 1, j] = above, below
            for low in range(powers - 1):  # Horner's shift, from powers of the lag to lag - cut
                for p in range(powers - 1, low, -1):
                    for b in range(count):
                        for j in range(width):
                            sums[p, k, b, 0, j] -= cuts[k, b] * sums[p - 1, k, b, 0, j]
                            sums[p, k, b, 1, j] -= cuts[k, b] * sums[p - 1, k, b, 1, j]
    return found


def exchanges(const double[:, ::1] along, const double[:, ::1] freed, const double[::1] norms,
              unfixed, const double[::1] overlaps, const double[::1] lost,
              const double[::1] discounts, double rss, double floor, double new):
    """For each candidate, the least discounted RSS with it in place of a term, and which term.

    along[:, p] is candidate p in an orthonormal basis of the model's terms, and overlaps[p] its
    product with the residuals. Of its squared length, norms[p], the fixed columns leave unfixed[p].
    Dropping term j frees one direction, in which the candidate has freed[j, p] and the target
    lost[j].
    """
    cdef Py_ssize_t j, p, count = norms.shape[0]
    cdef double base, length, overlap, left
    rests, found, which = np.array(unfixed), np.full(count, INFINITY), np.zeros(count, np.intc)
    cdef double[::1] rest = rests, best = found
    cdef int[::1] out = which
    with nogil:
        for j in range(along.shape[0]):
            for p in range(count):
                rest[p] -= along[j, p] * along[j, p]
        for j in range(freed.shape[0]):
            # Round-off must not hide an exact fit.
            base = (rss + lost[j] * lost[j]) * (1 - 1e-12)
            for p in range(count):
                length = rest[p] + freed[j, p] * freed[j, p]
                overlap = overlaps[p] + lost[j] * freed[j, p]
                left = base - overlap * overlap / length
                left = discounts[j] * (left if left > floor else floor)
                if left < best[p] and length > new * norms[p]:
                    best[p], out[p] = left, j
    return found, which
