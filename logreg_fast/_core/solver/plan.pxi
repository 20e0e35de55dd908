# The policy: which warm start and which methods suit a problem, by their expected costs.

cpdef enum WarmStart:
    NO_WARM_START, FEWER_ROWS, ROW_SPAN, DUAL_ASCENT


def may_compact(Shape shape, Py_ssize_t size):
    """Whether there may be so many empty columns that they, not the passes, would take the time."""
    cdef double fewest = max(tuning.FEWEST_COMPACTED, shape.n_stored / tuning.VALUES_PER_COMPACTED)
    return size >= fewest and has_rare_columns(shape)


def choose_warm_start(rows, Penalty penalty):
    """A cheaper problem to start from, if the shape of this one suggests any."""
    cdef Datafit datafit = as_datafit(rows)
    cdef Shape shape = datafit.shape
    cdef Py_ssize_t n_outputs = datafit.family.n_outputs, j
    cdef double direct = smooth_work(shape, n_outputs), dual = INFINITY
    # A rare column must turn up in the sample a quarter as often as a dense one.
    cdef double rarity = max(1, <double>shape.n_rows * shape.n_columns / shape.n_stored / 4)
    cdef double n_needed = tuning.WHOLE_SAMPLES * rarity * shape.n_terms
    if shape.n_rows >= tuning.THINNING * max(n_needed, tuning.FEWEST_THINNED_ROWS):
        return FEWER_ROWS if direct > tuning.LEAST_THINNED_WORK else NO_WARM_START
    if shape.n_columns <= shape.n_rows or not (datafit.has_columns and penalty.is_smooth):
        return NO_WARM_START
    for j in range(shape.n_columns * n_outputs):  # the other two need the same ridge on all
        if not penalty.ridges[j] == penalty.ridges[0] > 0:
            return NO_WARM_START
    if shape.n_dense == 0 and n_outputs == 1:
        dual = dual_work(shape)
    if <double>shape.n_rows * shape.n_rows <= memory_budget(shape):
        if row_span_work(shape, n_outputs) < min(direct, dual):
            return ROW_SPAN
    return DUAL_ASCENT if dual < direct else NO_WARM_START


cdef int overshoots_to_bear(Objective objective, Stopping stopping, bint has_start) noexcept nogil:
    """Before a path from stronger penalties takes over, or zero if none would pay.

    Tall data is seldom near separable, so its first short steps are put down to outliers. So are
    those from a given start, which a path would throw away.
    """
    if objective.pass_work < tuning.LEAST_CONTINUED_WORK or stopping.gap >= tuning.CONTINUATION_GAP:
        return 0
    cdef bint is_tall = objective.n_rows > tuning.TALL_ROWS * objective.datafit.shape.n_terms
    return <int>tuning.TALL_OVERSHOOTS if is_tall or has_start else 1


cdef bint may_copy_to_singles(Shape shape, Py_ssize_t n_outputs) noexcept nogil:
    """Whether X is dense, large enough to repay a copy, and has the memory for one."""
    cdef double n_values = <double>shape.n_rows * shape.n_terms
    if has_rare_columns(shape) or shape.is_mapped or n_values / 2 > memory_budget(shape):
        return False
    return pass_work(shape, n_outputs) >= tuning.LEAST_COPIED_WORK


cdef bint must_stream(Objective objective) noexcept nogil:
    """Whether a lasso is to copy no columns: they are long and dear, and a Gram matrix fits."""
    cdef double size = objective.size
    return (
        objective.datafit.shape.is_costly_to_copy and objective.n_rows >= tuning.TALL_ROWS * size
        and size * size <= memory_budget(objective.datafit.shape)
    )


