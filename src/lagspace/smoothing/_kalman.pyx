"""The Kalman filter of a structural model: level, slope, drift, transient and coefficients."""

from libc.math cimport isnan, log

cdef enum:
    LEVEL, SLOPE, DRIFT, TRANSIENT, COEFFICIENTS

#: The variance of a level that has not been seen yet.
cdef double DIFFUSE = 1e7


cdef inline void advance(double* state, Py_ssize_t step, double damping,
                         double memory) noexcept nogil:
    """One step in time, of a state whose entries are `step` apart."""
    state[LEVEL * step] += state[SLOPE * step] + state[DRIFT * step]
    state[SLOPE * step] *= damping
    state[TRANSIENT * step] *= memory


def run(const double[::1] values, const double[:, ::1] columns, const double[:, ::1] turns,
        const double[:, ::1] priors, const double[:, ::1] shocks, const double[:, ::1] decays,
        const double[::1] noises, const Py_ssize_t[::1] origins, double[::1] scratch,
        double[:, :, ::1] states, double[:, ::1] sums):
    """For each model: its state before each origin, and the sums that give its likelihood.

    The coefficients multiply a cosine and a sine for each row of `turns`, and then `columns`.
    """
    cdef Py_ssize_t model, t, i, j, origin, seen, size = priors.shape[1]
    cdef Py_ssize_t first_column = COEFFICIENTS + 2 * turns.shape[0]
    cdef double* state = &scratch[0]
    cdef double* loading = state + size
    cdef double* gain = loading + size
    cdef double* covariance = gain + size
    cdef double* wave
    cdef double error, variance, factor, damping, memory
    with nogil:
        for model in range(priors.shape[0]):
            damping, memory, origin, seen = decays[model, 0], decays[model, 1], 0, 0
            for i in range(size * (size + 3)):
                state[i] = 0
            for i in range(size):
                covariance[i * size + i] = priors[model, i]
            covariance[LEVEL] = DIFFUSE
            loading[LEVEL] = loading[TRANSIENT] = 1
            for i in range(turns.shape[0]):
                loading[COEFFICIENTS + 2 * i] = 1
            for t in range(values.shape[0] + 1):
                if origin < origins.shape[0] and origins[origin] == t:
                    for i in range(size):
                        states[model, origin, i] = state[i]
                    origin += 1
                if t == values.shape[0]:
                    break
                for i in range(columns.shape[1]):
                    loading[first_column + i] = columns[t, i]
                error, variance = values[t], noises[model]
                for i in range(size):
                    error -= loading[i] * state[i]
                    gain[i] = 0
                if not isnan(error):
                    for i in range(size):
                        factor = loading[i]
                        for j in range(size):
                            gain[j] += factor * covariance[i * size + j]
                    for i in range(size):
                        variance += loading[i] * gain[i]
                    for i in range(size):
                        factor = gain[i] / variance
                        state[i] += factor * error
                        for j in range(size):
                            covariance[i * size + j] -= factor * gain[j]
                    if seen:  # the first value only fixes the level
                        sums[model, 0] += error * error / variance
                        sums[model, 1] += log(variance)
                    seen = 1
                advance(state, 1, damping, memory)
                for i in range(size):
                    advance(covariance + i, size, damping, memory)
                for i in range(size):
                    advance(covariance + i * size, 1, damping, memory)
                    covariance[i * size + i] += shocks[model, i]
                for i in range(turns.shape[0]):
                    wave = loading + COEFFICIENTS + 2 * i
                    wave[0], wave[1] = (wave[0] * turns[i, 0] - wave[1] * turns[i, 1],
                                        wave[1] * turns[i, 0] + wave[0] * turns[i, 1])
