"""The thresholds and costs that steer the solvers, each with its reason.

Work is counted in values of X read by a pass, which take about a quarter of a nanosecond each.
`python -m benchmarks.calibrate` measures those marked "fitted". They need only be right within a
factor of two, which changes a choice only where two methods cost about the same. The "typical"
counts vary far more between problems, so the iterative methods that rely on them have a budget.
The core copies the table when it is imported, and again when `core.retune` is called.
"""

# Accuracy. docs/theory.md explains the floors: the least curvature that the duality gap assumes, as
# a share of the Hessian's diagonal.
ROUNDING = 1e-14  # relative changes of the objective below this are noise
LARGEST_GAP_UNIT = 1e5  # the largest unit of `tol`, for errors under 1/20 std. error
EXACT_FLOOR = 1e-20  # columns that agree to 1e-10 of their spread are collinear
ITERATIVE_FLOOR = 1e-16  # without a factor, a smaller residual takes too many steps
INTERCEPT_FLOOR = 1e-8  # centring keeps the columns from mimicking the intercept
RETAINED_CURVATURE = 0.7  # a step that fits an outlier leaves only 1/e of its curvature
LEAST_PIVOT = 1e-13  # of its diagonal entry: a smaller one is mostly rounding
INFORMATION_PIVOT = 1e-10  # the same, to leave an inverse about six digits
LEAST_RIDGE = 1e-12  # of the diagonal, so that an active set's factor is sound
LEAST_CURVATURE = 1e-100  # of a coordinate: its step is then long, but finite

# The Newton loop.
PATIENCE = 4  # steps without progress, after which a method has stalled
SMALL_DECREASE = 1e-2  # of the value: larger steps are not yet near the optimum
MOST_SMALL_STEPS = 12  # that may pass before the decrease falls to a quarter
SETTLED_DECREASE = 1e-6  # of the value: all that is left may be a separation
MOST_SETTLED_STEPS = 6  # a finite optimum is usually certified within so many
SATURATED_LOSS = 1e-10  # of the value: the floors can hide a row with less loss
SEPARATION_GAP = 1e-8  # the default's, at which a search for separation is seldom needed
DECREASE_MARGIN = 100  # a predicted decrease, times this, stands in for a gap

# The line search. Slopes are shares of the first.
SUFFICIENT_DECREASE = 1e-4  # Armijo's usual constant
TANGENT_SHARE = 0.85  # of the way to where the tangents meet, which is past the first bend
SHORT_NEWTON_SLOPE = 0.2  # above it a Newton step doubles; on a tail it leaves 1/e
SHORT_PROXIMAL_SLOPE = 0.5  # the same for an inexact step under a lasso
STEEP_SLOPE = 0.03  # above it a doubled step doubles again
MOST_TRIALS = 40  # these can shorten a step by any factor that a double holds
LONGEST_STEP = 1024  # moves a margin beyond where its loss underflows

# Subsampled Hessians, in units of a row's mean curvature.
NEGLIGIBLE_CURVATURE = 0.01  # rows below it together hold at most this share
UNIFORM_MIXTURE = 0.3  # added to each row's, so none stands for very many others
WHOLE_SAMPLES = 8  # rows for each coefficient: fewer give poor directions
BLOCK_SAMPLES = 3  # the same for a class's block, which is rough anyway
AMPLE_SAMPLES = 300  # beyond it, the factor's age limits progress
RARE_COLUMN_SAMPLES = 4  # times as many, if most columns are zero in most rows
RARE_DENSITY = 0.2  # up to it, a mix of dense columns and others counts as such
LEAST_SAMPLED = 1.0 / 24  # of the rows: the gap is loose by the inverse of this
SAMPLE_GROWTH = 3  # after slow progress shows that a sample missed a column

# L-BFGS. The errors are those of its factor, relative and squared.
MOST_QUASI_STEPS = 60  # about twice what class blocks usually need
SAMPLING_ERROR = 2  # for each coefficient per sampled row
DRIFT_ERROR = 10  # for each share of the value lost since it was taken
BLOCKS_ERROR = 1  # from leaving out what ties the classes together
SCHUR_REFRESH_COST = 2  # times the cost of a refresh: drift averages out within a level
SMALL_MOVES = 1e-4  # mean square; a dual point that moves more gets clipped