cdef class Plan:
    """Owns the methods for an objective, and lines them up: the cheapest, then ever surer ones."""

    cdef Objective objective
    cdef DualityGap gap
    cdef ForwardedMethod fallback
    cdef bint is_on_path  # whose points share their Hessians and factors
    cdef bint samples  # whether Hessians may come from a sample of the rows

    def __cinit__(self, Objective objective, fallback, *_):
        self.objective, self.samples = objective, True
        self.gap = DualityGap.__new__(DualityGap, objective)
        self.fallback = ForwardedMethod.__new__(ForwardedMethod, objective, fallback)

    cdef void add_stages(self, Newton newton) noexcept nogil:
        pass

    cdef void expect_weak_penalty(self) noexcept nogil:
        pass

    @cython.final
    cdef void add_fallback(self, Newton newton) noexcept nogil:
        if self.fallback.factory is not None:
            newton.add_stage(self.fallback)

    cdef Factoring factoring(self, bint is_whole) noexcept nogil:
        cdef Factoring way = factoring(
            self.objective.datafit.shape, self.objective.n_outputs, is_whole
        )
        # A cheap Hessian is taken at every step, for the digits that Newton's last step gives.
        cdef bint is_cheap = way.n_samples == INFINITY and way.excess < tuning.CHEAP_REFRESH
        if not self.samples or (is_cheap and not self.is_on_path):
            way.n_samples, way.refresh_cost = INFINITY, 0
        return way


@cython.final
cdef class SmoothPlan(Plan):
    cdef Method whole_hessian, class_blocks, class_blocks_cg, schur
    cdef NewtonCG diagonal_cg
    cdef NewtonCG single_cg, shared_cg, single_blocks_cg  # these share a `SingleHessian`

    def __cinit__(self, Objective objective, *_):
        cdef Shape shape = objective.datafit.shape
        cdef bint is_local = objective.datafit.has_columns
        self.whole_hessian = QuasiNewton(WholeHessian(objective), self.gap)
        diagonal = DiagonalPlusLowRank if is_local and not shape.n_dense else Diagonal
        if is_local and suits_leading_block(shape, objective.n_outputs):
            diagonal = DiagonalPlusBlock
        self.diagonal_cg = NewtonCG(diagonal(objective), self.gap)
        if objective.n_outputs > 1:
            blocks = ClassBlocks(objective)
            self.class_blocks = QuasiNewton(blocks, self.gap)
            self.class_blocks_cg = NewtonCG(blocks, self.gap)
        elif shape.largest_factor.count and is_local:
            self.schur = QuasiNewton(SchurComplement(objective), self.gap)
        if is_local and may_copy_to_singles(shape, objective.n_outputs):
            hessian = SingleHessian(objective)
            self.single_cg = SampledNewtonCG(Diagonal(objective, hessian), self.gap)
            self.shared_cg = SampledNewtonCG(SharedCovariance(objective, hessian), self.gap)
            self.single_blocks_cg = SampledNewtonCG(PairBlocks(objective, hessian), self.gap)

    cdef void add_stages(self, Newton newton) noexcept nogil:
        cdef Factoring whole = self.factoring(True), blocks = self.factoring(False)
        cdef double product = product_work(self.objective.datafit.shape, self.objective.n_outputs)
        cdef Factoring schur = schur_factoring(self.objective.datafit.shape)
        if self.schur is not None and schur.work < min(whole.work, tuning.PRODUCTS * product):
            newton.add_stage(self.schur, schur.n_samples, schur.refresh_cost)
        if self.single_cg is not None and self.objective.n_outputs > 1:
            self.add_single_stages(newton, whole, blocks)
        if is_wide(self.objective.datafit.shape) or min(whole.work, blocks.work) == INFINITY:
            # Such a Hessian is worth its memory only if the columns differ wildly in size.
            self.add_diagonal_stages(newton, tuning.WIDE_BUDGET * whole.work / product)
            if whole.work < INFINITY:
                self.add_fallback(newton)
            return
        # Giving up once it has cost as much as a factor at most doubles that one's time. Dense
        # columns are often correlated, so there it must promise twice as much.
        cdef double budget = min(whole.work, blocks.work) / product
        cdef double n_products = tuning.PRODUCTS
        if not has_rare_columns(self.objective.datafit.shape):
            n_products = INFINITY if newton.n_stages else 2 * n_products
        if n_products < budget:
            self.add_diagonal_stages(newton, budget)
        if blocks.work < whole.work and not self.class_blocks.is_outgrown:
            newton.add_stage(self.class_blocks, blocks.n_samples, blocks.refresh_cost)
        if whole.work == INFINITY:
            newton.add_stage(self.class_blocks_cg, 4 * blocks.n_samples)
            return
        newton.add_stage(self.whole_hessian, whole.n_samples, whole.refresh_cost)
        if whole.n_samples < INFINITY or whole.refresh_cost > 0:
            newton.add_stage(self.whole_hessian)
        self.add_fallback(newton)

    cdef void expect_weak_penalty(self) noexcept nogil:
        """The rows' curvatures then change too fast for L-BFGS."""
        if self.single_cg is not None and self.class_blocks is not None:
            self.class_blocks.is_outgrown = True

    cdef void add_diagonal_stages(self, Newton newton, double budget) noexcept nogil:
        """With two classes, X is copied only once the products have cost as much as a copy."""
        if self.single_cg is not None and self.objective.n_outputs == 1:
            if not self.single_cg.hessian.is_sound():  # as it is once the copy is made
                newton.add_stage(self.diagonal_cg, INFINITY, 0, tuning.COPY_PRODUCTS)
            self.add_unless_outgrown(newton, self.single_cg, INFINITY, INFINITY, budget)
        if not (self.diagonal_cg.is_outgrown and budget < INFINITY):
            newton.add_stage(self.diagonal_cg, INFINITY, 0, budget)

    cdef void add_single_stages(
        self, Newton newton, Factoring whole, Factoring blocks
    ) noexcept nogil:
        """Each preconditioner serves until a step's products cost more than the next one would."""
        cdef SingleCosts costs = single_costs(
            self.objective.datafit.shape, self.objective.n_outputs
        )
        cdef double n_terms = self.objective.datafit.shape.n_terms
        cdef double n_pooled = max(tuning.SHARED_PAIRS * n_terms / self.objective.n_outputs, 4)
        if whole.work < min(costs.work, blocks.work):
            return
        if blocks.work < costs.work and not self.class_blocks.is_outgrown:
            newton.add_stage(
                self.class_blocks, blocks.n_samples, blocks.refresh_cost,
                tuning.QUASI_STEPS_BEFORE_PAIRS,
            )
        if is_wide(self.objective.datafit.shape) or costs.shared > tuning.STEP_PRODUCTS:
            self.add_unless_outgrown(newton, self.diagonal_cg, INFINITY, costs.shared)
        if costs.shared < INFINITY:
            self.add_unless_outgrown(
                newton, self.shared_cg, n_pooled, tuning.BLOCKS_MARGIN * costs.blocks
            )
        if costs.blocks < INFINITY:
            self.single_blocks_cg.is_patient = whole.work == INFINITY
            self.add_unless_outgrown(newton, self.single_blocks_cg, tuning.BLOCK_PAIRS * n_terms)

    cdef void add_unless_outgrown(
        self, Newton newton, NewtonCG method, double n_samples, double next_cost=INFINITY,
        double budget=INFINITY,
    ) noexcept nogil:
        """Later points of a path have weaker penalties, and so would outgrow it too."""
        if not method.is_outgrown:
            newton.add_stage(method, n_samples, tuning.STEP_PRODUCTS + next_cost, budget)


