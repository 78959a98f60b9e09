# Looks at each pair from two clusters once, with any source of distances.

@cython.final
cdef class TiledSeparation(Separation):
    cdef int stripes

    cdef bint search(self) except -1:
        cdef index c
        for c in range(self.cluster_count):
            self.closest[c].reach = INFINITY
        self.stripes = stripe_count(self.distances)
        self.team.share(self.run_stripe, self.stripes)
        return True

    def run_stripe(self, index stripe):
        cdef Arena arena = Arena()
        cdef Pulse pulse = Pulse(self.team)
        cdef index n = self.distances.count, height = self.distances.tile_rows
        cdef index width = min(self.distances.tile_columns, padded(n))
        cdef index top = stripe * height, bottom, left, right, i
        cdef double* tile = arena.doubles(min(height, n) * width)
        cdef double* reach = arena.filled(padded(n), INFINITY)
        cdef double* partner = arena.filled(padded(n), n)
        with nogil:
            while top < self.starts[self.cluster_count - 1]:
                bottom = min(top + height, self.starts[self.cluster_count - 1])
                left = self.starts[self.cluster[top] + 1] & -PANEL
                while left < n:
                    right = min(left + width, n)
                    self.distances.tile(top, bottom, left, right, tile, width)
                    for i in range(top, bottom):
                        self.scan(i, tile + (i - top) * width, left, right, reach, partner)
                    pulse.beat((bottom - top) * (right - left) * self.distances.pair_cost, 0)
                    left = right
                top += self.stripes * height
        # The GIL guards `closest`, and the order of the stripes does not matter to it.
        for i in range(n):
            keep_closer(self.closest + self.cluster[i], reach[i], i, <index>partner[i])

    cdef inline void scan(
        self, index i, double* row, index left, index right, double* reach, double* partner
    ) noexcept nogil:
        cdef index others = self.starts[self.cluster[i] + 1], step, j
        cdef vec own_core = splat(self.core[i]), own = splat(i), value
        fill(row, min(others, right) - left, INFINITY)
        for step in range(padded(right - left) // LANES):
            j = left + step * LANES
            value = vmax(vmax(load(row + j - left), own_core), load(self.core + j))
            store(row + j - left, value)
            store(partner + j, if_below(value, load(reach + j), own, load(partner + j)))
            store(reach + j, vmin(value, load(reach + j)))
        cdef double least = least_of(row, right - left)
        if least < reach[i]:
            j = 0
            while row[j] > least:
                j += 1
            reach[i], partner[i] = least, left + j