# Conjugate gradients.
MOST_PRODUCTS = 2000  # for one step
PRECONDITIONER_LIFE = 16  # products, beside which a new one costs little
FLOOR_LIFE = 1.5  # once the value has fallen by this factor, so has the curvature
FORCING = 0.1  # the largest share of its residual that a step may leave
CHEAP_FORCING = 1e-3  # times that, while the products cost less than the step's own pass
DIAGONAL_SHARE = 0.2  # the whole would scatter wide data's equal eigenvalues

# Preconditioners for rare columns.
LOW_RANK_PATIENCE = 16  # products with the diagonal alone, which is as good under a strong penalty
BLOCK_PATIENCE = 4  # the same before a block of the leading columns, which seldom is
FACTOR_PRODUCTS = 3  # that the factor of either may cost
OUTLYING_CURVATURE = 10  # times that of the lightest pair that could be taken exactly
BLOCK_SHIFT = 1e-8  # of the diagonal of the leading columns, which may be collinear

# Hessians from a sample of the (row, class) pairs, in single precision.
PAIR_LEVERAGE = 0.1  # the most curvature, against the ridge, of a pair that stands for others
LIKELY_PROBABILITY = 0.3  # times the mean: such a pair is kept, if there is room
LEAST_LOT = 0.01  # of the threshold: a pair below it would stand for too many
FEW_PAIRS = 10  # for a row: so many cost little beside reading it
MOST_PAIRS = 32  # for a row, which bounds their memory
SHARED_PAIRS = 4  # for each column, in the covariance that the classes share
BLOCK_PAIRS = 2.5  # for each column, in a class's block at first
SINGLE_SHIFT = 1e-5  # of the diagonal: more than the rounding error of a Gram matrix
SINGLE_RANGE = 1e12  # of mean squares and of weights, whose products then fit in a float
STEADY_DECREASE = 3e-3  # of the value: after a smaller step the Hessian is about the same
COPY_PRODUCTS = 12  # on X itself, which cost about as much as a copy would
LEAST_COPIED_WORK = 2e6  # of a pass: smaller data stays in cache, where doubles are as quick
BLOCKS_MARGIN = 3  # times their cost, that a step must take before class blocks take over
BLOCK_GROWTH = 2  # of that sample, from one step to the next
BLOCK_SLACK = 3  # times the cost of the products: dearer blocks shrink
WEAK_CUT = 0.2  # of the curvature in a group of classes: with less to the others, it gets a block
QUASI_STEPS_BEFORE_PAIRS = 40  # of L-BFGS, which is more than a moderate penalty needs

# Labels that share their passes.
SHARED_PRODUCTS = 300  # a fit that needs more gains from the preconditioners of single fits

# What a model remembers for `partial_fit`, in coefficients.
MOST_KEPT_FACTOR = 128  # up to which `fit` keeps the whole Hessian, if it has one at hand
MOST_WHOLE_SUMMARY = 512  # the same for `partial_fit`, which computes it: 2 MB, or 32 if X is dense

