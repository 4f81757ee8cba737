/* Instruction-set primitives. A kernel is written once on these, and compiled for each set. */
#ifndef LAGSPACE_SIMD_H
#define LAGSPACE_SIMD_H

#include <stdint.h>
#include <string.h>

#if defined(_MSC_VER) && defined(_M_X64)
#include <intrin.h>
static inline int cpu_has_avx2(void) {
    const int fma_popcnt_osxsave_avx = 1 << 12 | 1 << 23 | 1 << 27 | 1 << 28;
    int basic[4], extended[4];
    __cpuid(basic, 1);
    if ((basic[2] & fma_popcnt_osxsave_avx) != fma_popcnt_osxsave_avx) return 0;
    __cpuidex(extended, 7, 0);
    return (_xgetbv(0) & 6) == 6 && (extended[1] & 1 << 5);
}
static inline int cpu_has_avx512(void) {
    const unsigned bmi2_f_dq_cd_bw_vl = 1u << 8 | 1u << 16 | 1u << 17 | 1u << 28 | 3u << 30;
    int extended[4];
    __cpuidex(extended, 7, 0);
    return (_xgetbv(0) & 0xe6) == 0xe6 && (extended[2] & 1 << 14) &&
           (extended[1] & bmi2_f_dq_cd_bw_vl) == bmi2_f_dq_cd_bw_vl;
}
#elif defined(__x86_64__)
static inline int cpu_has_avx2(void) {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
           __builtin_cpu_supports("popcnt");
}
static inline int cpu_has_avx512(void) {
    return __builtin_cpu_supports("avx512vpopcntdq") && __builtin_cpu_supports("avx512bw") &&
           __builtin_cpu_supports("avx512vl");
}
#else
static inline int cpu_has_avx2(void) { return 0; }
static inline int cpu_has_avx512(void) { return 0; }
#endif

#ifdef __AVX2__
#include <immintrin.h>
#endif

/* Bits: a set of up to 512 points. Tally: a running count of the members of many sets.
   bits_only: the set of one point, or for 512 the empty set.
   bits_add: the same 64 bytes, added as sixteen integers.
   count_within8: how many of eight values exceed `base` by at most `radius`. */
#if defined(__AVX512F__)

typedef __m512i Bits;
typedef __m512i Tally;

static inline Bits bits_load(const void *from) { return _mm512_loadu_si512(from); }
static inline void bits_store(void *to, Bits a) { _mm512_storeu_si512(to, a); }
static inline Bits bits_and(Bits a, Bits b) { return _mm512_and_si512(a, b); }
static inline Bits bits_xor(Bits a, Bits b) { return _mm512_xor_si512(a, b); }
static inline Bits bits_only(int point) {
    const __m512i first = _mm512_setr_epi64(0, 64, 128, 192, 256, 320, 384, 448);
    __m512i shifts = _mm512_sub_epi64(_mm512_set1_epi64(point), first);
    return _mm512_sllv_epi64(_mm512_set1_epi64(1), shifts);
}
static inline Bits bits_add(Bits a, Bits b) { return _mm512_add_epi32(a, b); }
static inline Tally tally_zero(void) { return _mm512_setzero_si512(); }
static inline Tally tally_add(Tally tally, Bits a) {
    return _mm512_add_epi64(tally, _mm512_popcnt_epi64(a));
}
static inline int64_t tally_total(Tally tally) { return _mm512_reduce_add_epi64(tally); }
static inline int count_within8(const double *values, double base, double radius) {
    __m512d gaps = _mm512_sub_pd(_mm512_loadu_pd(values), _mm512_set1_pd(base));
    return _mm_popcnt_u32(_mm512_cmp_pd_mask(gaps, _mm512_set1_pd(radius), _CMP_LE_OQ));
}

#elif defined(__AVX2__)

typedef struct { __m256i low, high; } Bits;
typedef __m256i Tally;

