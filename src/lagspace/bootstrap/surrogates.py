"""Random stand-ins for some values. Each function returns a batch, (size, len(values))."""

import numpy as np

from lagspace.runtime.types import Floats
from lagspace.runtime.workers import checkpoint

IAAFT_ROUNDS = 100


def shuffled(values: Floats, generator: np.random.Generator, size: int) -> Floats:
    """The same values in a random order."""
    batch = np.tile(values, (size, 1))
    return generator.permuted(batch, axis=1, out=batch)


def flipped(values: Floats, generator: np.random.Generator, size: int) -> Floats:
    """Each value with a random sign."""
    octets = generator.integers(256, size=(size, (len(values) + 7) // 8), dtype=np.uint8)
    signs = 1 - 2 * np.unpackbits(octets, axis=1, count=len(values)).view(np.int8)
    return signs * values


def phase_randomized(values: Floats, generator: np.random.Generator, size: int) -> Floats:
    """Gaussian series with the same power spectrum."""
    spectrum = np.fft.rfft(values)
    # White noise has uniform phases, and real ones just where a real series must.
    turns = np.fft.rfft(generator.standard_normal((size, len(values))))
    turns /= np.abs(turns)
    turns[:, 0] = 1
    return np.fft.irfft(spectrum * turns, len(values))


def iaaft(values: Floats, generator: np.random.Generator, size: int) -> Floats:
    """The same values, ordered to give nearly the same power spectrum (Schreiber & Schmitz)."""
    amplitudes, ascending = np.abs(np.fft.rfft(values - values.mean())), np.sort(values)
    batch, moving = shuffled(values, generator, size), np.arange(size)
    for _ in range(IAAFT_ROUNDS):
        checkpoint()
        spectra = np.fft.rfft(batch[moving])
        spectra *= amplitudes / np.maximum(np.abs(spectra), np.finfo(float).tiny ** 0.5)
        ranked = np.empty((len(moving), len(values)))
        np.put_along_axis(ranked, np.fft.irfft(spectra, len(values)).argsort(), ascending, axis=1)
        changed = (ranked != batch[moving]).any(axis=1)
        batch[moving] = ranked
        moving = moving[changed]
        if not len(moving):
            break
    return batch
