# Two-class logistic regression for other Cython modules. See docs/embedding.md.
#
# Each function runs on the calling thread, and takes the GIL only to raise an exception.
# X may have any strides. `y` holds 0 and 1. `coefficients` has a weight for each column of X, and
# then the intercept. Outputs must not overlap inputs, except that `sigmoid` may work in place.

# out = 1 / (1 + exp(-z))
cdef int sigmoid(const double[::1] z, double[::1] out) except -1 nogil

# Returns the mean cross-entropy, and writes its gradient, laid out like the coefficients.
cdef double cost_and_gradient(
    const double[:, :] X, const float[::1] y, const double[::1] coefficients, double[::1] gradient
) except -1 nogil

# Takes a step down that gradient for each element of `costs`, which gets the cost before the step.
cdef int descend(
    const double[:, :] X,
    const float[::1] y,
    double[::1] coefficients,
    double rate,
    double[::1] costs,
) except -1 nogil

# out = the probability of class 1 for each row
cdef int predict(
    const double[:, :] X, const double[::1] coefficients, double[::1] out
) except -1 nogil
