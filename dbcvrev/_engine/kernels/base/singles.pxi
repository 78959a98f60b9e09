# `fvec` is the float32 counterpart of `vec`, with the same rule for NaN. Such arithmetic only ever
# bounds a value, so it may fuse multiplies and adds.

from libc.float cimport DBL_EPSILON, FLT_MIN

cdef extern from *:
    """
    #if defined(USE_AVX512)
    typedef __m512 fvec;
    #define FOP(name) _mm512_##name##_ps
    #define f_at_most(a, b) _mm512_cmp_ps_mask(a, b, _CMP_LE_OQ)
    #define f_if_below(a, b, x, y) FOP(mask_blend)(_mm512_cmp_ps_mask(a, b, _CMP_LT_OQ), y, x)
    #define f_multiply_add FOP(fmadd)
    #define ESTIMATE_ROOT FOP(rsqrt14)
    #define store_singles(p, v) _mm256_storeu_ps(p, _mm512_cvtpd_ps(v))

    #elif defined(USE_AVX2)
    typedef __m256 fvec;
    #define FOP(name) _mm256_##name##_ps
    #define f_at_most(a, b) FOP(movemask)(FOP(cmp)(a, b, _CMP_LE_OQ))
    #define f_if_below(a, b, x, y) FOP(blendv)(y, x, FOP(cmp)(a, b, _CMP_LT_OQ))
    #define f_multiply_add FOP(fmadd)
    #define ESTIMATE_ROOT FOP(rsqrt)
    #define store_singles(p, v) _mm_storeu_ps(p, _mm256_cvtpd_ps(v))

    #elif defined(USE_SSE2)
    typedef __m128 fvec;
    #define FOP(name) _mm_##name##_ps
    #define f_at_most(a, b) FOP(movemask)(FOP(cmple)(a, b))
    #define f_if_below(a, b, x, y) \\
        FOP(or)(FOP(and)(FOP(cmplt)(a, b), x), FOP(andnot)(FOP(cmplt)(a, b), y))
    #define f_multiply_add(a, b, c) ((a) * (b) + (c))
    #define store_singles(p, v) _mm_storel_pi((__m64*)(p), _mm_cvtpd_ps(v))

    #elif defined(USE_NEON)
    typedef float32x4_t fvec;
    #define FOP(name) singles_##name
    #define singles_set1 vdupq_n_f32
    #define singles_loadu vld1q_f32
    #define singles_storeu vst1q_f32
    #define singles_sqrt vsqrtq_f32
    #define f_if_below(a, b, x, y) vbslq_f32(vcltq_f32(a, b), x, y)
    #define f_multiply_add(a, b, c) vfmaq_f32(c, a, b)
    #define store_singles(p, v) vst1_f32(p, vcvt_f32_f64(v))
    static inline unsigned f_at_most(fvec a, fvec b) {
        const uint32x4_t bits = {1, 2, 4, 8};
        return vaddvq_u32(vandq_u32(vcleq_f32(a, b), bits));
    }

    #else
    typedef float fvec;
    #define FOP(name) singles_##name
    #define singles_set1(x) ((float)(x))
    #define singles_loadu(p) (*(p))
    #define singles_storeu(p, v) (*(p) = (v))
    #define singles_sqrt sqrtf
    #define f_at_most(a, b) ((a) <= (b))
    #define f_if_below(a, b, x, y) ((a) < (b) ? (x) : (y))
    #define f_multiply_add(a, b, c) ((a) * (b) + (c))
    #define store_singles(p, v) (*(p) = (float)(v))
    #endif

    #if defined(USE_NEON) || defined(USE_SCALAR)
    static inline fvec singles_min(fvec a, fvec b) { return f_if_below(a, b, a, b); }
    static inline fvec singles_max(fvec a, fvec b) { return f_if_below(b, a, a, b); }
    #endif
    /* scale / sqrt(x), within 10 roundings; where x is 0 or infinite it may be NaN. */
    static inline fvec over_root(fvec scale, fvec x) {
    #ifdef ESTIMATE_ROOT  /* 11 bits or more, which one step of Newton's method doubles */
        fvec y = ESTIMATE_ROOT(x);
        return y * f_multiply_add(x * y * y, scale * FOP(set1)(-0.5f), scale * FOP(set1)(1.5f));
    #else
        return scale / FOP(sqrt)(x);
    #endif
    }
    /* Its cube, given that of the scale, with the step taken last to save a product. */
    static inline fvec over_root_cubed(fvec cube, fvec x) {
    #ifdef ESTIMATE_ROOT
        fvec y = ESTIMATE_ROOT(x), square = y * y;
        return square * y * f_multiply_add(x * square,
                                           cube * FOP(set1)(-1.5f), cube * FOP(set1)(2.5f));
    #else
        return cube / (x * FOP(sqrt)(x));
    #endif
    }
    #define FLANES ((int)(sizeof(fvec) / sizeof(float)))
    """
    ctypedef float fvec
    enum:
        FLANES
        FPARTS "(16 / FLANES)"
        # Where a band is one vector, two at a time give the adders enough independent sums.
        BANDS_AT_ONCE "(FLANES == 16 ? 2 : 1)"
    fvec fsplat "FOP(set1)"(float) noexcept nogil
    fvec fload "FOP(loadu)"(const float*) noexcept nogil
    void fstore "FOP(storeu)"(float*, fvec) noexcept nogil
    void store_singles(float*, vec) noexcept nogil  # rounds LANES doubles
    fvec f_min "FOP(min)"(fvec a, fvec b) noexcept nogil
    fvec f_max "FOP(max)"(fvec a, fvec b) noexcept nogil
    fvec over_root_cubed(fvec cube, fvec x) noexcept nogil
    fvec over_root(fvec scale, fvec x) noexcept nogil
    fvec f_multiply_add(fvec, fvec, fvec) noexcept nogil
    fvec f_if_below(fvec a, fvec b, fvec then, fvec otherwise) noexcept nogil
    unsigned f_at_most(fvec a, fvec b) noexcept nogil

