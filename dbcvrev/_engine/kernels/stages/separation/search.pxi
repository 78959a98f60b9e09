# Separation (step 7): for each cluster, the least reach from its internal points to any other's.
# Every search takes the internal points as members, cluster after cluster.

cdef struct Pair:
    double reach
    index own, other


cdef inline void keep_closer(Pair* best, double reach, index own, index other) noexcept nogil:
    if reach < best.reach or (reach == best.reach and (
        own < best.own or (own == best.own and other < best.other)
    )):
        best[0] = Pair(reach, own, other)


cdef class Separation:
    cdef Distances distances
    cdef const index* rows    # of X, by member
    cdef Arena arena
    cdef object team
    cdef index cluster_count
    cdef const index* starts  # of each cluster's members
    cdef const int* cluster   # of each member
    cdef double* core         # padded with infinities
    cdef Pair* closest        # by cluster; `own` is -1 until it has been searched

    def __cinit__(self, Distances distances, team):
        self.distances, self.team, self.arena = distances, team, Arena()

    cdef bint prepare(self, double rival_cost) except -1:
        """Return False if this search would fail, or cost more nanoseconds than its rival."""
        self.select_members()
        return True

    cdef select_members(self):
        with nogil:
            self.distances.select(self.rows, self.starts[self.cluster_count])

    cdef bint search(self) except -1:
        """Fill `closest` for the clusters that need it, or return False to give up."""
        return False

    cdef set_core(self, index member, double core):
        self.core[member] = core
