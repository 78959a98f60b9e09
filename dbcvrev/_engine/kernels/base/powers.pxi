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


cdef inline void raise_whole(any_vec* values, int count, Power power) noexcept nogil:
    """Raise `count` vectors to a power that has `whole` set."""
    cdef any_vec bases[4 * BAND]
    cdef int k, bit = power.top_bit >> 1
    if power.halved:
        for k in range(count):
            if any_vec is vec:
                values[k] = vsqrt(values[k])
            else:
                values[k] = f_sqrt(values[k])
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
