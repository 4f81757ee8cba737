"""What this processor can run."""

from lagspace.runtime.simd cimport cpu_has_avx2, cpu_has_avx512


def vector_level():
    """0 for the portable builds alone, 1 for AVX2 too, and 2 for AVX-512 as well."""
    return 1 + cpu_has_avx512() if cpu_has_avx2() else 0
