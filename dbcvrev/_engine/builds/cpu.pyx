"""Asks the CPU what it can run. Merely importing a build it lacks would kill the process."""

# A flag in setup.py also lets the compiler use the older sets that it implies.
cdef extern from *:
    """
    #if defined(__x86_64__) && defined(__GNUC__)
    #define HAS(name) (__builtin_cpu_supports(name) != 0)
    #else
    #define HAS(name) 0
    #endif
    #define HAS_SSE4 (HAS("sse3") && HAS("ssse3") && HAS("sse4.1") && HAS("sse4.2"))
    #define HAS_AVX2 (HAS_SSE4 && HAS("popcnt") && HAS("avx") && HAS("avx2") && HAS("fma"))
    #define HAS_AVX512 (HAS("avx512f") && HAS("avx512dq") && HAS("avx512vl") && HAS("avx512bw"))
    """
    bint HAS_AVX2, HAS_AVX512


def supported():
    """The builds this CPU can run, widest first."""
    present = {
        "avx512": HAS_AVX2 and HAS_AVX512, "avx2": HAS_AVX2, "baseline": True, "scalar": True
    }
    return [name for name in present if present[name]]
