"""Asks the CPU what it can run. Merely importing a build it lacks would kill the process."""

cdef extern from *:
    """
    #if defined(__x86_64__) && defined(__GNUC__)
    #define HAS_AVX2 (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
    #define HAS_AVX512 (HAS_AVX2 && __builtin_cpu_supports("avx512f"))
    #else
    #define HAS_AVX2 0
    #define HAS_AVX512 0
    #endif
    """
    bint HAS_AVX2, HAS_AVX512


def supported():
    """Instruction sets this CPU has, widest first."""
    present = {"avx512": HAS_AVX512, "avx2": HAS_AVX2, "baseline": True}
    return [name for name in present if present[name]]