# Proximal Newton.
LEAST_DAMPING = 1e-3  # of the rows' curvature, after a step that disappoints
DAMPING_GROWTH = 10  # after each further one, as in Marquardt's rule
LEAST_GAIN_RATIO = 0.25  # of the predicted decrease, as trust regions ask
DAMPING_DECAY = 3  # faster, and every other step is wasted on text
MOST_DECREASE = 4  # times the value, which is more than any step can gain
OUTDATING_DRIFT = 2e-2  # of the value, lost since a Hessian was taken
HESSIAN_LIFE = 6  # steps, in which a sound one gains all the digits that are wanted
SAMPLED_DECREASE = 1e-2  # of the value: a smaller step fails only through a poor sample
MOST_GRAM_STEPS = 40  # on sampled Hessians
GRAM_ACCURACY = 1e-5  # of the first epoch's progress; epochs are cheap there
TERMS_PER_EPOCH = 40  # a Cholesky factor costs about one epoch for each so many coefficients
FEW_CHANGES = 8  # of an active set: so many updates of its factor cost less than a new one
SMALL_FACTOR = 200  # coefficients: their factor costs no more than a few epochs
COLUMN_ACCURACY = 1e-2  # the same on columns, where an epoch is a pass
TALL_SPARSE_ROWS = 4  # for each column: with fewer, a sparse Hessian outweighs X
SPARSE_HESSIAN_MARGIN = 2  # times its cost, that the epochs of a step must take before it is formed
SPARSE_ACCURACY = 1e-3  # of the first epoch's progress, on such a Hessian
EPOCHS_PER_SUBSPACE = 4  # on such a Hessian, whose blocks cost little to copy out
MOST_SPARSE_EPOCHS = 40  # of that length: a new Hessian then costs little beside them
SUBSPACE_WORK = 300  # times an epoch on the columns, for the cube of such a block's size
MOST_EPOCHS = 200  # for one step
MOMENTUM_DELAY = 2  # epochs in one direction before any, as in Nesterov's (k - 2) / (k + 1)
GREEDY_ROUNDS = 5  # in an epoch, for the coordinates that gain the most
SUBSPACE_PER_EPOCH = 10  # coordinates: a solve for them costs what the epochs did

# Working sets.
FEWEST_COLUMNS = 32  # fewer save nothing
MANY_COEFFICIENTS = 2048  # with many classes, even a few columns are worth dropping
ROUGH_GAP = 1e-2  # of a subproblem, while columns still pour in
ROUGH_INFLOW = 0.05  # of the columns in use: more new ones will change the solution anyway
ROUGH_COST = 0.1  # of a whole pass: a cheaper subproblem is solved accurately at once
MOST_USED_SHARE = 0.25  # of the columns: with more in use, a subset saves too little
SET_GROWTH = 3  # times the columns in use, so that few rounds reach any size
FIRST_SET_DIVISOR = 40  # one column in so many is copied in a fraction of a pass
MOST_INNER_STEPS = 200
TALL_ROWS = 32  # for each coefficient: the Hessian is then far smaller than a copy of columns

# Continuation from stronger penalties.
OVERSHOT_STEP = 0.1  # of a Newton step: the loss is then far from its quadratic model
TALL_OVERSHOOTS = 4  # such steps, where there are many rows for each column
LEAST_CONTINUED_WORK = 2e5  # of a pass: the steps saved must repay the Python around them
CONTINUATION_GAP = 0.01  # of each point on the way, where the penalty is half of the value
STEPS_PER_POINT = 8  # ample: with fewer left than that needs, there is no path
CONTINUATION_RATIO = 10  # from one value of C to the next
CONTINUED_GAIN = 30  # times the null loss, at the first C: Newton still takes whole steps there
CONTINUED_LASSO = 10  # times the C at which the first column enters, for the same reason
RIDGES_TO_NONE = 14  # at most, on the way to no penalty
SETTLED_LOSS = 1e-4  # its relative change from one to the next, once only a separation is left

# Warm starts.
THINNING = 8  # the optimum of one row in so many saves most steps
FEWEST_THINNED_ROWS = 1024  # fewer are too noisy a start
LEAST_THINNED_WORK = 1e7  # of a fit: the steps saved must repay the Python around the start
FEWEST_COMPACTED = 2048  # coefficients: fewer cost less than dropping them does
VALUES_PER_COMPACTED = 4  # stored for each coefficient: with more, the passes take the time

