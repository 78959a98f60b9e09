# What a whole cell of the kd-tree adds to a core sum, bounded from a few moments of its points.
#
# The mean gap from x to the cell's points is m = |x - centroid|^2 + spread. A term is convex in the
# gap, so by Jensen's inequality the mean term is at least the term at m. It is at most the mean of
# the parabola that touches the term at m and meets it at the least possible gap, which exceeds the
# term at m in proportion to the gaps' variance.

# The parabola is drawn at least this far out, where its curvature does not cancel away.
cdef double LEAST_FALL = 2.0 ** -8
# Covers the rounding in radii and curvatures.
cdef double MOMENT_MARGIN = 1 + 2.0 ** -26


cdef struct Shares:
    # By lane, for any point of a box: what a cell adds is between `lower` and `upper`...
    double lower[PANEL]
    double upper[PANEL]
    # ... and between these two multiples of the point's own term at m, ...
    double least_weight[PANEL]
    double most_weight[PANEL]
    # ... which differ by this much at most.
    double width[PANEL]
    # What each of its points must be weighted by, if they are summed by their gaps.
    double least_factor[PANEL]
    double most_factor[PANEL]


@cython.final
cdef class Moments:
    cdef KDTree tree
    cdef Sphere sphere  # None in flat space
    cdef Power power
    # By cell. A centroid is measured from the low corner, so that an offset costs no digits.
    cdef double* count
    cdef double* centroid
    cdef double* spread   # the mean gap to the centroid
    cdef double* radius   # of a ball around the centroid that holds the points
    # At a distance r from the centroid, the gaps deviate by `deviation * (2 * r + tail)` at most.
    cdef double* deviation
    cdef double* tail

    cdef int measure(self, Arena arena) except -1 nogil:
        cdef index cells = self.tree.node_count * PANEL
        self.count, self.spread = arena.filled(cells, 0), arena.filled(cells, 0)
        self.radius, self.deviation = arena.filled(cells, 0), arena.filled(cells, 0)
        self.tail, self.centroid = arena.filled(cells, 0), arena.filled(cells * self.tree.d, 0)
        self.measure_cell(0)
        return 0

    cdef void measure_cell(self, index cell) noexcept nogil:
        cdef Cell here = self.tree.cells[cell]
        cdef index first = here.node * PANEL, child = first
        if not here.node:
            self.combine(cell, here.start, here.stop, False)
            return
        while self.tree.nodes[here.node].used >> (child - first):
            self.measure_cell(child)
            child += 1
        self.combine(cell, first, child, True)

    cdef inline void combine(self, index cell, index start, index stop, bint cells) noexcept nogil:
        """Find a cell's moments from those of its children, or from its slots."""
        cdef const double* weight = self.count if cells else self.tree.weight
        cdef double* centroid = point_at(self.centroid, cell, self.tree.d)
        cdef index features = self.tree.d * PANEL, f, j, k
        cdef double count, corner = 0, side
        cdef vec totals[PARTS]
        cdef vec farthest[PARTS]
        cdef vec gap, offset
        cdef int h
        set_panel(totals, 0)
        for j in range(start, stop, PANEL):
            for h in range(PARTS):
                totals[h] = totals[h] + load(weight + j + h * LANES)
        count = panel_sum(totals)
        for f in range(0, features, PANEL):
            set_panel(totals, 0)
            for j in range(start, stop, PANEL):
                for h in range(PARTS):
                    k = j + h * LANES
                    totals[h] = totals[h] + load(weight + k) * self.offset(cell, k, f, cells)
            centroid[f] = panel_sum(totals) / count
            side = greater(
                centroid[f], self.tree.high(cell)[f] - self.tree.low(cell)[f] - centroid[f]
            )
            corner += side * side
        set_panel(totals, 0)
        set_panel(farthest, 0)
        for j in range(start, stop, PANEL):
            for h in range(PARTS):
                k, gap = j + h * LANES, splat(0)
                for f in range(0, features, PANEL):
                    offset = self.offset(cell, k, f, cells) - splat(centroid[f])
                    gap = gap + offset * offset
                gap = if_below(splat(0), load(weight + k), gap, splat(0))
                offset = vsqrt(gap) + load(self.radius + k) if cells else gap
                farthest[h] = vmax(farthest[h], offset)
                totals[h] = totals[h] + load(weight + k) * (
                    gap + load(self.spread + k) if cells else gap
                )
        cdef double spread = panel_sum(totals) / count, radius = panel_max(farthest)
        radius = (lesser(radius, sqrt(corner)) if cells else sqrt(radius)) * MOMENT_MARGIN
        self.count[cell], self.spread[cell], self.radius[cell] = count, spread, radius
        self.deviation[cell] = sqrt(spread) * MOMENT_MARGIN
        self.tail[cell] = sqrt(greater(radius * radius - spread, 0))

    cdef inline vec offset(self, index cell, index k, index f, bint cells) noexcept nogil:
        """From a cell's low corner to some of its slots or children; finite in unused lanes."""
        cdef index d = self.tree.d
        cdef vec place = load(point_at(self.tree.lows if cells else self.tree.points, k, d) + f)
        place = vmin(place, splat(self.tree.high(cell)[f])) - splat(self.tree.low(cell)[f])
        return place + load(point_at(self.centroid, k, d) + f) if cells else place

    cdef inline void bound(
        self, const double* low, const double* high, index node, double unit, Shares* shares
    ) noexcept nogil:
        """For the points of a box, or for a single one if `high` is NULL."""
        cdef int h
        for h in range(PARTS):
            if self.tree.d == 2 and self.power.whole == 2:  # the commonest case, without loops
                self.bound_lanes(low, high, node, h * LANES, unit, shares, 2, square())
            else:
                self.bound_lanes(low, high, node, h * LANES, unit, shares, self.tree.d, self.power)

    cdef inline void bound_lanes(
        self, const double* low, const double* high, index node, int k, double unit,
        Shares* shares, index d, Power power,
    ) noexcept nogil:
        cdef index cell = node * PANEL + k, f
        cdef vec zero = splat(0), one = splat(1)
        cdef vec near = zero, closest = zero, farthest = zero, start, stop, corner, centroid, gap
        for f in range(0, d * PANEL, PANEL):
            start, stop = splat(low[f]), splat(high[f] if high else low[f])
            corner = load(point_at(self.tree.lows, cell, d) + f)
            centroid = load(point_at(self.centroid, cell, d) + f)
            gap = start - load(point_at(self.tree.highs, cell, d) + f)
            gap = vmax(vmax(corner - stop, gap), zero)
            near = multiply_add(gap, gap, near)
            start, stop = start - corner - centroid, stop - corner - centroid
            gap = vmax(vmax(start, -stop), zero) if high else start
            closest = multiply_add(gap, gap, closest)
            gap = vmax(stop, -start) if high else start
            farthest = multiply_add(gap, gap, farthest)
        cdef vec r = vsqrt(closest), deviation = load(self.deviation + cell)
        cdef vec least_mean = closest + load(self.spread + cell)
        cdef vec per_mean = one / least_mean, per_most = per_mean, kept, rise
        cdef vec terms[4]
        # No gap is below the share `kept` of the mean, as either the ball or the box shows.
        gap = vmax(r - load(self.radius + cell), zero)
        if high:
            per_most = one / (farthest + load(self.spread + cell))
            kept = vmin(vmax(gap * gap * per_mean, near * per_most), splat(1 - LEAST_FALL))
            terms[2], rise = splat(unit) / near, one / kept
        else:
            near = vmax(gap * gap, near)
            kept, gap = vmin(near * per_mean, splat(1 - LEAST_FALL)), one / near
            terms[2], rise = splat(unit) * gap, vmax(least_mean * gap, splat(1 / (1 - LEAST_FALL)))
        terms[0], terms[1], terms[3] = splat(unit) * per_most, splat(unit) * per_mean, rise
        raise_whole(terms, 4, power)
        cdef vec fall = one - kept, curvature = rise * (rise + splat(2))
        if power.exponent != 2:
            curvature = (terms[3] - one - splat(power.exponent) * fall) / (fall * fall)
        deviation = deviation * (splat(2) * vmax(r, deviation) + load(self.tail + cell)) * per_mean
        cdef vec excess = curvature * (deviation * deviation)
        cdef vec least = load(self.count + cell), most = least
        cdef vec factors[2]
        factors[0] = factors[1] = one
        if d == 3 and self.sphere is not None:
            gap = vsqrt(farthest) + load(self.radius + cell)
            factors[0] = one / self.sphere.stretch(gap * gap, True)
            factors[1] = one / self.sphere.stretch(near, False)
            raise_whole(factors, 2, power)
            least, most = least * factors[0], most * factors[1]
        cdef vec most_weight = most * (one + excess * splat(MOMENT_MARGIN))
        # A cell that may hold the point itself has no bounds; its upper one is infinite or NaN.
        store(shares.lower + k, if_below(zero, near, least * terms[0], zero))
        store(shares.upper + k, vmin(most_weight * terms[1], most * terms[2]))
        store(shares.least_weight + k, least)
        store(shares.most_weight + k, most_weight)
        store(shares.width + k, (most_weight - least) * terms[1])
        store(shares.least_factor + k, factors[0])
        store(shares.most_factor + k, factors[1])
