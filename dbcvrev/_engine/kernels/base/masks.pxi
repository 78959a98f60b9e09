# Turns a mask of lanes into a list without a branch, which would mostly be mispredicted.

# For each mask of 8 bits, how many are set and which.
cdef uint8_t[256] BIT_COUNT
cdef int[256][PANEL] SET_BITS
for _mask in range(256):
    _bits = [_bit for _bit in range(PANEL) if _mask >> _bit & 1]
    BIT_COUNT[_mask], SET_BITS[_mask] = len(_bits), (_bits + [0] * PANEL)[:PANEL]


cdef inline index list_bits(unsigned mask, int first, int* out) noexcept nogil:
    """Write `first` plus each set bit's number, and return how many. Overwrites a whole panel."""
    cdef int[PANEL] bits
    cdef int k
    memcpy(bits, SET_BITS[mask], sizeof(bits))
    for k in range(PANEL):
        bits[k] += first
    memcpy(out, bits, sizeof(bits))
    return BIT_COUNT[mask]
