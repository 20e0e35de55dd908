# The kernels, written once. Each variant's module includes this file and is compiled for its own
# instruction set. A file uses only those above it.
#
# Kernels trust their callers, which check shapes and sparse indices. Functions named api_* are
# those of api.pxd. Loops with a named step use `for ... from ... by`, since `range` needs a literal
# one in C code.

cimport cython
from libc.math cimport INFINITY, exp, fabs, hypot, log, log1p, sqrt
from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t
from libc.stdlib cimport calloc, free, llabs
from libc.string cimport memcpy, memmove, memset

from .proximal cimport Nonsmooth, prox
from .types cimport *

include "simd/vector.pxi"
include "simd/elementary.pxi"
include "linalg/product.pxi"
include "linalg/cholesky.pxi"
include "matrix/layout.pxi"
include "matrix/lines.pxi"
include "matrix/few_classes.pxi"
include "matrix/sparse.pxi"
include "matrix/categorical.pxi"
include "matrix/stored.pxi"
include "matrix/tile.pxi"
include "matrix/panels.pxi"
include "matrix/gram.pxi"
include "matrix/sparse_gram.pxi"
include "matrix/pairs.pxi"
include "matrix/singles.pxi"
include "matrix/forms.pxi"
include "matrix/columns.pxi"
include "matrix/transpose.pxi"
include "matrix/centres.pxi"
include "matrix/lists.pxi"
include "matrix/records.pxi"
include "loss/pointwise.pxi"
include "loss/logistic.pxi"
include "loss/softmax.pxi"
include "loss/sweep.pxi"
include "loss/sampled.pxi"
include "loss/prediction.pxi"
include "loss/descent.pxi"
include "loss/dual.pxi"
include "capi.pxi"
