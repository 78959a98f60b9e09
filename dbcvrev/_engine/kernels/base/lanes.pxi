# `vec` holds as many doubles as this build's registers do. Cython takes it for a double, and the
# C compiler applies + - * / to each lane. `vmin` and `vmax` return b where a is NaN.

cimport cython
from libc.float cimport DBL_MAX, DBL_MIN
from libc.math cimport INFINITY, fabs, floor, frexp, ldexp, pow, sqrt
from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.stdlib cimport qsort
from libc.string cimport memcpy, memset

cdef extern from *:
    """
    #if defined(DBCVREV_SCALAR) || !defined(__GNUC__)  /* MSVC has no + - * / for vectors */
    #define USE_SCALAR
    #elif defined(__AVX512F__)
    #define USE_AVX512
    #elif defined(__AVX2__) && defined(__FMA__)
    #define USE_AVX2
    #elif defined(__SSE2__)
    #define USE_SSE2
    #elif defined(__aarch64__) && defined(__ARM_NEON)
    #define USE_NEON
    #else
    #define USE_SCALAR
    #endif

    #if defined(USE_AVX512)
    #include <immintrin.h>
    #define INSTRUCTIONS "avx512"
    #define LANES 8
    typedef __m512d vec;
    #define OP(name) _mm512_##name##_pd
    #define at_most(a, b) _mm512_cmp_pd_mask(a, b, _CMP_LE_OQ)
    #define if_below(a, b, x, y) OP(mask_blend)(_mm512_cmp_pd_mask(a, b, _CMP_LT_OQ), y, x)
    #define multiply_add OP(fmadd)

    #elif defined(USE_AVX2)
    #include <immintrin.h>
    #define INSTRUCTIONS "avx2"
    #define LANES 4
    typedef __m256d vec;
    #define OP(name) _mm256_##name##_pd
    #define at_most(a, b) OP(movemask)(OP(cmp)(a, b, _CMP_LE_OQ))
    #define if_below(a, b, x, y) OP(blendv)(y, x, OP(cmp)(a, b, _CMP_LT_OQ))
    #define multiply_add OP(fmadd)

    #elif defined(USE_SSE2)
    #include <immintrin.h>
    #define INSTRUCTIONS "sse2"
    #define LANES 2
    typedef __m128d vec;
    #define OP(name) _mm_##name##_pd
    #define at_most(a, b) OP(movemask)(OP(cmple)(a, b))
    #define if_below(a, b, x, y) OP(or)(OP(and)(OP(cmplt)(a, b), x), OP(andnot)(OP(cmplt)(a, b), y))
    #define multiply_add(a, b, c) ((a) * (b) + (c))

    #elif defined(USE_NEON)
    #include <arm_neon.h>
    #define INSTRUCTIONS "neon"
    #define LANES 2
    typedef float64x2_t vec;
    #define OP(name) lanes_##name
    #define lanes_set1 vdupq_n_f64
    #define lanes_loadu vld1q_f64
    #define lanes_storeu vst1q_f64
    #define lanes_sqrt vsqrtq_f64
    #define if_below(a, b, x, y) vbslq_f64(vcltq_f64(a, b), x, y)
    #define multiply_add(a, b, c) vfmaq_f64(c, a, b)
    static inline unsigned at_most(vec a, vec b) {
        const uint64x2_t bits = {1, 2};
        return (unsigned)vaddvq_u64(vandq_u64(vcleq_f64(a, b), bits));
    }

    #else
    #define INSTRUCTIONS "scalar"
    #define LANES 1
    typedef double vec;
    #define OP(name) lanes_##name
    #define lanes_set1(x) ((double)(x))
    #define lanes_loadu(p) (*(p))
    #define lanes_storeu(p, v) (*(p) = (v))
    #define lanes_sqrt sqrt
    #define at_most(a, b) ((a) <= (b))
    #define if_below(a, b, x, y) ((a) < (b) ? (x) : (y))
    #define multiply_add(a, b, c) ((a) * (b) + (c))
    #endif

    #if defined(USE_NEON) || defined(USE_SCALAR)
    /* As on x86. NEON's own minimum and maximum treat NaN and -0 differently. */
    static inline vec lanes_min(vec a, vec b) { return if_below(a, b, a, b); }
    static inline vec lanes_max(vec a, vec b) { return if_below(b, a, a, b); }
    #endif

    #ifdef _MSC_VER
    #include <intrin.h>
    #pragma fp_contract(off)
    #define prefetch(p) ((void)0)
    static inline int lowest_bit(unsigned long long bits) {
        unsigned long at;  /* Only the 32-bit scan exists on every processor. */
        if (_BitScanForward(&at, (unsigned long)bits)) return (int)at;
        _BitScanForward(&at, (unsigned long)(bits >> 32));
        return (int)at + 32;
    }
    #else
    #define lowest_bit __builtin_ctzll
    #define prefetch __builtin_prefetch
    #undef CYTHON_INLINE
    #define CYTHON_INLINE inline __attribute__((always_inline))
    #endif
    """
    ctypedef double vec
    const char* INSTRUCTIONS
    enum:
        LANES
        PARTS "(8 / LANES)"
    vec splat "OP(set1)"(double) noexcept nogil
    vec load "OP(loadu)"(const double*) noexcept nogil
    void store "OP(storeu)"(double*, vec) noexcept nogil
    vec vmin "OP(min)"(vec a, vec b) noexcept nogil
    vec vmax "OP(max)"(vec a, vec b) noexcept nogil
    vec vsqrt "OP(sqrt)"(vec) noexcept nogil
    vec multiply_add(vec, vec, vec) noexcept nogil
    vec if_below(vec a, vec b, vec then, vec otherwise) noexcept nogil
    unsigned at_most(vec a, vec b) noexcept nogil  # a bit for each lane
    int lowest_bit(uint64_t) noexcept nogil
    void prefetch(const void*) noexcept nogil

