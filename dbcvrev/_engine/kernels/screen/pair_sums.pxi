# Intervals that hold the core distances, from every pair in float32. For few features.

cdef enum:
    STRIP_ROWS = 64  # a strip's sums leave float32 after each stretch of columns
    STRETCH = 512
    MOST_SCAN_FEATURES = 32
    MOST_SAMPLED_CORES = 7
    SAMPLES_FOR_A_MISS = 6
    ROWS_FOR_A_SAMPLE = 1000

# The sums are of use where rounding the rows moves a nearest distance by less than this share.
cdef double MOST_BLUR = 2.0 ** -12
# They are in range up to this many bits from 1.
cdef double RANGE_BITS = 64


cdef struct Four:
    # Adjacent rows, and all the columns that they may meet.
    index d
    Terms form
    const float* points
    const float* own_weights
    const float* bands
    const float* weights


@cython.final
cdef class PairSums(Intervals):
    cdef RoundedRows rounded
    cdef float* bands
    cdef float* weights
    cdef float unit
    cdef Terms form
    cdef int stripes
    cdef double* totals  # by stripe and slot

    cdef int choose_unit(self) except -1 nogil:
        """From a few exact core distances; False if too many of them would be out of reach."""
        cdef int samples = min(3 + self.points.count // ROWS_FOR_A_SAMPLE, MOST_SAMPLED_CORES)
        cdef double[MOST_SAMPLED_CORES] nearest
        cdef int found = 0, missed = 0, k
        cdef index slot
        for k in range(samples):
            slot = (2 * k + 1) * self.slots.count // (2 * samples)
            if self.has_collapsed(slot):
                continue
            nearest[found] = self.points.to_value(self.cores.of_one(self.slots.member[slot]))
            nearest[found] *= self.rounded.from_values / self.root_of_n
            missed += not self.blur(slot) < MOST_BLUR * sqrt(nearest[found])
            found += 1
        cdef double unit = median_of(nearest, found) if found else 1
        cdef double span = pow(2, RANGE_BITS / self.power.exponent)
        for k in range(found):
            missed += not unit / span < nearest[k] < unit * span
        self.unit = <float>unit
        self.form = make_terms(self.power, self.unit, self.least_ratio)
        return SAMPLES_FOR_A_MISS * missed <= found and UNDERFLOW < unit < LARGEST_NORM

    cdef inline double blur(self, index slot) noexcept nogil:
        """What rounding adds to a distance from this slot, besides a share of that distance."""
        return 2.1 * SINGLE * sqrt(fabs(self.rounded.norm[slot])) + sqrt(UNDERFLOW)

    cdef int bound_all(self) except -1 nogil:
        cdef index n = self.slots.count, d = self.rounded.d, size = banded(n), i, f, s
        self.bands = self.arena.singles(size * d, PADDING)
        self.weights = self.arena.singles(size, 0)
        for i in range(n):
            self.weights[i] = <float>self.slots.weight[i]
            for f in range(d):
                band_at(self.bands, i, d)[f * BAND] = self.rounded.row(i)[f]
        self.stripes = stripe_count(self.points)
        self.totals = self.arena.filled(self.stripes * size, 0)
        if self.stripes == 1:
            self.sum_stripe(0, self.pulse)
        else:
            with gil:
                self.pulse.team.share(self.run_stripe, self.stripes)
        # In a gap: the rows' share of the rounding, the sum of squares, the ratio and the power.
        # In the total, which the root divides: a strip's additions, or a stretch's.
        cdef double error = SINGLE * (
            d + 6 + term_roundings(self.power) + (STRIP_ROWS + 4) / self.power.exponent
        )
        cdef double raised = 2 * self.least_term * self.points.count, total
        for i in range(n):
            total = 0
            for s in range(self.stripes):
                total += self.totals[s * size + i]
            self.enclose(
                self.unit * self.rounded.to_values, total - raised, total, error,
                self.blur(i) / self.rounded.scale, self.low + i, self.high + i,
            )
            if self.has_collapsed(i):
                self.low[i] = self.high[i] = 0
        return self.bound_the_rest()

    def run_stripe(self, int stripe):
        cdef Pulse pulse = Pulse(self.pulse.team)
        with nogil:
            self.sum_stripe(stripe, pulse)
        pulse.flush()

    cdef int sum_stripe(self, int stripe, Pulse pulse) except -1 nogil:
        cdef index n = self.slots.count, size = banded(n), top = stripe * STRIP_ROWS
        cdef index d = self.rounded.d, bottom, left, right, i
        cdef double* totals = self.totals + stripe * size
        cdef float[STRETCH] columns
        cdef double pairs
        while top < n:
            bottom, left = min(top + STRIP_ROWS, n), top
            while left < n:
                right = min(left + STRETCH, size)
                fill_singles(columns, STRETCH, 0)
                for i in range(top, bottom, 4):
                    if self.slots.twin_count:
                        self.add_four(i, left, right, totals, columns, True, d)
                    elif d == 3:  # the commonest case, without a loop
                        self.add_four(i, left, right, totals, columns, False, 3)
                    else:
                        self.add_four(i, left, right, totals, columns, False, d)
                for i in range(left, right):
                    totals[i] += columns[i - left]
                pairs = (bottom - top) * (right - left)
                pulse.beat(pairs * self.points.pair_cost, pairs * self.points.count / n / n)
                left = right
            top += self.stripes * STRIP_ROWS
        return 0

    cdef inline void add_four(
        self, index i, index left, index right, double* totals, float* columns, bint weighted,
        index d,
    ) noexcept nogil:
        """Add the terms between four rows and the bands after them to both sides."""
        cdef index own = i & -BAND, j = max(left, own + BAND)
        cdef Four four = Four(
            d, self.form, band_at(self.bands, i, d), self.weights + i, self.bands, self.weights
        )
        cdef fvec rows[4 * FPARTS]
        cdef int s, h
        for h in range(4 * FPARTS):
            rows[h] = fsplat(0)
        if own >= left:
            # Within a band, each point takes its own terms and leaves out itself.
            for s in range(4):
                for h in range(FPARTS):
                    rows[s * FPARTS + h] = fload(ITSELF + MIDDLE + own + h * FLANES - i - s)
            add_band_squares(four.points, 4, four.bands + own * d, 1, d, rows)
            to_terms(rows, 4 * FPARTS, four.form)
            for h in range(4 * FPARTS):
                rows[h] = rows[h] * fload(four.weights + own + h % FPARTS * FLANES)
        while j + BANDS_AT_ONCE * BAND <= right:
            add_to_both_sides(four, j, BANDS_AT_ONCE, weighted, rows, columns + j - left)
            j += BANDS_AT_ONCE * BAND
        if j < right:
            add_to_both_sides(four, j, 1, weighted, rows, columns + j - left)
        for s in range(4):
            for h in range(1, FPARTS):
                rows[s * FPARTS] = rows[s * FPARTS] + rows[s * FPARTS + h]
            totals[i + s] += lane_sum(rows[s * FPARTS])


cdef inline void add_to_both_sides(
    Four four, index first, int bands, bint weighted, fvec* rows, float* columns
) noexcept nogil:
    cdef fvec terms[4 * BANDS_AT_ONCE * FPARTS]
    cdef fvec term, column
    cdef int width = bands * FPARTS, s, h
    for h in range(4 * width):
        terms[h] = fsplat(FLT_MIN)
    add_band_squares(four.points, 4, four.bands + first * four.d, bands, four.d, terms)
    to_terms(terms, 4 * width, four.form)
    for h in range(width):
        column = fload(columns + h * FLANES)
        for s in range(4):
            term = terms[s * width + h]
            if weighted:
                column = f_multiply_add(term, fsplat(four.own_weights[s]), column)
                term = term * fload(four.weights + first + h * FLANES)
            else:
                column = column + term
            rows[s * FPARTS + h % FPARTS] = rows[s * FPARTS + h % FPARTS] + term
        fstore(columns + h * FLANES, column)


cdef inline void add_band_squares(
    const float* points, int count, const float* first, int bands, index d, fvec* totals
) noexcept nogil:
    """Add the squared differences between `count` adjacent points and some adjacent bands."""
    cdef int width = bands * FPARTS, s, h
    cdef fvec gap
    cdef index f
    for f in range(0, d * BAND, BAND):
        for s in range(count):
            for h in range(width):
                gap = fload(first + h // FPARTS * BAND * d + f + h % FPARTS * FLANES)
                gap = fsplat(points[f + s]) - gap
                totals[s * width + h] = f_multiply_add(gap, gap, totals[s * width + h])
