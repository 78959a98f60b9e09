# The same hierarchies from any source of distances, in two passes over the pairs and linear memory.
# Each pass takes a *strip* at a time: some rows' distances to all rows up to themselves.

def fill_strip(
    Distances distances, index top, index bottom, index width, double[:, ::1] strip, team
):
    cdef Pulse pulse = Pulse(team)
    cdef index left = 0, right
    with nogil:
        while left < width:
            right = min(left + distances.tile_columns, width)
            distances.tile(top, bottom, left, right, &strip[0, left], strip.shape[1])
            pulse.beat((bottom - top) * (right - left) * distances.pair_cost, 0)
            left = right


def select_rows(Distances distances, const index[::1] rows):
    """Make these rows the members, and return the height of strip that suits the source."""
    with nogil:
        distances.select(&rows[0], rows.shape[0])
    return distances.tile_rows


def shortlist_strip(double[:, ::1] strip, index top, index bottom, double[:, :, ::1] shortlists):
    """Offer each distance in the strip to both its rows."""
    cdef index depth = shortlists.shape[1], first, stop, i, j
    cdef vec vectors[PARTS]
    cdef double[PANEL] column
    cdef int h
    with nogil:
        for first in range(top, bottom, PANEL):
            stop = first + PANEL
            for i in range(first, stop):  # each pair counts once
                j = i if i < bottom else 0
                fill(&strip[i - top, j], stop - j, INFINITY)
            for j in range(0, stop, PANEL):
                for i in range(first, stop):
                    for h in range(PARTS):
                        vectors[h] = load(&strip[i - top, j + h * LANES])
                    shortlist_offer(&shortlists[j // PANEL, 0, 0], depth, vectors)
            for j in range(stop):
                for i in range(PANEL):
                    column[i] = strip[first - top + i, j]
                for h in range(PARTS):
                    vectors[h] = load(column + h * LANES)
                shortlist_offer(&shortlists[first // PANEL, 0, 0], depth, vectors)


def link_strip(
    const double[:, ::1] strip, index top, index bottom, const double[::1] cores,
    int[::1] leader, double[::1] height,
):
    """Add the strip's rows to a hierarchy by SLINK (Sibson, 1973).

    At `height[j]`, row j stops being the last of its group, and `leader[j]` is the last.
    """
    cdef double[::1] reach = np.empty(bottom)
    cdef index i, j
    cdef double through
    with nogil:
        for i in range(top, bottom):
            leader[i], height[i], reach[i] = i, INFINITY, INFINITY
            for j in range(i):
                reach[j] = greater(strip[i - top, j], greater(cores[i], cores[j]))
            for j in range(i):
                through = greater(reach[j], height[j])
                if through < reach[leader[j]]:
                    reach[leader[j]] = through
                if reach[j] <= height[j]:
                    height[j], leader[j] = reach[j], i
            for j in range(i):
                if height[j] >= height[leader[j]]:
                    leader[j] = i
