# Groups of classes that the rows hardly confuse with any class outside them.
#
# A softmax Hessian is a graph Laplacian over the classes. Moving such a group as one has far less
# curvature than each member's own block suggests, so block Jacobi needs hundreds of iterations. A
# further block for each group mends that, as in the multilevel preconditioner of Bramble, Pasciak
# and Xu (1990).

@cython.final
cdef class ClassGroups(Workspace):
    cdef Py_ssize_t n_classes, count
    cdef double* is_member  # for each group, a 0 or 1 for each class
    cdef double* items
    cdef double* volumes    # of each cluster: its classes' curvatures, or infinity once merged
    cdef int64_t* clusters  # of each class

    cdef int update(self, Hessian hessian, Py_ssize_t n_classes) except -1 nogil:
        """Merge the lightest cluster into its closest, and keep it if it was nearly cut off."""
        cdef Py_ssize_t k, lightest, _
        self.n_classes, self.count = n_classes, 0
        self.reserve(&self.is_member, n_classes * (n_classes // 2))
        self.reserve(&self.items, square_items(n_classes))
        self.reserve(&self.volumes, n_classes)
        self.reserve(&self.clusters, n_classes)
        cdef Square laplacian = square_at(self.items, n_classes)
        hessian.fill_intercept_block(laplacian)
        mirror(laplacian)
        for k in range(n_classes):
            self.volumes[k], self.clusters[k] = row_of(laplacian, k)[k], k
        for _ in range(n_classes - 1):
            lightest = 0
            for k in range(n_classes):
                lightest = k if self.volumes[k] < self.volumes[lightest] else lightest
            if row_of(laplacian, lightest)[lightest] < tuning.WEAK_CUT * self.volumes[lightest]:
                self.keep(lightest)
            self.merge(laplacian, lightest)
        return 0

    cdef void keep(self, Py_ssize_t cluster) noexcept nogil:
        cdef Py_ssize_t k
        if self.count < self.n_classes // 2:
            for k in range(self.n_classes):
                self.is_member[self.count * self.n_classes + k] = self.clusters[k] == cluster
            self.count += 1

    cdef void merge(self, Square laplacian, Py_ssize_t cluster) noexcept nogil:
        cdef const double* ties = row_of(laplacian, cluster)  # negative
        cdef Py_ssize_t closest = -1, k
        cdef double volume = self.volumes[cluster]
        self.volumes[cluster] = INFINITY
        for k in range(self.n_classes):
            if self.volumes[k] < INFINITY and (closest < 0 or ties[k] < ties[closest]):
                closest = k
        if closest < 0:  # only if the Hessian is not finite
            return
        self.volumes[closest] += volume
        kernels.axpy(row_of(laplacian, closest), 1, ties, self.n_classes)
        for k in range(self.n_classes):
            row_of(laplacian, k)[closest] += row_of(laplacian, k)[cluster]
            self.clusters[k] = closest if self.clusters[k] == cluster else self.clusters[k]

    cdef void sum_members(self, double* table, Py_ssize_t width) noexcept nogil:
        """The table has a row for each class, and gets one for each group after those."""
        cdef Py_ssize_t group, k
        cdef double* row = table + self.n_classes * width
        clear(row, self.count * width)
        for group in range(self.count):
            for k in range(self.n_classes):
                if self.is_member[group * self.n_classes + k]:
                    kernels.axpy(row + group * width, 1, table + k * width, width)

    cdef void add_to_members(self, double* table, Py_ssize_t width) noexcept nogil:
        """The transpose of `sum_members`."""
        cdef Py_ssize_t group, k
        cdef const double* row = table + self.n_classes * width
        for group in range(self.count):
            for k in range(self.n_classes):
                if self.is_member[group * self.n_classes + k]:
                    kernels.axpy(table + k * width, 1, row + group * width, width)

    cdef double variance(self, const Pairs* pairs, Py_ssize_t row, Py_ssize_t group) noexcept nogil:
        """A listed row's curvature, as the whole group moves against the other classes."""
        cdef const double* is_member = self.is_member + group * self.n_classes
        cdef double[2] totals = [0, 0]
        cdef Py_ssize_t at
        for at in range(pairs.starts[row], pairs.starts[row + 1]):
            totals[<int>is_member[pairs.classes[at]]] += pairs.weights[at]
        return totals[0] * (totals[1] / (totals[0] + totals[1]))
