# Putting rows in order before any distance is computed: by label, and by coordinates.

def group_codes(const index[:] codes, index code_count):
    """How many rows have each code, and the rows of each code in turn, in their own order."""
    sizes, rows = np.zeros(code_count, np.intp), np.empty(codes.shape[0], np.intp)
    cdef index* size = <index*>address(sizes)
    cdef index* row = <index*>address(rows)
    cdef Arena arena = Arena()
    cdef index* place = <index*>arena.take(code_count * sizeof(index))
    cdef index start = 0, i
    for i in range(codes.shape[0]):
        size[codes[i]] += 1
    for i in range(code_count):
        place[i] = start
        start += size[i]
    for i in range(codes.shape[0]):
        row[place[codes[i]]] = i
        place[codes[i]] += 1
    return sizes, rows


def sort_lexicographically(X, unsorted, const index[:] sizes, team):
    """Sort each group of rows of a dense array; the groups follow one another."""
    result = unsorted.copy()
    cdef index* rows = <index*>address(result)
    cdef Coordinates points = Coordinates(X)
    cdef Pulse pulse = Pulse(team)
    cdef Arena arena = Arena()
    cdef index start = 0, group, n, i
    cdef Ranked* items
    with nogil:
        for group in range(sizes.shape[0]):
            n = sizes[group]
            arena.reset(0)
            items = <Ranked*>arena.take((2 * n + 1) * sizeof(Ranked))
            for i in range(n):
                items[i] = Ranked(points.cell(rows[start + i], 0), rows[start + i])
            sort_from(points, 0, items, n, items + n, pulse)
            for i in range(n):
                rows[start + i] = items[i].member
            start += n
    return result


cdef int sort_from(
    Coordinates points, index f, Ranked* items, index n, Ranked* spare, Pulse pulse
) except -1 nogil:
    """Three-way quicksort of rows that agree before feature f, and carry its value."""
    cdef index below, equal, above, i, j
    cdef uint64_t random = n
    cdef double[3] sample
    cdef double pivot
    cdef Ranked item
    while n > 10:
        pulse.beat(3 * n, 0)
        for i in range(3):
            random = random * SCRAMBLE + 1
            sample[i] = items[((random >> 32) * <uint64_t>n) >> 32].value
        pivot = median_of_three(sample)
        below = equal = above = 0
        for i in range(n):
            item = items[i]
            items[below] = spare[equal] = spare[n - above] = item
            below += item.value < pivot
            above += item.value > pivot
            equal = i + 1 - below - above
        memcpy(items + below, spare, equal * sizeof(Ranked))
        memcpy(items + below + equal, spare + n + 1 - above, above * sizeof(Ranked))
        sort_from(points, f, items, below, spare, pulse)
        sort_from(points, f, items + below + equal, above, spare, pulse)
        items, n, f = items + below, equal, f + 1
        if f == points.d or n == 1:
            return 0
        for i in range(n):
            items[i].value = points.cell(items[i].member, f)
    for i in range(1, n):
        item, j = items[i], i
        while j > 0 and row_is_below(points, f, item, items[j - 1]):
            items[j] = items[j - 1]
            j -= 1
        items[j] = item
    return 0


cdef inline bint row_is_below(Coordinates points, index f, Ranked a, Ranked b) noexcept nogil:
    while a.value == b.value and f + 1 < points.d:
        f += 1
        a.value, b.value = points.cell(a.member, f), points.cell(b.member, f)
    return a.value < b.value
