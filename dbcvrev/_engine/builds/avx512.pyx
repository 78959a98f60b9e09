include "../kernels/all.pxi"
