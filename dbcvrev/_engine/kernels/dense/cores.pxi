# Core distances, summed directly (step 2). Each pair is visited once and added to both points.

cdef enum:
    # Up to this exponent, one unit keeps the sums of nearly all points in range.
    FIXED_UNIT_EXPONENT = 48

cdef double NANOSECONDS_WORTH_STRIPES = 8e6
# Between these, a sum has lost nothing to underflow or overflow.
cdef double LEAST_SUM = 1e-250, LARGEST_SUM = 1e250
# A term this many bits below the largest adds nothing, even from every row.
cdef double NEGLIGIBLE_BITS = 90


cdef inline int stripe_count(Distances distances) noexcept nogil:
    cdef double cost = distances.pair_cost * distances.count * distances.count
    return STRIPES if cost > NANOSECONDS_WORTH_STRIPES else 1


@cython.final
cdef class Cores:
    """A point's core distance is `unit * (total / (n - 1)) ** (-1 / d)`, with `total` the sum of
    `(unit / D) ** d`. The unit is one for the cluster where that stays in range, and otherwise
    the point's nearest distance so far.
    """

    cdef Distances distances
    cdef Coordinates points  # the same source if it has coordinates, or else None
    cdef Pulse pulse
    cdef Arena arena
    cdef double dimension
    cdef bint skip_duplicates, fixed_unit
    cdef Power power
    cdef double negligible  # a ratio whose power adds nothing
    cdef double largest     # core distance that later steps can work with
    cdef double unit
    cdef int stripes
    cdef index stride
    cdef double* totals
    cdef double* units
    cdef double* scratch

    def __cinit__(self, Distances distances, double dimension, bint skip_duplicates, Pulse pulse):
        self.distances, self.pulse, self.arena = distances, pulse, Arena()
        self.dimension, self.skip_duplicates = dimension, skip_duplicates
        self.power = make_power(dimension)
        self.negligible = pow(2, -NEGLIGIBLE_BITS / dimension)
        self.points = distances if isinstance(distances, Coordinates) else None
        self.largest = sqrt(DBL_MAX) if self.points and self.points.rooted else DBL_MAX
        self.fixed_unit = (
            self.points is not None and not self.points.curved and not distances.worth_remembering
            and self.power.whole > 0 and dimension == floor(dimension)
            and dimension <= FIXED_UNIT_EXPONENT
        )

    cdef int of_all(self, double* core) except -1 nogil:
        cdef index n = self.distances.count, i, s
        cdef double unit, total
        self.arena.reset(0)
        self.stripes, self.stride = stripe_count(self.distances), padded(n)
        self.totals = self.arena.filled(self.stripes * self.stride, 0)
        if self.fixed_unit:
            self.unit = typical_distance(self.points)
        else:
            self.units = self.arena.filled(self.stripes * self.stride, DBL_MAX)
        if self.stripes == 1:
            self.sum_stripe(0, self.arena, self.pulse)
        else:
            self.share_stripes()
        for i in range(n):
            unit, total = self.unit if self.fixed_unit else self.units[i], self.totals[i]
            for s in range(1, self.stripes):
                if self.fixed_unit:
                    total += self.totals[s * self.stride + i]
                else:
                    self.merge(
                        &unit, &total, self.units[s * self.stride + i],
                        self.totals[s * self.stride + i],
                    )
            core[i] = self.finish(unit, total, self.fixed_unit)
        self.scratch = NULL
        for i in range(n):
            if core[i] < 0:
                core[i] = self.from_row(i)
            self.check_range(core[i])
        return 0

    cdef inline int check_range(self, double core) except -1 nogil:
        if core > self.largest:
            with gil:
                raise ValueError(
                    "core distances leave the float64 range; raise dimension or rescale X"
                )
        return 0

    cdef double of_one(self, index i) except -1 nogil:
        self.arena.reset(0)
        self.scratch = NULL
        return self.from_row(i)

    cdef inline double finish(self, double unit, double total, bint fixed_unit) noexcept nogil:
        """The core distance, or -1 if the point has to be summed again by itself."""
        cdef index n = self.distances.count
        if unit == 0 and not self.skip_duplicates:
            return 0
        if not LEAST_SUM < total < LARGEST_SUM or unit == 0:
            return -1
        if fixed_unit and self.points.rooted:
            return sqrt(unit) * inverse_root(total / (n - 1), self.dimension)
        return unit * inverse_root(total / (n - 1), self.dimension)

    cdef double from_row(self, index i) except -1 nogil:
        """Right for any point, and the same bits for a point and its twin."""
        cdef index n = self.distances.count, j
        cdef double unit = DBL_MAX, total = 0
        if not self.scratch:
            self.scratch = self.arena.doubles(padded(n))
        cdef double* row = self.scratch
        self.pulse.beat(n * self.distances.pair_cost * 4, 0)
        self.distances.tile(i, i + 1, 0, n, row, 0)
        fill(row + n, padded(n) - n, INFINITY)
        row[i] = INFINITY
        if self.skip_duplicates:
            for j in range(n):
                row[j] = row[j] if row[j] > 0 else INFINITY
        self.absorb_row(row, n, &unit, &total)
        return self.from_sum(unit, total)

    cdef double from_sum(self, double nearest, double total) except -1 nogil:
        cdef double core = 0 if total == 0 else self.finish(nearest, total, False)
        self.check_range(core)
        return core if core >= 0 else refuse_change()

    cdef int share_stripes(self) except -1 with gil:
        self.pulse.team.share(self.run_stripe, self.stripes)
        return 0

    def run_stripe(self, int stripe):
        cdef Arena arena = Arena()
        cdef Pulse pulse = Pulse(self.pulse.team)
        with nogil:
            self.sum_stripe(stripe, arena, pulse)
        pulse.flush()

    cdef int sum_stripe(self, int stripe, Arena arena, Pulse pulse) except -1 nogil:
        cdef index n = self.distances.count, height = self.distances.tile_rows
        cdef index width = min(self.distances.tile_columns, self.stride)
        cdef index top = stripe * height, bottom, left, right
        cdef double pairs, cost = self.distances.pair_cost + (1 if self.power.whole else 40)
        cdef double* totals = self.totals + stripe * self.stride
        cdef double* tile = NULL if self.fixed_unit else arena.doubles(min(height, n) * width)
        while top < n:
            bottom, left = min(top + height, n), top
            while left < n:
                right = min(left + width, n)
                if self.fixed_unit and self.points.d <= PANEL:
                    self.add_pairs(2, top, bottom, left, right, totals)
                elif self.fixed_unit:
                    self.add_pairs(4, top, bottom, left, right, totals)
                else:
                    self.distances.tile(top, bottom, left, right, tile, width)
                    self.absorb_tile(
                        tile, width, top, bottom, left, right,
                        self.units + stripe * self.stride, totals,
                    )
                pairs = (bottom - top) * (right - left)
                pulse.beat(pairs * cost, pairs / n)
                left = right
            top += self.stripes * height
        return 0

    cdef inline void add_pairs(
        self, int count, index top, index bottom, index left, index right, double* totals
    ) noexcept nogil:
        """The fixed-unit sum, of `count` rows at a time, which never stores a distance."""
        cdef index d = self.points.d, group, i, j, own
        cdef const double* panels = self.points.panels
        cdef const double* points
        cdef Power power = make_power(self.dimension / (1 + self.points.rooted))
        cdef double unit = self.unit
        cdef double[4 * PANEL] spilled
        cdef vec terms[4 * PARTS]
        cdef vec rows[4 * PARTS]
        cdef vec column
        cdef int s, h
        for group in range(top // count, (bottom + count - 1) // count):
            i = group * count
            points, own = point_at(panels, i, d), i & -PANEL
            if own >= left:
                # Within a panel, each point takes its own terms and leaves out itself.
                pair_terms(points, count, panels + own * d, d, unit, power, terms)
                store_block(terms, count, False, spilled, PANEL)
                for s in range(count):
                    spilled[s * PANEL + i - own + s] = 0
                for h in range(count * PARTS):
                    rows[h] = load(spilled + h * LANES)
            else:
                for s in range(count):
                    set_panel(rows + s * PARTS, 0)
            for j in range(max(left, own + PANEL), right, PANEL):
                pair_terms(points, count, panels + j * d, d, unit, power, terms)
                for h in range(count * PARTS):
                    rows[h] = rows[h] + terms[h]
                for h in range(PARTS):
                    column = terms[h] + terms[PARTS + h]
                    for s in range(2, count):
                        column = column + terms[s * PARTS + h]
                    add_to(totals + j + h * LANES, column)
            for s in range(count):
                totals[i + s] += panel_sum(rows + s * PARTS)

    cdef void absorb_tile(
        self, double* tile, index stride, index top, index bottom, index left, index right,
        double* units, double* totals,
    ) noexcept nogil:
        cdef index height = bottom - top, i, j
        cdef double[PANEL] nearest
        cdef vec values[PARTS]
        cdef vec sums[PARTS]
        cdef int h
        for i in range(height):
            fill(tile + i * stride + right - left, padded(right) - right, INFINITY)
            if left == top:
                tile[i * stride + i] = INFINITY
            self.absorb_row(tile + i * stride, right - left, units + top + i, totals + top + i)
        # Columns that are also rows of this tile have had their terms.
        for j in range(padded(max(left, bottom)), right, PANEL):
            for h in range(PARTS):
                values[h] = load(units + j + h * LANES)
                for i in range(height):
                    values[h] = vmin(load(tile + i * stride + j - left + h * LANES), values[h])
                store(nearest + h * LANES, values[h])
            for h in range(PANEL):
                self.lower_unit(units + j + h, totals + j + h, nearest[h])
            set_panel(sums, 0)
            for i in range(height):
                self.add_terms(tile + i * stride + j - left, values, sums)
            for h in range(PARTS):
                add_to(totals + j + h * LANES, sums[h])

    cdef inline void absorb_row(
        self, const double* row, index count, double* unit, double* total
    ) noexcept nogil:
        cdef vec units[PARTS]
        cdef vec sums[PARTS]
        cdef index j
        self.lower_unit(unit, total, least_of(row, count))
        set_panel(units, unit[0])
        set_panel(sums, 0)
        for j in range(0, count, PANEL):
            self.add_terms(row + j, units, sums)
        total[0] += panel_sum(sums)

    cdef inline void add_terms(
        self, const double* panel, const vec* units, vec* sums
    ) noexcept nogil:
        cdef vec terms[PARTS]
        cdef vec negligible = splat(self.negligible)
        cdef double[PANEL] spilled
        cdef unsigned matters = 0
        cdef int h
        for h in range(PARTS):
            terms[h] = load(panel + h * LANES)
            matters |= at_most(terms[h] * negligible, units[h])
        if not matters and self.negligible > 0:
            return
        for h in range(PARTS):
            terms[h] = units[h] / terms[h]
            # Denormal numbers are slow.
            terms[h] = if_below(terms[h], negligible, splat(0), terms[h])
        if self.power.whole:
            raise_whole(terms, PARTS, self.power)
        else:
            store_block(terms, 1, False, spilled, 0)
            for h in range(PANEL):
                spilled[h] = pow(spilled[h], self.dimension)
            for h in range(PARTS):
                terms[h] = load(spilled + h * LANES)
        for h in range(PARTS):
            sums[h] = sums[h] + terms[h]

    cdef inline void lower_unit(self, double* unit, double* total, double nearest) noexcept nogil:
        if nearest < unit[0]:
            if total[0] != 0:
                total[0] *= pow(nearest / unit[0], self.dimension)
            unit[0] = nearest

    cdef inline void merge(
        self, double* unit, double* total, double other_unit, double other_total
    ) noexcept nogil:
        self.lower_unit(unit, total, other_unit)
        self.lower_unit(&other_unit, &other_total, unit[0])
        total[0] += other_total


cdef inline void pair_terms(
    const double* points, int count, const double* panel, index d, double unit, Power power,
    vec* terms,
) noexcept nogil:
    cdef int k
    sum_squares(points, count, panel, d, True, terms)
    for k in range(count * PARTS):
        terms[k] = splat(unit) / terms[k]
    raise_whole(terms, count * PARTS, power)


cdef double typical_distance(Coordinates points) noexcept nogil:
    """A power of four near the squared distance between two members, and not an outlier's."""
    cdef index n = points.count, d = points.d, f, k
    cdef double[3] sample
    cdef double gap
    cdef int exponent
    for k in range(3):
        sample[k] = 0
        for f in range(0, d * PANEL, PANEL):
            gap = (
                point_at(points.panels, k * n // 6, d)[f]
                - point_at(points.panels, (k + 3) * n // 6, d)[f]
            )
            sample[k] += gap * gap
    cdef double top = max(sample[0], sample[1], sample[2]), median = median_of_three(sample)
    frexp(median if median > 0 else top if top > 0 else points.scale, &exponent)
    return ldexp(1, exponent & -2)