@cython.final
cdef class MultilabelPlan(Plan):
    """Only conjugate gradients gain from sharing passes. What they leave is for single fits."""

    cdef NewtonCG method

    def __cinit__(self, Objective objective, *_):
        self.method = NewtonCG(Diagonal(objective), self.gap)

    cdef void add_stages(self, Newton newton) noexcept nogil:
        newton.add_stage(self.method, INFINITY, 0, tuning.SHARED_PRODUCTS)


@cython.final
cdef class ProximalPlan(Plan):
    cdef GramNewton gram
    cdef ColumnNewton columns

    def __cinit__(self, Objective objective, _fallback, bint is_subproblem):
        self.gram = GramNewton(self.gap, is_subproblem)
        self.columns = ColumnNewton(self.gap) if objective.datafit.has_columns else None

    cdef void add_stages(self, Newton newton) noexcept nogil:
        cdef Factoring way = self.factoring(True)
        cdef double epoch = epoch_work(self.objective.datafit.shape, self.objective.n_outputs)
        cdef double budget = gram_newton_work(way, self.objective.size) / epoch
        budget /= tuning.POINTS_PER_HESSIAN if self.is_on_path else 1
        cdef bint is_slower = way.excess >= tuning.CHEAP_REFRESH and tuning.EPOCHS < budget
        if is_slower and self.columns is not None and not must_stream(self.objective):
            newton.add_stage(self.columns, INFINITY, 0, budget)
        if way.work < INFINITY:
            newton.add_stage(self.gram, way.n_samples, way.refresh_cost)
            newton.add_stage(self.gram)
        if way.work < INFINITY or self.columns is None:  # it explains why a problem is too large
            self.add_fallback(newton)
