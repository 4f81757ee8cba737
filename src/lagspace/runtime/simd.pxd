cdef extern from "simd.h" nogil:
    bint cpu_has_avx2()
    bint cpu_has_avx512()
    unsigned int flush_denormals()
    void restore_denormals(unsigned int mode)
    int count_within8(const double* values, double base, double radius)

    ctypedef struct Bits:
        pass
    Bits bits_load(const void* source)
    void bits_store(void* target, Bits a)
    Bits bits_and(Bits a, Bits b)
    Bits bits_xor(Bits a, Bits b)
    Bits bits_only(int point)
    Bits bits_add(Bits a, Bits b)

    ctypedef struct Tally:
        pass
    Tally tally_zero()
    Tally tally_add(Tally tally, Bits a)
    long long tally_total(Tally tally)

    ctypedef struct Lanes:
        pass
    Lanes load(const double* source)
    void store(double* target, Lanes a)
    Lanes each(double value)
    Lanes add(Lanes a, Lanes b)
    Lanes subtract(Lanes a, Lanes b)
    Lanes multiply(Lanes a, Lanes b)
    Lanes divide(Lanes a, Lanes b)
    Lanes multiply_add(Lanes a, Lanes b, Lanes c)
    Lanes smaller(Lanes a, Lanes b)
    Lanes larger(Lanes a, Lanes b)
    Lanes shift_to_exponent(Lanes a)

cdef enum:
    LANES = 8
