# A kd-tree whose nodes have up to 8 children, so that one vector pass tests all their boxes.
#
# A child is a *cell*, numbered 8 * node + lane. Cell 0 is the whole tree and node 1 its root.
# Points lie in *slots*, leaf after leaf, each leaf padded to whole panels.

cdef enum:
    LEAF_SIZE = 48  # at most 64: a leaf's slots are tracked in one 64-bit mask
    ROOT = 1


cdef struct Cell:
    int node         # the node that splits this cell; 0 for a leaf
    int start, stop  # its slots
    int first, last  # the lowest and highest member in it


cdef struct Node:
    int cell
    uint8_t used   # a bit for each lane that holds a child,
    uint8_t split  # and for each child that is no leaf


cdef struct Part:
    # Points that await splitting, in one of two buffers.
    index start, stop
    int buffer
    bint identical


@cython.final
cdef class KDTree:
    cdef Arena arena
    cdef index d, size, node_count, slot_count
    cdef bint merge_twins
    cdef Node* nodes
    cdef Cell* cells
    cdef double* lows   # the corners of the cells' boxes, a panel for each node
    cdef double* highs
    cdef double* points
    cdef int* member    # in each slot; -1 for padding
    cdef int* leaf      # the cell of each panel of slots
    # With `merge_twins`, equal points share the slot of the earliest.
    cdef double* weight
    cdef index twin_count
    cdef int* twins     # member, slot, member, slot, ...
    # Only while building: the points feature by feature, and their members, twice over.
    cdef index stride
    cdef double* columns[2]
    cdef int* members[2]
    cdef int* sides[2]  # the positions that go left and right

    def __cinit__(self, bint merge_twins):
        self.arena, self.merge_twins = Arena(), merge_twins

    cdef inline const double* low(self, index cell) noexcept nogil:
        return point_at(self.lows, cell, self.d)

    cdef inline const double* high(self, index cell) noexcept nogil:
        return point_at(self.highs, cell, self.d)

    cdef inline const double* point(self, index slot) noexcept nogil:
        return point_at(self.points, slot, self.d)

    cdef inline void child_distances(
        self, index node, const double* low, const double* high, vec* out
    ) noexcept nogil:
        cdef index offset = node * PANEL * self.d
        box_distances(low, high, self.lows + offset, self.highs + offset, self.d, out)

    cdef inline bint lies_within(self, index cell, index start, index stop) noexcept nogil:
        """Are all the cell's members in this range?"""
        return self.cells[cell].first >= start and self.cells[cell].last < stop

    cdef int build(self, Coordinates source, Arena scratch, Pulse pulse) except -1 nogil:
        cdef index n = source.count, d = source.d, i, f
        # Every node holds more than a leaf's worth, and one with a node below it has 8 children.
        cdef index most_nodes = n // 7 + n // LEAF_SIZE + 2
        self.d, self.size, self.stride = d, n, padded(n) + PANEL
        self.arena.reset(n * (16 * d + 50))
        scratch.reset(self.stride * (16 * d + 16) + 1024)
        for i in range(2):
            self.columns[i], self.members[i] = scratch.doubles(d * self.stride), scratch.ints(n)
            self.sides[i] = scratch.ints(n + PANEL)
        for i in range(n):
            self.members[0][i] = i
            for f in range(d):
                self.columns[0][f * self.stride + i] = point_at(source.panels, i, d)[f * PANEL]
        self.nodes = <Node*>self.arena.take(most_nodes * sizeof(Node))
        self.cells = <Cell*>self.arena.take(most_nodes * PANEL * sizeof(Cell))
        self.node_count, self.slot_count, self.twin_count = ROOT, 0, 0
        self.nodes[0] = Node(0, 1, 1)
        self.split(0, Part(0, n, 0, False), pulse)

        self.points = self.arena.doubles(self.slot_count * d)
        self.member = self.arena.ints(self.slot_count)
        self.leaf = self.arena.ints(self.slot_count // PANEL)
        self.lows = self.arena.filled(self.node_count * PANEL * d, INFINITY)
        self.highs = self.arena.filled(self.node_count * PANEL * d, -INFINITY)
        if self.merge_twins:
            self.weight, self.twins = self.arena.doubles(self.slot_count), self.arena.ints(2 * n)
        self.slot_count = 0
        return self.pack(0, pulse)

    cdef int split(self, index cell, Part whole, Pulse pulse) except -1 nogil:
        """Halve the largest part until there are 8, then split each that is too big for a leaf."""
        cdef Part[PANEL] parts
        cdef index node = self.node_count, count = 1, largest, k
        self.node_count += 1
        parts[0] = whole
        while count < PANEL:
            largest = 0
            for k in range(1, count):
                if self.excess(parts[k]) > self.excess(parts[largest]):
                    largest = k
            if self.excess(parts[largest]) <= 0:
                break
            pulse.beat(2 * self.d * (parts[largest].stop - parts[largest].start), 0)
            for k in range(count, largest + 1, -1):
                parts[k] = parts[k - 1]
            if self.halve(parts + largest, parts + largest + 1):
                count += 1
            else:
                for k in range(largest + 1, count):
                    parts[k] = parts[k + 1]
        self.cells[cell].node = node
        self.nodes[node] = Node(cell, (1 << count) - 1, 0)
        for k in range(count):
            if self.excess(parts[k]) > 0:
                self.nodes[node].split |= 1 << k
                self.split(node * PANEL + k, parts[k], pulse)
            else:
                # Until it is packed, a leaf names its place in the buffers.
                self.cells[node * PANEL + k] = Cell(
                    0, parts[k].start, parts[k].stop, parts[k].buffer, parts[k].identical
                )
                self.slot_count += padded(min(parts[k].stop - parts[k].start, LEAF_SIZE))
        return 0

    cdef inline index excess(self, Part part) noexcept nogil:
        return 0 if part.identical and self.merge_twins else part.stop - part.start - LEAF_SIZE

    cdef bint halve(self, Part* left, Part* right) noexcept nogil:
        """Split at the mean of the widest feature, keeping the members' order on each side."""
        cdef index start = left.start, count = left.stop - start, below = 0, above = 0, i, f
        cdef const double* source = self.columns[left.buffer] + start
        cdef const double* widest = source
        cdef double width = 0, cut = 0, low, high, mean
        cdef const int* origin = self.sides[0]
        cdef unsigned present, goes_left
        for f in range(0 if left.identical else self.d):
            summarise(source + f * self.stride, count, &low, &high, &mean)
            if high - low > width:
                width, widest = high - low, source + f * self.stride
                cut = mean if low <= mean < high else low
        if width == 0:
            left.identical = True
            if not self.merge_twins:
                right[0] = left[0]
                left.stop = right.start = start + count // 2
            return not self.merge_twins
        for i in range(0, count, PANEL):
            present = (1 << min(count - i, PANEL)) - 1
            goes_left = lanes_at_most(widest + i, cut) & present
            below += list_bits(goes_left, i, self.sides[0] + below)
            above += list_bits(goes_left ^ present, i, self.sides[1] + above)
        memcpy(self.sides[0] + below, self.sides[1], above * sizeof(int))
        right[0] = Part(start + below, left.stop, 1 - left.buffer, False)
        cdef double* target = self.columns[right.buffer] + start
        cdef const int* members = self.members[left.buffer] + start
        cdef int* moved = self.members[right.buffer] + start
        cdef index last = (self.d - 1) * self.stride, at
        for i in range(count):  # three columns in one loop, which is all of them in a plane
            at = origin[i]
            moved[i], target[i], target[last + i] = members[at], source[at], source[last + at]
        for f in range(1, self.d - 1):
            for i in range(count):
                target[f * self.stride + i] = source[f * self.stride + origin[i]]
        left.stop, left.buffer = right.start, right.buffer
        return True

    cdef int pack(self, index cell, Pulse pulse) except -1 nogil:
        """Move the points below a cell into their slots, and find its box."""
        cdef Cell* here = self.cells + cell
        cdef double* low = <double*>self.low(cell)
        cdef double* high = <double*>self.high(cell)
        cdef index start = self.slot_count, child, f
        cdef unsigned used
        if not here.node:
            self.pack_leaf(cell, low, high)
            return pulse.beat(100 * self.d, 0)
        here.first, here.last = self.size, 0
        used = self.nodes[here.node].used
        while used:
            child = here.node * PANEL + lowest_bit(used)
            used &= used - 1
            self.pack(child, pulse)
            here.first = min(here.first, self.cells[child].first)
            here.last = max(here.last, self.cells[child].last)
            for f in range(0, self.d * PANEL, PANEL):
                low[f] = lesser(low[f], self.low(child)[f])
                high[f] = greater(high[f], self.high(child)[f])
        here.start, here.stop = start, self.slot_count
        return 0

    cdef inline void pack_leaf(self, index cell, double* low, double* high) noexcept nogil:
        cdef Cell part = self.cells[cell]
        cdef const double* source = self.columns[part.first] + part.start
        cdef const int* members = self.members[part.first] + part.start
        cdef index count = part.stop - part.start, start = self.slot_count, kept = 0, i, f, twin
        cdef int[LEAF_SIZE] origin
        cdef int[LEAF_SIZE] slot_of
        cdef double value
        for i in range(count):
            twin = i
            if self.merge_twins:
                twin = 0 if part.last else self.earliest_twin(source, i)
            if twin == i:
                origin[kept], slot_of[i] = i, start + kept
                self.member[start + kept] = members[i]
                if self.merge_twins:
                    self.weight[start + kept] = 1
                kept += 1
            else:
                self.weight[slot_of[twin]] += 1
                self.twins[2 * self.twin_count] = members[i]
                self.twins[2 * self.twin_count + 1] = slot_of[twin]
                self.twin_count += 1
        self.slot_count += padded(kept)
        fill(<double*>self.point(self.slot_count - PANEL), PANEL * self.d, INFINITY)
        for f in range(self.d):
            for i in range(kept):
                value = source[f * self.stride + origin[i]]
                point_at(self.points, start + i, self.d)[f * PANEL] = value
            summarise(source + f * self.stride, count, low + f * PANEL, high + f * PANEL, &value)
        for i in range(start + kept, self.slot_count):
            self.member[i] = -1
            if self.merge_twins:
                self.weight[i] = 0
        for i in range(start // PANEL, self.slot_count // PANEL):
            self.leaf[i] = cell
        self.cells[cell] = Cell(0, start, start + kept, members[0], members[count - 1])

    cdef inline index earliest_twin(self, const double* source, index i) noexcept nogil:
        cdef vec value = splat(source[i]), other
        cdef uint64_t equal = 0
        cdef index j, f
        for j in range(i // LANES + 1):
            other = load(source + j * LANES)
            equal |= <uint64_t>(at_most(other, value) & at_most(value, other)) << (j * LANES)
        while True:
            j, f = lowest_bit(equal), 1
            while f < self.d and source[f * self.stride + j] == source[f * self.stride + i]:
                f += 1
            if f == self.d:
                return j
            equal &= equal - 1


cdef inline void summarise(
    const double* values, index count, double* low, double* high, double* mean
) noexcept nogil:
    cdef vec lows[PARTS]
    cdef vec highs[PARTS]
    cdef vec sums[PARTS]
    cdef vec value
    cdef index i
    cdef int h
    set_panel(lows, INFINITY)
    set_panel(highs, -INFINITY)
    set_panel(sums, 0)
    for i in range(0, count & -PANEL, PANEL):
        for h in range(PARTS):
            value = load(values + i + h * LANES)
            lows[h], highs[h] = vmin(lows[h], value), vmax(highs[h], value)
            sums[h] = sums[h] + value
    cdef double least = panel_min(lows), most = panel_max(highs), total = panel_sum(sums)
    for i in range(count & -PANEL, count):
        least, most = lesser(least, values[i]), greater(most, values[i])
        total += values[i]
    low[0], high[0], mean[0] = least, most, total / count


cdef inline int nearest_lane(const double* distances, unsigned mask) noexcept nogil:
    cdef int best = lowest_bit(mask), lane
    mask &= mask - 1
    while mask:
        lane = lowest_bit(mask)
        best = lane if distances[lane] < distances[best] else best
        mask &= mask - 1
    return best
