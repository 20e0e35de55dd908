# The solver's core. A file uses only those above it.
#
# Methods that are `nogil` work on raw arrays, and take the GIL only to raise an error, to allocate
# a large array, or to forward a call to Python. They pass structs back through a pointer, since
# checking for an error after a returned one would take the GIL. Coefficients are flat: for each
# term (a column of X, then the intercept), one number for each output.

cimport cython
from libc.math cimport INFINITY, cbrt, copysign, fabs, isfinite, isnan, log, sqrt
from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.stdlib cimport free, malloc
from libc.string cimport memcpy, memmove, memset

from .._kernels cimport api as kernels
from .._kernels.proximal cimport *
from .._kernels.types cimport *

from collections import namedtuple
from mmap import mmap

import numpy as np

from .._parallel.blocks import LEAST_WORK, MOST_WORK, sum_over_rows
from . import tuning as tuning_table

include "tuning.pxi"
include "memory.pxi"
include "jobs.pxi"
include "cholesky.pxi"
include "arrays.pxi"

include "problem/shape.pxi"
include "problem/design.pxi"
include "problem/columns.pxi"
include "problem/family.pxi"
include "problem/penalty.pxi"
include "problem/datafit.pxi"
include "problem/local.pxi"
include "problem/local_hessian.pxi"
include "problem/firth.pxi"
include "problem/objective.pxi"
include "problem/pairs.pxi"
include "problem/singles.pxi"

include "solver/method.pxi"
include "forwarding.pxi"
include "solver/duality_gap.pxi"
include "solver/line_search.pxi"
include "solver/class_groups.pxi"
include "solver/preconditioners.pxi"
include "solver/class_factors.pxi"
include "solver/low_rank.pxi"
include "solver/leading_block.pxi"
include "solver/secants.pxi"
include "solver/quasi_newton.pxi"
include "solver/conjugate_gradients.pxi"
include "solver/active_set.pxi"
include "solver/gram_model.pxi"
include "solver/sparse_hessian.pxi"
include "solver/column_model.pxi"
include "solver/proximal_newton.pxi"
include "solver/costs.pxi"
include "solver/schur.pxi"
include "solver/newton.pxi"
include "solver/plan.pxi"
include "solver/working_set.pxi"
include "solver/solver.pxi"
include "solver/path.pxi"
include "solver/fisher_scoring.pxi"
include "solver/batch.pxi"
