"""The running sums behind the search for a cut."""

from numpy import zeros


def spanned(const double[:, ::1] basis, const Py_ssize_t[::1] order, const double[::1] regressor):
    """The squared length, along the rows of `basis`, of a regressor cut off after each value."""
    cdef Py_ssize_t i, k
    cdef double[::1] lengths = zeros(order.shape[0])
    cdef double overlap
    with nogil:
        for k in range(basis.shape[0]):
            overlap = 0
            for i in range(order.shape[0]):
                overlap += regressor[i] * basis[k, order[i]]
                lengths[i] += overlap * overlap
    return lengths.base
