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
        # In the total, which the root divides: a stretch's additions.
        cdef double error = SINGLE * (
            d + 6 + term_roundings(self.power) + (STRETCH // BAND + BAND) / self.power.exponent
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
        cdef index bottom, left, right, i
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
                        self.add_four(i, left, right, totals, columns, True)
                    else:
                        self.add_four(i, left, right, totals, columns, False)
                for i in range(left, right):
                    totals[i] += columns[i - left]
                pairs = (bottom - top) * (right - left)
                pulse.beat(pairs * self.points.pair_cost, pairs * self.points.count / n / n)
                left = right
            top += self.stripes * STRIP_ROWS
        return 0

    cdef inline void add_four(
        self, index i, index left, index right, double* totals, float* columns, bint weighted
    ) noexcept nogil:
        """Add the terms between four rows and the bands after them to both sides."""
        cdef index d = self.rounded.d, own = i & -BAND, j, k
        cdef const float* bands = self.bands
        cdef const float* weights = self.weights
        cdef const float* points = band_at(bands, i, d)
        cdef Terms form = self.form
        cdef fvec column
        cdef fvec terms[4 * FPARTS]
        cdef fvec rows[4 * FPARTS]
        cdef int s, h
        for h in range(4 * FPARTS):
            rows[h] = fsplat(0)
        if own >= left:
            # Within a band, each point takes its own terms and leaves out itself.
            for s in range(4):
                for h in range(FPARTS):
                    terms[s * FPARTS + h] = fload(ITSELF + MIDDLE + own + h * FLANES - i - s)
            add_band_squares(points, 4, bands + own * d, d, terms)
            to_terms(terms, 4 * FPARTS, form)
            for h in range(4 * FPARTS):
                rows[h] = terms[h] * fload(weights + own + h % FPARTS * FLANES)
        for j in range(max(left, own + BAND), right, BAND):
            for h in range(4 * FPARTS):
                terms[h] = fsplat(FLT_MIN)
            add_band_squares(points, 4, bands + j * d, d, terms)
            to_terms(terms, 4 * FPARTS, form)
            for h in range(FPARTS):
                k = j + h * FLANES
                column = fload(columns + k - left)
                for s in range(4):
                    if weighted:
                        rows[s * FPARTS + h] = f_multiply_add(
                            terms[s * FPARTS + h], fload(weights + k), rows[s * FPARTS + h]
                        )
                        terms[s * FPARTS + h] = terms[s * FPARTS + h] * fsplat(weights[i + s])
                    else:
                        rows[s * FPARTS + h] = rows[s * FPARTS + h] + terms[s * FPARTS + h]
                fstore(columns + k - left, column + (
                    (terms[h] + terms[FPARTS + h]) + (terms[2 * FPARTS + h] + terms[3 * FPARTS + h])
                ))
        for s in range(4):
            for h in range(1, FPARTS):
                rows[s * FPARTS] = rows[s * FPARTS] + rows[s * FPARTS + h]
            totals[i + s] += lane_sum(rows[s * FPARTS])


cdef inline void add_band_squares(
    const float* points, int count, const float* band, index d, fvec* totals
) noexcept nogil:
    """Add the squared differences between `count` adjacent points and a band."""
    cdef fvec gap
    cdef index f
    cdef int s, h
    for f in range(0, d * BAND, BAND):
        for s in range(count):
            for h in range(FPARTS):
                gap = fsplat(points[f + s]) - fload(band + f + h * FLANES)
                totals[s * FPARTS + h] = f_multiply_add(gap, gap, totals[s * FPARTS + h])
