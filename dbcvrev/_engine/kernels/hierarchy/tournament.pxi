# The lowest two of a set of lines, at a height that only falls: a kinetic tournament.
#
# Match m is between the winners of 2m and 2m + 1, and line k enters as match `width + k`. A match
# is replayed only when one of its lines changes or the height falls to where two of them cross.

cdef struct Match:
    double slope, intercept  # the winner's
    double until             # the result stands down to this height
    index winner


cdef inline double line_at(const Match* line, double height) noexcept nogil:
    return line.slope * height + line.intercept


cdef inline void set_line(
    Match* matches, index width, index line, double slope, double intercept
) noexcept nogil:
    cdef index m = (width + line) >> 1
    matches[width + line] = Match(slope, intercept, -INFINITY, line)
    while m and matches[m].until != INFINITY:
        matches[m].until = INFINITY
        m >>= 1


cdef void replay(Match* matches, index m, double height) noexcept nogil:
    cdef Match* winner = matches + 2 * m
    cdef Match* loser = winner + 1
    if height < winner.until:
        replay(matches, 2 * m, height)
    if height < loser.until:
        replay(matches, 2 * m + 1, height)
    if line_at(loser, height) < line_at(winner, height):
        winner, loser = loser, winner
    cdef double until = greater(winner.until, loser.until), crossing
    if loser.slope > winner.slope:
        crossing = (winner.intercept - loser.intercept) / (loser.slope - winner.slope)
        until = greater(until, lesser(crossing, height))
    matches[m] = Match(winner.slope, winner.intercept, until, winner.winner)


cdef inline index lowest_lines(
    Match* matches, index width, double height, double* lowest, double* second
) noexcept nogil:
    """Return the lowest line. The second lowest is one that lost to it."""
    if height < matches[1].until:
        replay(matches, 1, height)
    cdef index m = width + matches[1].winner
    cdef double runner_up = INFINITY
    while m > 1:
        runner_up = lesser(runner_up, line_at(matches + (m ^ 1), height))
        m >>= 1
    lowest[0], second[0] = line_at(matches + 1, height), runner_up
    return matches[1].winner
