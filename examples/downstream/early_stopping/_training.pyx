from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY

from logreg_fast cimport capi

import numpy as np


def train(
    const double[:, :] X,
    const float[::1] y,
    const double[:, :] X_held,
    const float[::1] y_held,
    double rate=0.1,
    int max_rounds=1000,
):
    """The weights and intercept with the least held-out cost, checked every ten steps."""
    best = np.zeros(X.shape[1] + 1)
    cdef double[::1] coefficients = best.copy(), gradient = best.copy(), costs = np.empty(10)
    cdef double cost, least = INFINITY
    for _ in range(max_rounds):
        with nogil:
            capi.descend(X, y, coefficients, rate, costs)
            cost = capi.cost_and_gradient(X_held, y_held, coefficients, gradient)
        if cost >= least:
            break
        least, best[:] = cost, coefficients
        PyErr_CheckSignals()
    return best


def probabilities(const double[:, :] X, const double[::1] coefficients):
    """The probability of class 1 for each row."""
    cdef double[::1] out = np.empty(X.shape[0])
    with nogil:
        capi.predict(X, coefficients, out)
    return np.asarray(out)
