# Coordinate ascent on the dual of the two-class L2 problem, for sparse rows.
#
# Yu, Huang and Lin (2011), "Dual coordinate descent methods for logistic regression and maximum
# entropy models". Row i has a multiplier a_i in [0, s_i], and w = C sum_i a_i sign_i x_i. A visit
# sets a_i = s_i sigmoid(-margin_i), allowing for what that does to the row's own margin. If the
# other class has a share e of the row, a_i is s_i e less.

cdef struct DualState:
    bint has_shares
    double C
    double intercept_gain  # what C x^2 is to a weight; zero for no intercept
    double* weights
    double intercept
    double* multipliers
    double* gains          # C |x_i|^2 + intercept_gain, or zero until row i is first visited
    double* gaps           # each row's share of the duality gap when it was last visited
    double loss            # summed as the rows are visited


cdef inline double solve_own_margin(double rest, double gain, double guess) noexcept nogil:
    """sigmoid(-m) for the margin m = rest + gain sigmoid(-m)."""
    # By symmetry, solve on the side where m >= 0. There the equation is concave, so Newton's
    # method lands left of the root and then climbs to it.
    cdef bint flipped = rest + gain / 2 < 0
    if flipped:
        rest, guess = -rest - gain, -guess
    cdef double margin = max(guess, 0), odds, p = 0, step
    cdef int _
    for _ in range(50):
        odds = exp(-margin)
        p = odds / (1 + odds)
        step = (rest + gain * p - margin) / (1 + gain * p * (1 - p))
        if fabs(step) < 1e-3:
            p -= p * (1 - p) * step
            break
        margin = max(margin + step, 0)
    return 1 - p if flipped else p


cdef inline void visit_rows(
    Layout layout, const RowData* data, const int64_t[::1] order, DualState* state
) noexcept nogil:
    cdef Entries row
    cdef Py_ssize_t visit, i
    cdef double weight, share, sign, other, margin, old, change, loss
    for visit in range(order.shape[0]):
        i = order[min(visit + 1, order.shape[0] - 1)]
        prefetch_entries(entries_of(&layout, source_row(&layout, i)))
        i = order[visit]
        weight = weight_at(data, i)
        if weight == 0:
            continue
        row = entries_of(&layout, source_row(&layout, i))
        if state.gains[i] == 0:
            state.gains[i] = state.intercept_gain + state.C * square_norm(row)

        share = (<const double*>data.targets)[i] if state.has_shares else data.targets[i]
        sign, other, old = 1 if share > 0.5 else -1, min(share, 1 - share), state.multipliers[i]
        margin = sparse_dot(row, state.weights) + state.intercept
        margin = sign * (margin + data.offsets[i] if data.offsets else margin)
        loss = max(-margin, 0) + log1p(exp(-fabs(margin))) + (other * margin if other else 0)
        state.loss += weight * loss
        state.gaps[i] = weight * (loss - entropy(old / weight + other)) + old * margin

        state.multipliers[i] = weight * solve_own_margin(
            margin - state.gains[i] * (old + weight * other), state.gains[i] * weight, margin
        ) - weight * other
        change = sign * (state.multipliers[i] - old)
        sparse_axpy(state.weights, state.C * change, row)
        state.intercept += state.intercept_gain * change


cdef inline double entropy(double p) noexcept nogil:
    return -p * log(p) - (1 - p) * log1p(-p) if 0 < p < 1 else 0


def ascend_dual(
    Matrix matrix not None,
    Targets targets not None,
    const int64_t[::1] order,
    double C,
    double intercept_gain,
    double[::1] coefficients,
    double[::1] multipliers,
    double[::1] gains,
    double[::1] gaps,
):
    """Visit the rows in `order`. Returns their loss, as each was met."""
    cdef Layout layout = matrix.layout
    cdef DualState state = DualState(
        targets.function == logistic_share_loss, C, intercept_gain, &coefficients[0], 0,
        &multipliers[0], &gains[0], &gaps[0], 0,
    )
    with nogil:
        if layout.has_intercept:
            state.intercept = coefficients[layout.n_columns]
        if has_usual_types(&layout):
            visit_rows(layout, &targets.data, order, &state)
        else:
            visit_rows(layout, &targets.data, order, &state)
        if layout.has_intercept:
            coefficients[layout.n_columns] = state.intercept
    return state.loss