# Costs.
BINOMIAL_WORK = 12  # fitted: a row's exponential and logarithm
CLASS_WORK = 6  # fitted: one class of a row of a softmax
SPARSE_WORK = 3  # fitted: a stored value, its index and its scattered coefficient
CODE_WORK = 3  # a categorical code: the same, in a row that has no end to find
PAIR_WORK = 0.15  # a column of a sampled pair, in both products
PRODUCT_SPEED = 12  # fitted: multiply-adds of a matrix product in one unit of work
FACTOR_SPEED = 30  # fitted: a Cholesky factor costs size^3 over this
STEP_WORK = 2e3  # fitted: what an iteration costs on the smallest data
REFRESHES = 4  # typical: Hessians in a fit
WHOLE_STEPS = 10  # typical: iterations with a whole Hessian
SINGLE_STEPS = 12  # typical: Newton steps with a sample of the pairs
BLOCK_STEPS = 35  # typical: iterations with class blocks
STEP_PRODUCTS = 12  # typical: products with such a sample in one step
PRODUCTS = 75  # typical: Hessian products in a fit
WIDE_SOFTMAX_PRODUCTS = 200  # typical: the same with several classes on wide, dense data
EPOCHS = 100  # typical: epochs of coordinate descent in a fit
GRAM_EPOCHS = 200  # typical: epochs on the Hessian in a fit, each of size^2
POINTS_PER_HESSIAN = 2  # of a path, which share its cost
DUAL_EPOCHS = 10  # of dual coordinate ascent, on rows that hardly overlap
DUAL_VISIT_WORK = 500  # a few Newton steps on a row's dual variable, each with a logarithm
VISIT_WORK = 100  # a proximal step on one coordinate, with a mispredicted branch
GATHER_WORK = 8  # a value that has a cache line to itself
WARM_START_WORK = 6e5  # of the Python around one
LEAST_SAMPLING_WORK = 1.6e5  # of a Hessian: a cheaper one is best taken whole
CHEAP_REFRESH = 5e4  # beyond a pass: so little is worth the digits of a true Newton step
WIDE_BUDGET = 5  # times the cost of a wide problem's Hessian, before it is formed
FEWEST_WIDE_TERMS = 256  # a smaller Hessian is cheap, however few the rows
CHEAP_COPY = 1 << 22  # values: a copy of fewer is no burden
LEAST_MEMORY = 1 << 24  # numbers that factors may take, if X has fewer
MOST_MEMORY = 1 << 27  # and if X has more

# The core reads none of the rest.

# Fits that serve another fit, a message or a summary.
AUXILIARY_GAP = 1e-8  # that of the default `tol`
AUXILIARY_STEPS = 100  # several times what a well-posed fit takes
EXACT_STEPS = 1000  # for a fit to rounding error, which should stall long before
EXTREME_OUTLIER = 1e12  # times its column's usual size, as the README states

# Warm starts from fewer rows.
THINNED_GAP = 0.1  # the loosest, however large the sample's statistical error
THINNED_STEPS = 20  # a sample that needs more is nearly separable, and a poor start
MEASURED_ROWS = 512  # enough for the typical size of a dense column
MEASURED_VALUES = 1024  # enough for the mean square of a sparse matrix's values
COMPACTED_SHARE = 2 / 3  # of the columns: a copy of more saves too little

# Dual coordinate ascent.
MOST_DUAL_EPOCHS = 60  # by then Newton's method would have cost less
DUAL_GAP_SHARE = 0.1  # of the target, so that the loop can certify the start as it is
DUAL_WINDOW = 4  # epochs over which progress is measured, after as many to begin
DUAL_PROGRESS = 0.7  # of the gap: if a window leaves more, the ascent has stalled
DUAL_REVISITS = 3  # in an epoch, of the rows that hold most of the gap
REVISITED_GAP = 0.7  # times the mean, which is what such a row must hold
DUAL_INTERCEPT_SHARE = 0.03  # of a row's squared norm: more would couple all the rows
DUAL_VISITS_PER_CALL = 1 << 15  # Ctrl-C is seen between calls

# Nearly collinear columns. Shifts and pivots are shares of the Hessian's diagonal.
CHOLESKY_SHIFT = 1e-11  # more than the rounding error of a Hessian and of its factor
REFINED_PIVOT = 1e-5  # the shift changes a larger one by under a millionth
LEAST_REFINED_PIVOT = 1e-24  # below it, a column counts as a combination of the others
MOST_BLOCKED = 8  # coefficients that a step may stop at a breakpoint; each costs a factor
COLLINEAR_SHARE = 1e-4  # of a dependent column that another must explain, to be named with it

