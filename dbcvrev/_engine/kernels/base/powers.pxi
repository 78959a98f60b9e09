# Raising whole vectors to the exponent of a core sum, by repeated squaring.

cdef struct Power:
    double exponent
    int whole    # the exponent, or twice it if `halved`; 0 if neither is whole
    int top_bit
    bint halved


ctypedef fused any_vec:
    vec
    fvec


cdef Power make_power(double exponent) noexcept nogil:
    cdef Power power = Power(exponent, 0, 1, exponent != floor(exponent))
    if 2 * exponent == floor(2 * exponent) and exponent < 1e8:
        power.whole = <int>(exponent * (1 + power.halved))
    while 2 * power.top_bit <= power.whole:
        power.top_bit *= 2
    return power


cdef inline Power square() noexcept nogil:
    """As a constant, for which the compiler unrolls the loops."""
    return Power(2, 2, 2, False)


cdef inline void raise_whole(vec* values, int count, Power power) noexcept nogil:
    """Raise `count` vectors to a power that has `whole` set."""
    cdef int k
    if power.halved:
        for k in range(count):
            values[k] = vsqrt(values[k])
    multiply_up(values, count, power)


cdef struct Terms:
    # How a float32 gap becomes `(unit / gap) ** exponent`. Under a halved power these are roots.
    Power power
    float unit, least_ratio
    float cube  # of the unit's root, for 3-D points under `euclidean`; otherwise 0


# Between these a cube is a normal float32, and a term whose gap's cube is not is below LEAST_TERM.
cdef double LEAST_CUBED_UNIT = 2.0 ** -60, MOST_CUBED_UNIT = 2.0 ** 16


cdef inline Terms make_terms(Power power, double unit, double least_ratio) noexcept nogil:
    if not power.halved:
        return Terms(power, <float>unit, <float>least_ratio, 0)
    cdef bint cubed = power.whole == 3 and LEAST_CUBED_UNIT < unit < MOST_CUBED_UNIT
    return Terms(
        power, <float>sqrt(unit), <float>sqrt(least_ratio), <float>pow(unit, 1.5) if cubed else 0
    )


# The error of `to_terms`, as roundings of the gap.
cdef double TERM_ROUNDINGS = 4, HALVED_TERM_ROUNDINGS = 26


cdef inline void to_terms(fvec* gaps, int count, Terms terms) noexcept nogil:
    """The gaps must be FLT_MIN or more."""
    cdef int k
    if terms.cube > 0:
        for k in range(count):
            gaps[k] = f_max(over_root_cubed(fsplat(terms.cube), gaps[k]), fsplat(<float>LEAST_TERM))
        return
    if terms.power.halved:
        for k in range(count):
            gaps[k] = f_max(over_root(fsplat(terms.unit), gaps[k]), fsplat(terms.least_ratio))
    else:
        for k in range(count):
            gaps[k] = f_max(fsplat(terms.unit) / gaps[k], fsplat(terms.least_ratio))
    multiply_up(gaps, count, terms.power)


cdef inline double term_roundings(Power power) noexcept nogil:
    return HALVED_TERM_ROUNDINGS if power.halved else TERM_ROUNDINGS


cdef inline void multiply_up(any_vec* values, int count, Power power) noexcept nogil:
    cdef any_vec bases[4 * BAND]
    cdef int k, bit = power.top_bit >> 1
    for k in range(count):
        bases[k] = values[k]
    while bit:
        for k in range(count):
            values[k] = values[k] * values[k]
        if power.whole & bit:
            for k in range(count):
                values[k] = values[k] * bases[k]
        bit >>= 1


cdef inline double inverse_root(double value, double exponent) noexcept nogil:
    if exponent == 2:
        return 1 / sqrt(value)
    return 1 / value if exponent == 1 else pow(value, -1 / exponent)