instructions = INSTRUCTIONS.decode("ascii")

# Loops advance by a PANEL of 8 values, PARTS vectors, in every build. Sums keep 8 partial totals,
# so their order does not depend on the width of a register. PANEL is defined in setup.py.

ctypedef Py_ssize_t index

cdef uint64_t SCRAMBLE = 6364136223846793005ULL  # Knuth's multiplier, for sampling and hashing


cdef inline index padded(index count) noexcept nogil:
    return (count + PANEL - 1) & -PANEL


cdef inline double lesser(double a, double b) noexcept nogil:
    return a if a < b else b


cdef inline double greater(double a, double b) noexcept nogil:
    return a if a > b else b


cdef inline double median_of_three(const double* v) noexcept nogil:
    return greater(lesser(v[0], v[1]), lesser(greater(v[0], v[1]), v[2]))


cdef inline vec lanes_or_one(const double* values, bint lanes) noexcept nogil:
    return load(values) if lanes else splat(values[0])


cdef inline void add_to(double* totals, vec values) noexcept nogil:
    store(totals, load(totals) + values)


cdef inline void set_panel(vec* panel, double value) noexcept nogil:
    cdef int h
    for h in range(PARTS):
        panel[h] = splat(value)


cdef inline double panel_sum(const vec* panel) noexcept nogil:
    cdef double v[PANEL]
    cdef int h
    for h in range(PARTS):
        store(v + h * LANES, panel[h])
    return ((v[0] + v[4]) + (v[2] + v[6])) + ((v[1] + v[5]) + (v[3] + v[7]))


cdef inline double panel_min(const vec* panel) noexcept nogil:
    cdef double v[LANES]
    cdef vec least = panel[0]
    cdef int h
    for h in range(1, PARTS):
        least = vmin(least, panel[h])
    store(v, least)
    for h in range(LANES // 2):
        v[h] = lesser(v[h], v[h + LANES // 2])
    for h in range(1, LANES // 2):
        v[0] = lesser(v[0], v[h])
    return v[0]


cdef inline double panel_max(const vec* panel) noexcept nogil:
    cdef vec negated[PARTS]
    cdef int h
    for h in range(PARTS):
        negated[h] = -panel[h]
    return -panel_min(negated)


cdef inline double least_of(const double* values, index count) noexcept nogil:
    """The minimum of whole panels."""
    cdef vec least[PARTS]
    cdef index j
    cdef int h
    set_panel(least, INFINITY)
    for j in range(0, count, PANEL):
        for h in range(PARTS):
            least[h] = vmin(load(values + j + h * LANES), least[h])
    return panel_min(least)


cdef inline unsigned lanes_at_most(const double* panel, double limit) noexcept nogil:
    cdef unsigned mask = 0
    cdef int h
    for h in range(PARTS):
        mask |= at_most(load(panel + h * LANES), splat(limit)) << (h * LANES)
    return mask


cdef inline void fill(double* values, index count, double value) noexcept nogil:
    cdef index j
    for j in range(count):
        values[j] = value


# The bits of a positive double rise with its logarithm.
cdef inline int64_t to_bits(double value) noexcept nogil:
    cdef int64_t bits = 0
    memcpy(&bits, &value, 8)
    return bits


cdef inline double from_bits(int64_t bits) noexcept nogil:
    cdef double value = 0
    memcpy(&value, &bits, 8)
    return value


cdef inline double just_below(double value) noexcept nogil:
    return from_bits(to_bits(value) - 1) if value > 0 else -1
