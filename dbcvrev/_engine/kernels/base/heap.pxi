# A binary heap of members, least value first and the earliest member among equals.

cdef struct Ranked:
    double value
    index member


cdef inline bint ranks_before(Ranked a, Ranked b) noexcept nogil:
    return (a.value < b.value) | ((a.value == b.value) & (a.member < b.member))


cdef inline void heap_push(Ranked* heap, index size, Ranked item) noexcept nogil:
    """Put `item` into the hole at position `size`, or above it."""
    while size > 0 and ranks_before(item, heap[(size - 1) >> 1]):
        heap[size] = heap[(size - 1) >> 1]
        size = (size - 1) >> 1
    heap[size] = item


cdef inline void heap_replace_top(Ranked* heap, index size, Ranked item) noexcept nogil:
    cdef index hole = 0, child = 1
    while child < size:
        child += child + 1 < size and ranks_before(heap[child + 1], heap[child])
        heap[hole] = heap[child]
        hole, child = child, 2 * child + 1
    heap_push(heap, hole, item)