static inline Bits bits_load(const void *from) {
    const __m256i *half = (const __m256i *)from;
    return (Bits){_mm256_loadu_si256(half), _mm256_loadu_si256(half + 1)};
}
static inline void bits_store(void *to, Bits a) {
    _mm256_storeu_si256((__m256i *)to, a.low);
    _mm256_storeu_si256((__m256i *)to + 1, a.high);
}
static inline Bits bits_and(Bits a, Bits b) {
    return (Bits){_mm256_and_si256(a.low, b.low), _mm256_and_si256(a.high, b.high)};
}
static inline Bits bits_xor(Bits a, Bits b) {
    return (Bits){_mm256_xor_si256(a.low, b.low), _mm256_xor_si256(a.high, b.high)};
}
static inline Bits bits_only(int point) {
    const __m256i one = _mm256_set1_epi64x(1), first = _mm256_setr_epi64x(0, 64, 128, 192);
    __m256i shifts = _mm256_sub_epi64(_mm256_set1_epi64x(point), first);
    return (Bits){_mm256_sllv_epi64(one, shifts),
                  _mm256_sllv_epi64(one, _mm256_sub_epi64(shifts, _mm256_set1_epi64x(256)))};
}
static inline Bits bits_add(Bits a, Bits b) {
    return (Bits){_mm256_add_epi32(a.low, b.low), _mm256_add_epi32(a.high, b.high)};
}
static inline __m256i ones_in_bytes(__m256i a) {
    const __m256i nibble = _mm256_set1_epi8(15);
    const __m256i ones = _mm256_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4,
                                          0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4);
    return _mm256_add_epi8(
        _mm256_shuffle_epi8(ones, _mm256_and_si256(a, nibble)),
        _mm256_shuffle_epi8(ones, _mm256_and_si256(_mm256_srli_epi16(a, 4), nibble)));
}
static inline Tally tally_zero(void) { return _mm256_setzero_si256(); }
static inline Tally tally_add(Tally tally, Bits a) {
    __m256i bytes = _mm256_add_epi8(ones_in_bytes(a.low), ones_in_bytes(a.high));
    return _mm256_add_epi64(tally, _mm256_sad_epu8(bytes, _mm256_setzero_si256()));
}
static inline int64_t tally_total(Tally tally) {
    int64_t part[4];
    _mm256_storeu_si256((__m256i *)part, tally);
    return part[0] + part[1] + part[2] + part[3];
}
static inline int count_within4(const double *values, double base, double radius) {
    __m256d gaps = _mm256_sub_pd(_mm256_loadu_pd(values), _mm256_set1_pd(base));
    return _mm_popcnt_u32(
        _mm256_movemask_pd(_mm256_cmp_pd(gaps, _mm256_set1_pd(radius), _CMP_LE_OQ)));
}
static inline int count_within8(const double *values, double base, double radius) {
    return count_within4(values, base, radius) + count_within4(values + 4, base, radius);
}

#else

typedef struct { uint64_t word[8]; } Bits;
typedef int64_t Tally;

static inline Bits bits_load(const void *from) {
    Bits a;
    memcpy(&a, from, sizeof a);
    return a;
}
static inline void bits_store(void *to, Bits a) { memcpy(to, &a, sizeof a); }
static inline Bits bits_and(Bits a, Bits b) {
    for (int i = 0; i < 8; i++) a.word[i] &= b.word[i];
    return a;
}
static inline Bits bits_xor(Bits a, Bits b) {
    for (int i = 0; i < 8; i++) a.word[i] ^= b.word[i];
    return a;
}
static inline Bits bits_only(int point) {
    static const uint64_t word[16] = {0, 0, 0, 0, 0, 0, 0, 0, 1};
    Bits a = bits_load(word + 8 - (point >> 6));
    for (int i = 0; i < 8; i++) a.word[i] <<= point & 63;
    return a;
}
static inline Bits bits_add(Bits a, Bits b) {
    uint32_t x[16], y[16];
    memcpy(x, &a, sizeof x);
    memcpy(y, &b, sizeof y);
    for (int i = 0; i < 16; i++) x[i] += y[i];
    return bits_load(x);
}
static inline Tally tally_zero(void) { return 0; }
/* Not the popcount builtin: at the x86-64 baseline that is a library call. */
static inline Tally tally_add(Tally tally, Bits a) {
    uint64_t bytes = 0;
    for (int i = 0; i < 8; i++) {
        uint64_t v = a.word[i] - (a.word[i] >> 1 & 0x5555555555555555u);
        v = (v & 0x3333333333333333u) + (v >> 2 & 0x3333333333333333u);
        bytes += (v + (v >> 4)) & 0x0f0f0f0f0f0f0f0fu;
    }
    bytes = (bytes + (bytes >> 8)) & 0x00ff00ff00ff00ffu;
    return tally + (int64_t)(bytes * 0x0001000100010001u >> 48);
}
static inline int64_t tally_total(Tally tally) { return tally; }
static inline int count_within8(const double *values, double base, double radius) {
    int count = 0;
    for (int i = 0; i < 8; i++) count += values[i] - base <= radius;
    return count;
}

