# Points are stored in panels: 8 points, feature by feature. Unused lanes lie at infinity.
# A box is laid out like two points, so a point is also a box with both corners equal.

# Up to this many features, a distance that may be compared is summed as the plain definition sums
# it. Above, and inside core sums, the wider builds fuse each multiply and add.
cdef enum:
    UNFUSED_FEATURES = 64


cdef inline double* point_at(const double* panels, index position, index d) noexcept nogil:
    """Feature f of the point is at [f * PANEL]."""
    return <double*>panels + (position & -PANEL) * d + (position & (PANEL - 1))


cdef inline void add_squares(
    const double* points, int count, const double* panel, index d, bint fused, vec* totals
) noexcept nogil:
    """Add the squared differences between `count` adjacent points and a panel."""
    cdef vec gap
    cdef index f
    cdef int s, h
    for f in range(0, d * PANEL, PANEL):
        for s in range(count):
            for h in range(PARTS):
                gap = splat(points[f + s]) - load(panel + f + h * LANES)
                if fused:
                    totals[s * PARTS + h] = multiply_add(gap, gap, totals[s * PARTS + h])
                else:
                    totals[s * PARTS + h] = totals[s * PARTS + h] + gap * gap


cdef inline void squared_distances(
    const double* points, int count, const double* panel, index d, vec* out
) noexcept nogil:
    sum_squares(points, count, panel, d, False, out)


cdef inline void sum_squares(
    const double* points, int count, const double* panel, index d, bint fused, vec* out
) noexcept nogil:
    cdef vec gap
    cdef int s, h
    for s in range(count):
        for h in range(PARTS):
            gap = splat(points[s]) - load(panel + h * LANES)
            out[s * PARTS + h] = gap * gap
    if d == 2:  # the commonest case, without a loop
        add_squares(points + PANEL, count, panel + PANEL, 1, fused, out)
    else:
        add_squares(points + PANEL, count, panel + PANEL, d - 1, fused, out)


cdef inline double point_gap(const double* x, const double* y, index d) noexcept nogil:
    """One lane of `squared_distances`."""
    cdef double total = 0
    cdef index f
    for f in range(0, d * PANEL, PANEL):
        total += (x[f] - y[f]) * (x[f] - y[f])
    return total


cdef inline void box_distances(
    const double* low, const double* high, const double* lows, const double* highs, index d,
    vec* out,
) noexcept nogil:
    """From one box to a panel of boxes. Even as rounded, no two of their points lie closer."""
    if d == 2:
        sum_gaps(low, high, lows, highs, 2, out)
    else:
        sum_gaps(low, high, lows, highs, d, out)


cdef inline void sum_gaps(
    const double* low, const double* high, const double* lows, const double* highs, index d,
    vec* out,
) noexcept nogil:
    cdef vec gap
    cdef index f
    cdef int h
    set_panel(out, 0)
    for f in range(0, d * PANEL, PANEL):
        for h in range(PARTS):
            gap = vmax(
                load(lows + f + h * LANES) - splat(high[f]),
                splat(low[f]) - load(highs + f + h * LANES),
            )
            gap = vmax(gap, splat(0))
            out[h] = out[h] + gap * gap
