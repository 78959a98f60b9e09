# The quick look at X that tells whether its range needs a closer one.

def magnitudes_between(X, double least, double most):
    """Whether each value of a float64 table is 0, not finite, or strictly between two sizes."""
    cdef const char* data = <const char*>address(X)
    cdef index rows, columns, row_stride, stride, i
    cdef bint outside = False
    rows, columns = X.shape
    row_stride, stride = X.strides
    if abs(stride) > abs(row_stride):
        rows, columns, row_stride, stride = columns, rows, stride, row_stride
    if row_stride == columns * stride:
        rows, columns = 1, rows * columns
    with nogil:
        for i in range(rows):
            if stride == sizeof(double):
                outside |= any_outside(data + i * row_stride, columns, sizeof(double), least, most)
            else:
                outside |= any_outside(data + i * row_stride, columns, stride, least, most)
    return not outside


cdef inline bint any_outside(
    const char* values, index count, index stride, double least, double most
) noexcept nogil:
    cdef int64_t outside = 0
    cdef double size = 0
    cdef index j
    for j in range(count):
        memcpy(&size, values + j * stride, sizeof(double))  # which need not be aligned
        size = fabs(size)
        outside |= ((size > 0) & (size <= least)) | ((size >= most) & (size < INFINITY))
    return outside != 0