#endif

/* Lanes: eight doubles, worked on together. */
#if defined(__AVX512F__)

typedef __m512d Lanes;

#define LANEWISE(name, operation, expression) \
    static inline Lanes name(Lanes a, Lanes b) { return _mm512_##operation##_pd(a, b); }
static inline Lanes load(const double *from) { return _mm512_loadu_pd(from); }
static inline void store(double *to, Lanes a) { _mm512_storeu_pd(to, a); }
static inline Lanes each(double value) { return _mm512_set1_pd(value); }
static inline Lanes multiply_add(Lanes a, Lanes b, Lanes c) { return _mm512_fmadd_pd(a, b, c); }
static inline Lanes shift_to_exponent(Lanes a) {
    return _mm512_castsi512_pd(_mm512_slli_epi64(_mm512_castpd_si512(a), 52));
}

#elif defined(__AVX2__)

typedef struct { __m256d low, high; } Lanes;

#define LANEWISE(name, operation, expression) \
    static inline Lanes name(Lanes a, Lanes b) { \
        return (Lanes){_mm256_##operation##_pd(a.low, b.low), \
                       _mm256_##operation##_pd(a.high, b.high)}; \
    }
static inline Lanes load(const double *from) {
    return (Lanes){_mm256_loadu_pd(from), _mm256_loadu_pd(from + 4)};
}
static inline void store(double *to, Lanes a) {
    _mm256_storeu_pd(to, a.low);
    _mm256_storeu_pd(to + 4, a.high);
}
static inline Lanes each(double value) {
    return (Lanes){_mm256_set1_pd(value), _mm256_set1_pd(value)};
}
static inline Lanes multiply_add(Lanes a, Lanes b, Lanes c) {
    return (Lanes){_mm256_fmadd_pd(a.low, b.low, c.low), _mm256_fmadd_pd(a.high, b.high, c.high)};
}
static inline Lanes shift_to_exponent(Lanes a) {
    return (Lanes){_mm256_castsi256_pd(_mm256_slli_epi64(_mm256_castpd_si256(a.low), 52)),
                   _mm256_castsi256_pd(_mm256_slli_epi64(_mm256_castpd_si256(a.high), 52))};
}

#else

typedef struct { double lane[8]; } Lanes;

#define LANEWISE(name, operation, expression) \
    static inline Lanes name(Lanes a, Lanes b) { \
        for (int i = 0; i < 8; i++) { \
            double x = a.lane[i], y = b.lane[i]; \
            a.lane[i] = expression; \
        } \
        return a; \
    }
static inline Lanes load(const double *from) {
    Lanes a;
    memcpy(&a, from, sizeof a);
    return a;
}
static inline void store(double *to, Lanes a) { memcpy(to, &a, sizeof a); }
static inline Lanes each(double v) { return (Lanes){{v, v, v, v, v, v, v, v}}; }
static inline Lanes multiply_add(Lanes a, Lanes b, Lanes c) {
    for (int i = 0; i < 8; i++) c.lane[i] += a.lane[i] * b.lane[i];
    return c;
}
static inline Lanes shift_to_exponent(Lanes a) {
    uint64_t bits[8];
    memcpy(bits, &a, sizeof a);
    for (int i = 0; i < 8; i++) bits[i] <<= 52;
    memcpy(&a, bits, sizeof a);
    return a;
}

#endif

LANEWISE(add, add, x + y)
LANEWISE(subtract, sub, x - y)
LANEWISE(multiply, mul, x * y)
LANEWISE(divide, div, x / y)
LANEWISE(smaller, min, x < y ? x : y)
LANEWISE(larger, max, x > y ? x : y)

/* Denormal results are very slow on x86. Returns the mode to restore. */
#if defined(__x86_64__) || defined(_M_X64)
#include <xmmintrin.h>
static inline unsigned flush_denormals(void) {
    unsigned mode = _mm_getcsr();
    _mm_setcsr(mode | 0x8000);
    return mode;
}
static inline void restore_denormals(unsigned mode) { _mm_setcsr(mode); }
#else
static inline unsigned flush_denormals(void) { return 0; }
static inline void restore_denormals(unsigned mode) { (void)mode; }
#endif

#endif
