# Cityblock and Chebyshev distances: the sum or the largest of the absolute differences. They have
# SciPy's bits, since both go through the features in order. Only the dense engine takes them.

@cython.final
cdef class Absolute(Distances):
    cdef Coordinates points  # holds the members
    cdef bint largest

    def __init__(self, X, bint largest):
        self.points, self.largest = Coordinates(X), largest
        self.tile_columns, self.pair_cost = self.points.tile_columns, self.points.pair_cost
        self.worth_remembering = self.points.worth_remembering

    cdef int select(self, const index* rows, index count) except -1 nogil:
        self.count = count
        return self.points.select(rows, count)

    cdef void swap(self, index a, index b) noexcept nogil:
        self.points.swap(a, b)

    cdef int tile(
        self, index top, index bottom, index left, index right, double* out, index stride
    ) except -1 nogil:
        cdef index i, j
        for j in range(left, right, PANEL):
            for i in range(top, bottom - PANEL + 1, PANEL):
                self.block(i, PANEL, j, out + (i - top) * stride + j - left, stride)
            for i in range(bottom - (bottom - top) % PANEL, bottom):
                self.block(i, 1, j, out + (i - top) * stride + j - left, stride)
        return 0

    cdef inline void block(
        self, index i, int count, index j, double* out, index stride
    ) noexcept nogil:
        """From `count` adjacent members to a panel."""
        cdef index d = self.points.d, f
        cdef const double* points = point_at(self.points.panels, i, d)
        cdef const double* panel = self.points.panels + j * d
        cdef vec totals[PANEL * PARTS]
        cdef vec gap
        cdef bint largest = self.largest
        cdef int s, h
        for s in range(count):
            set_panel(totals + s * PARTS, 0)
        for f in range(0, d * PANEL, PANEL):
            for s in range(count):
                for h in range(PARTS):
                    gap = splat(points[f + s]) - load(panel + f + h * LANES)
                    gap = vmax(gap, -gap)
                    if largest:
                        totals[s * PARTS + h] = vmax(gap, totals[s * PARTS + h])
                    else:
                        totals[s * PARTS + h] = totals[s * PARTS + h] + gap
        store_block(totals, count, False, out, stride)
