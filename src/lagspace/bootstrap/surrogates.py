"""Random stand-ins for some values. Each function returns a batch, (size, len(values))."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from lagspace.runtime.types import Floats
from lagspace.runtime.workers import checkpoint

Number = TypeVar("Number", bound=np.number)

IAAFT_ROUNDS = 100


def shuffled(values: NDArray[Number], generator: np.random.Generator, size: int) -> NDArray[Number]:
    """The same values in a random order."""
    batch = np.tile(values, (size, 1))
    return generator.permuted(batch, axis=1, out=batch)


def flipped(values: NDArray[Number], generator: np.random.Generator, size: int) -> NDArray[Number]:
    """Each value with a random sign."""
    octets = generator.integers(256, size=(size, (len(values) + 7) // 8), dtype=np.uint8)
    signs = 1 - 2 * np.unpackbits(octets, axis=1, count=len(values)).view(np.int8)
    return np.asarray(signs * values)


def phase_randomized(values: Floats, generator: np.random.Generator, size: int) -> Floats:
    """Gaussian series with the power spectrum of the values, or of each of a batch."""
    spectrum, length = np.fft.rfft(values), values.shape[-1]
    # White noise has uniform phases, and real ones just where a real series must.
    turns = np.fft.rfft(generator.standard_normal((size, length)))
    turns /= np.abs(turns)
    turns[:, 0] = 1
    return np.fft.irfft(spectrum * turns, length)


def iaaft(values: Floats, generator: np.random.Generator, size: int) -> Floats:
    """The same values, ordered to give nearly the same power spectrum (Schreiber & Schmitz)."""
    values = np.broadcast_to(values, (size, values.shape[-1]))
    amplitudes = np.abs(np.fft.rfft(values - values.mean(axis=1, keepdims=True)))
    batch, ascending, moving = generator.permuted(values, axis=1), np.sort(values), np.arange(size)
    for _ in range(IAAFT_ROUNDS):
        checkpoint()
        spectra = np.fft.rfft(batch[moving])
        spectra *= amplitudes[moving] / np.maximum(np.abs(spectra), np.finfo(float).tiny ** 0.5)
        ranked = in_order_of(np.fft.irfft(spectra, values.shape[1]), ascending[moving])
        changed = (ranked != batch[moving]).any(axis=1)
        batch[moving] = ranked
        moving = moving[changed]
        if not len(moving):
            break
    return batch


def in_order_of(batch: Floats, ascending: Floats) -> Floats:
    """Sorted values, put in the order of each series in a batch."""
    ranked = np.empty(batch.shape)
    np.put_along_axis(ranked, batch.argsort(), ascending, axis=-1)
    return ranked
