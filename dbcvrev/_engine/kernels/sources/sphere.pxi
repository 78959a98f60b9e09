# Great-circle distances between rows of latitude and longitude.
#
# Searches see points in three dimensions, where the chord is never longer than the arc. Whatever
# decides a result comes from the haversine formula, so close points keep their digits and ties.

from libc.math cimport M_PI, asin, cos, sin

# Points lie on a sphere this much smaller, so that rounding cannot make a chord the longer one.
cdef double SHRINK = 1 - 2.0 ** -16
# The error in a chord, as a share of the points' distance from the first member.
cdef double CHORD_ERROR = 2.0 ** -48


cdef struct Place:
    double latitude, longitude, cosine


@cython.final
cdef class Sphere(Coordinates):
    cdef Place* places

    def __init__(self, X, double scale):
        Coordinates.__init__(self, X, scale, True)
        self.d, self.curved, self.pair_cost = 3, True, 25

    cdef int select(self, const index* rows, index count) except -1 nogil:
        """The axes point east, north and up from the first member, so that boxes lie flat."""
        self.make_room(count)
        self.places = <Place*>self.arena.take(count * sizeof(Place))
        cdef double diameter = 2 * SHRINK * self.scale, first_sine = 0, extent = 0
        cdef double north, east, bend
        cdef double* point
        cdef Place* here
        cdef index i
        for i in range(count):
            here, point = self.places + i, point_at(self.panels, i, 3)
            here.latitude, here.longitude = self.cell(rows[i], 0), self.cell(rows[i], 1)
            if not fabs(here.latitude) + fabs(here.longitude) < 8:
                return refuse_change()
            here.cosine = cos(here.latitude)
            if i == 0:
                first_sine = sin(here.latitude)
            north = (here.latitude - self.places.latitude) / 2
            east = (here.longitude - self.places.longitude) / 2
            bend = diameter * here.cosine * sin(east) * sin(east)
            point[0] = diameter * here.cosine * sin(east) * cos(east)
            point[PANEL] = diameter * sin(north) * cos(north) + first_sine * bend
            point[2 * PANEL] = diameter * sin(north) * sin(north) + self.places.cosine * bend
            extent = greater(extent, fabs(north) + fabs(east))
        self.clear_padding()
        self.blur = CHORD_ERROR * diameter * extent
        return 0

    cdef void swap(self, index a, index b) noexcept nogil:
        Coordinates.swap(self, a, b)
        self.places[a], self.places[b] = self.places[b], self.places[a]

    cdef double from_squared(self, double gap) noexcept nogil:
        return self.arc(sqrt(gap) / (2 * SHRINK))

    cdef double to_squared(self, double distance) noexcept nogil:
        cdef double chord = 2 * SHRINK * self.scale * sin(lesser(distance / self.scale, M_PI) / 2)
        return chord * chord

    cdef double distance(self, double gap, index a, index b) noexcept nogil:
        cdef Place p = self.places[a], q = self.places[b]
        cdef double north = self.scale * sin(0.5 * (p.latitude - q.latitude))
        cdef double east = self.scale * sin(0.5 * (p.longitude - q.longitude))
        return self.arc(sqrt(greater(north * north + p.cosine * q.cosine * east * east, 0)))

    cdef inline double arc(self, double half_chord) noexcept nogil:
        return 2 * self.scale * asin(lesser(half_chord / self.scale, 1))

    cdef int tile(
        self, index top, index bottom, index left, index right, double* out, index stride
    ) except -1 nogil:
        cdef index i, j
        for i in range(top, bottom):
            for j in range(left, right):
                out[(i - top) * stride + j - left] = self.distance(0, i, j)
        return 0

    cdef inline vec stretch(self, vec gap, bint upper) noexcept nogil:
        """A bound on value over gap, which rises with the gap: the start of its series, and for
        the upper bound a last term that covers all others up to the antipodes.
        """
        cdef double radius = SHRINK * self.scale
        cdef vec chord = vmin(gap * splat(1 / (radius * radius)), splat(4))
        cdef vec series = splat(1.0 / 90) + chord * splat(0.015 if upper else 0)
        series = splat(1) + chord * (splat(1.0 / 12) + chord * series)
        return series * splat(1 / (SHRINK * SHRINK))

    cdef inline vec most_value(self, vec gap) noexcept nogil:
        # Twice a chord times the blur is at most e * gap + blur^2 / e, for any e.
        gap = gap * splat(2 - SHRINK) + splat(2 * self.blur * self.blur / (1 - SHRINK))
        return gap * self.stretch(gap, True)