# The relative error of one float32 operation.
cdef double SINGLE = 2.0 ** -24
# Smaller terms are raised to this, since denormal numbers are slow.
cdef double LEAST_TERM = 2.0 ** -100
cdef float PADDING = 1e18  # where unused lanes lie

# Starts for gaps, with an infinity in the middle that keeps a point out of its own sum.
cdef enum:
    MIDDLE = 72
cdef float[2 * MIDDLE] ITSELF
fill_singles(ITSELF, 2 * MIDDLE, FLT_MIN)
ITSELF[MIDDLE] = INFINITY


# Singles are stored in *bands* of 16, FPARTS vectors, as doubles are in panels.
cdef inline index banded(index count) noexcept nogil:
    return (count + BAND - 1) & -BAND


cdef inline float* band_at(const float* bands, index position, index d) noexcept nogil:
    """Feature f of the point is at [f * BAND]."""
    return <float*>bands + (position & -BAND) * d + (position & (BAND - 1))


cdef inline void fill_singles(float* values, index count, float value) noexcept nogil:
    cdef index j
    for j in range(count):
        values[j] = value


cdef inline float rounded_up(double value) noexcept nogil:
    """A single that is no less than a value that is not negative."""
    return <float>(value * (1 + 2 * SINGLE) + FLT_MIN)


cdef inline float lane_sum(fvec values) noexcept nogil:
    cdef float v[FLANES]
    cdef int h, width = FLANES
    fstore(v, values)
    while width > 1:
        width >>= 1
        for h in range(width):
            v[h] += v[h + width]
    return v[0]


cdef inline float least_lane(fvec values) noexcept nogil:
    cdef float v[FLANES]
    cdef int h, width = FLANES
    fstore(v, values)
    while width > 1:
        width >>= 1
        for h in range(width):
            v[h] = v[h] if v[h] < v[h + width] else v[h + width]
    return v[0]


cdef inline unsigned band_at_most(const float* band, float limit) noexcept nogil:
    cdef unsigned mask = 0
    cdef int h
    for h in range(FPARTS):
        mask |= f_at_most(fload(band + h * FLANES), fsplat(limit)) << (h * FLANES)
    return mask


cdef inline float least_single(const float* values, index count) noexcept nogil:
    """The minimum of whole bands."""
    cdef fvec least = fsplat(INFINITY)
    cdef index k
    for k in range(banded(count) // FLANES):
        least = f_min(fload(values + k * FLANES), least)
    return least_lane(least)