# Separation.
RAY_ROUNDING = 1e-7  # of the terms of a logit: a direction has about this many digits
RAY_LEAST_GAIN = 100  # times that rounding error, so that no noise counts as a gain
NULL_SPACE_ACCURACY = 1e-6  # of conjugate gradients; refinement squares it
TRIAL_MARGIN = 2.0  # the trial fit starts no pair above it, so each has some loss
TRIAL_GAPS = (1e-8, 1e-12)  # absolute: a separable pair ends with about this much loss
TRIAL_STEPS = 200  # each step raises a separable margin by about 1
ACTIVE_LOSS = 1e-6  # far above that gap: a pair that keeps more is not separable
FEWEST_SATURATED_TERMS = 2048  # with fewer coefficients, the other tests are quick enough
ACTIVE_SHARE = 0.1  # of the pairs: with more, the fit is far from any ray
MOST_PROJECTIONS = 20  # each costs a Hessian, and adds at least one constraint
SATURATED_MARGIN = 25.0  # that a separated pair is given: a probability of 1e-11
MOST_REFITS = 4  # on the leading columns of a ray, to name fewer in the warning

# The local minima of Firth's objective.
RESTART_GAP = 1e-6  # enough to recognise a known minimum
RESTART_STEPS = 200  # the exact descent carries on from there
DISTINCT_MINIMA = 0.1  # the distance, in standard errors, that tells two apart
TIED_MINIMA = 1e-7  # relative; above the default gap, so that its error picks neither
CONVEX_VARIANCE = 1.0  # of a logit: the objective is convex while all are below 2
RESTART_SCALES = (0.125, 4.0, 16.0)  # bring most rows near the boundary, or leave few there
DISTANT_LOGIT = 2  # a row within it is near the boundary already
RESTART_ROWS = 4  # distant rows that each get a restart, the most promising first
MOST_SUBSETS = 48  # random restarts, each of which costs a fit
FEW_TERMS = 10  # with more, a random subset lies ever further from any minimum

# The first point of a path.
RIDGE_AS_LASSO = 1e-3  # glmnet's convention
LAMBDA_MAX_SLACK = 1e-9  # relative, so that rounding lets no coefficient enter there

# The default grid of a search. Gains are shares of the null model's loss.
FIRST_GAIN = 1e-3  # at the smallest C, whose model is then as good as the null model
PILOT_GAP = 1e-3  # of the fits that only place the grid
NEGLIGIBLE_GAIN = 1e-4  # in the held-out loss, from one C of the pilot to the next
CLEAR_LOSS = 0.02  # of the best held-out loss: a C that loses more is past the best
FLAT_POINTS = 4  # of the pilot with negligible gains, after which a larger C changes nothing
WAITING_GAIN = 0.01  # that a column held back must promise for the pilot to go on; a tenth, for all
MOST_TESTED_JOINTLY = 400  # coefficients: the Hessian of more would cost as much as the pilot
MOST_PILOT_POINTS = 60  # these span 36 orders of magnitude
GRID_OVERRUN = 16  # times the pilot's last C, up to which another score may lead the grid

# Many models in one call.
MOST_BATCHED_WORK = 2e5  # of a pass: the Python around a larger fit costs next to nothing
MOST_BATCHED_COLUMNS = 64  # wider data may gain from a warm start, or from staying sparse
TASK_WORK = 1e6  # of one pass over each of a task's models, which then takes a few milliseconds
CHECKED_ENTRIES = 1 << 20  # of y, the weights or the offsets that are read at a time
FEWEST_POOLED = 8  # reweighted models, to repay a fit that starts them all
FEWEST_SHARED_COLUMNS = 128  # with fewer, a whole Hessian for each label is quicker
SHARED_STEPS = 40  # labels that need more are left to single fits
SCAN_FIRTH_GAP = 1e-13  # it is only an estimate, and no exact last step follows

# Dask.
ROUND_WORK = 1e8  # the scheduler's latency, about 25 ms
FAN_IN = 16  # results that one task sums: a shallow tree, with few in memory at once
SMALL_REQUEST = 1 << 14  # bytes: a larger argument is sent once, not inside each task
MOST_GATHERED = 1 << 22  # values of X that go to one worker for a warm start
FEWEST_GATHERED_ROWS = 4  # for each term, or the sample would be separable

# Overheads, in units of work.
DESCENT_STEP_WORK = 500  # of a step of gradient descent on the smallest data
LEAST_PLANNED_PREDICTION = 1 << 16  # below it, cutting the rows into blocks takes longest
LEAST_THREADED_FOLD = 2e5  # in a pass: below it, threads would only take turns at the GIL
