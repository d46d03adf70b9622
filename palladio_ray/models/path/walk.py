"""Taking a group of fits down their penalties. Step 0 is the fit without features."""

import math

from palladio_ray.arrays import Ints
from palladio_ray.compiled.kernels import entry_kernel, inner_kernel
from palladio_ray.compiled.lanes import BLOCK, ROWS, lowest_bit
from palladio_ray.models.path.cox import centre, lay_out
from palladio_ray.models.path.newton import excess, predict, solve
from palladio_ray.models.path.products import clear, correlate
from palladio_ray.models.path.screen import MEMBER, PROMISING, SUSPECT, Screen, submit, sweep
from palladio_ray.models.path.state import (
    BETA,
    COLUMN,
    ETA,
    FACTOR,
    INTERCEPT,
    OUTPUT,
    PREVIOUS,
    PRODUCT,
    RESIDUAL,
    SIGN,
    TARGET,
    WEIGHT,
    Problem,
    Slot,
    Trace,
    Workspace,
    pick,
)
from palladio_ray.models.path.working_set import admit, pin, swap

# The certificate: no optimality condition is breached by more than this share of l1, within these bounds.
TOLERANCE, TIGHTEST, LOOSEST = 1e-6, 1e-10, 1e-7
SMALL_LENIENCY = 0.1  # few held-out rows average out less error, and their choices are closer
DONE, NO_ROOM, NO_ENTRIES = range(3)  # how a walk ends


@inner_kernel
def _begin(problem: Problem, fit: Slot, risk_sets: Ints | None, index: int) -> None:
    """Lay out the fit's rows, and free its intercepts and covariates."""
    state, weights = fit.state, problem.weights
    fitted = 0
    for i in range(len(fit.places)):
        fitted += weights[index, i] > 0
    state.index, state.loss, state.height = index, problem.loss, (fitted + ROWS - 1) // ROWS * ROWS
    state.debt, state.large = 0.0, problem.large // max(state.height, 1)
    state.size = state.inverted = state.step = state.since = state.worth = 0
    for field in range(len(fit.samples)):
        clear(fit, field)
    inside, outside = 0, state.height
    for i in range(len(fit.places)):
        if weights[index, i] > 0:
            fit.places[i], inside = inside, inside + 1
        else:
            fit.places[i], outside = outside, outside + 1
        fit.samples[WEIGHT, 0, fit.places[i]] = weights[index, i]
        for c in range(fit.samples.shape[1]):
            fit.samples[TARGET, c, fit.places[i]] = problem.targets[index, c, i]
    if risk_sets is not None:
        lay_out(problem, fit, risk_sets)
    for column in range(problem.n_features - 1, problem.X.shape[1]):
        for c in range(fit.samples.shape[1]):
            admit(problem, fit, column if column >= problem.n_features else INTERCEPT, c)
    state.unpenalised = state.free = state.size
    if risk_sets is not None:
        centre(fit)


@inner_kernel
def _restore(problem: Problem, trace: Trace, screen: Screen, fit: Slot, slot: int) -> None:
    """Put a fit that has just begun back at its last recorded step. Repeating that step primes the screen."""
    state, bits = fit.state, screen.bits
    for c in range(bits.shape[2]):
        for block in range(bits.shape[3]):
            bits[MEMBER, slot, c, block] = 0
    state.step = state.since = max(trace.reached[state.index] - 1, 0)
    first, end = trace.spans[state.index, state.step, 0], trace.spans[state.index, state.step, 1]
    for j in range(end - first):
        entry = trace.entries[first + j]
        if j >= state.unpenalised:
            admit(problem, fit, entry.column + 0, entry.output + 0)  # as int64, which is compiled already
            bits[MEMBER, slot, entry.output, entry.column // BLOCK] |= 1 << entry.column % BLOCK
            fit.table[SIGN, j] = math.copysign(1.0, entry.beta)
        fit.table[BETA, j] = entry.beta
    state.free = state.size


@inner_kernel
def _aim(problem: Problem, trace: Trace, screen: Screen, fit: Slot, slot: int) -> None:
    """Set the present step's penalties, and what the screen is to look for."""
    state, order = fit.state, screen.orders[slot]
    step, l1 = state.step, trace.l1[state.index]
    state.l1, state.l2 = l1[step], trace.l2[state.index, step]
    state.tolerance = min(max(TOLERANCE * state.l1, TIGHTEST), LOOSEST) if step else TIGHTEST
    if step and state.index < len(trace.l1) - 1:
        leniency = problem.leniency * (1 if state.free >= state.large else SMALL_LENIENCY)
        state.tolerance = max(state.tolerance, min(leniency, state.l1 / 20))
    order.index, order.l1 = state.index, state.l1
    order.next_l1 = l1[min(step + 1, len(l1) - 1)]
    order.trend = 0.0
    if step > max(state.since, 1) and l1[step - 1] > state.l1 > order.next_l1 > 0:
        order.trend = min((state.l1 - order.next_l1) / (l1[step - 1] - state.l1), 1.0)


@inner_kernel
def _admit_marked(problem: Problem, screen: Screen, fit: Slot, slot: int, kind: int) -> bool:
    """Bring the marked features into the working set. Says whether there was room."""
    bits = screen.bits
    for c in range(bits.shape[2]):
        for block in range(bits.shape[3]):
            new = bits[kind, slot, c, block] & ~bits[MEMBER, slot, c, block]
            while new:
                if fit.state.size == len(fit.columns):
                    return False
                bits[MEMBER, slot, c, block] |= new
                admit(problem, fit, block * BLOCK + lowest_bit(new), c)
                new &= new - 1
    return True


@inner_kernel
def _breached(fit: Slot, first: int) -> bool:
    """Whether any variable from `first` on, all of them zero, has |x . residual| > l1."""
    correlate(fit, first, fit.state.size, RESIDUAL)
    worst = 0.0
    for j in range(first, fit.state.size):
        worst = max(worst, excess(fit, j))
    return bool(worst > fit.state.tolerance)


@inner_kernel
def _record(trace: Trace, fit: Slot, used: int) -> int:
    """Store the solution after the entries already used, and return their new number."""
    state = fit.state
    trace.certified[state.index, state.step] = state.violation <= state.tolerance
    trace.spans[state.index, state.step, 0], trace.reached[state.index] = used, state.step + 1
    for j in range(state.free):
        entry = trace.entries[used + j]
        entry.column, entry.output = fit.labels[COLUMN, j], fit.labels[OUTPUT, j]
        entry.beta = fit.table[BETA, j]
    trace.spans[state.index, state.step, 1] = used + state.free
    predict(fit, state.height, fit.columns.shape[1])
    for i in range(len(fit.places)):
        if fit.places[i] >= state.height:
            for c in range(fit.samples.shape[1]):
                trace.held_out[state.step, i, c] = fit.samples[ETA, c, fit.places[i]]
    return int(used + state.free)


@inner_kernel
def _move_on(trace: Trace, screen: Screen, fit: Slot, slot: int) -> None:
    """Carry each coefficient on along its trend, and forget the zero variables that show no promise."""
    state, table, trend = fit.state, fit.table, 0.0
    if screen.orders[slot].trend:  # gradients are about linear in l1, and coefficients in its logarithm
        l1, step = trace.l1[state.index], state.step
        trend = min(math.log(l1[step] / l1[step - 1]) / math.log(l1[step - 1] / l1[step - 2]), 1.0)
    for j in range(state.size - 1, -1, -1):
        previous, table[PREVIOUS, j] = table[PREVIOUS, j], table[BETA, j]
        if j < state.free:
            table[BETA, j] += trend * (table[BETA, j] - previous)
            if j >= state.unpenalised and table[SIGN, j] * table[BETA, j] <= 0:
                pin(fit, j)
            continue
        column, c = fit.labels[COLUMN, j], fit.labels[OUTPUT, j]
        block, bit = column // BLOCK, 1 << column % BLOCK
        if not screen.bits[PROMISING, slot, c, block] & bit:
            screen.bits[MEMBER, slot, c, block] &= ~bit
            state.size -= 1
            swap(fit, j, state.size)


@entry_kernel
def walk(problem: Problem, screen: Screen, work: Workspace, trace: Trace, first: int, end: int) -> int:
    """Take fits [first, end) to their goals, unless an array proves too small.

    The fits share each sweep. One in which the sweep finds a breach repeats its step while the others go on.
    """
    used = unfinished = 0
    for index in range(len(trace.reached)):
        used = max(used, trace.spans[index, max(trace.reached[index] - 1, 0), 1])
    for slot in range(len(screen.orders)):
        index, order = first + slot, screen.orders[slot]
        order.index, order.repeat = -1, False
        if index < end and trace.reached[index] < trace.goals[index]:
            fit, order.index = pick(work, slot), index
            unfinished += 1
            if fit.state.index != index:
                _begin(problem, fit, fit.risk_sets, index)
                _restore(problem, trace, screen, fit, slot)
    while unfinished:
        for slot in range(end - first):
            if screen.orders[slot].index >= 0:
                fit = pick(work, slot)
                _aim(problem, trace, screen, fit, slot)
                solve(fit)
                submit(screen, fit, slot)
        sweep(screen)
        for slot in range(end - first):
            if screen.orders[slot].index < 0:
                continue
            fit = pick(work, slot)
            state, known = fit.state, fit.state.size
            if state.violation <= state.tolerance:
                if not _admit_marked(problem, screen, fit, slot, SUSPECT):
                    return NO_ROOM
                screen.orders[slot].repeat = _breached(fit, known)
                if screen.orders[slot].repeat:
                    continue
            if state.step == trace.reached[state.index]:
                if used + state.free > len(trace.entries):
                    return NO_ENTRIES
                used = _record(trace, fit, used)
            state.step += 1
            screen.orders[slot].repeat = False
            if state.step < trace.l1.shape[1]:
                _move_on(trace, screen, fit, slot)
                if not _admit_marked(problem, screen, fit, slot, PROMISING):
                    return NO_ROOM
            if state.step == trace.goals[state.index]:
                screen.orders[slot].index = -1
                unfinished -= 1
    return DONE


@entry_kernel
def largest_l1(problem: Problem, screen: Screen, work: Workspace, slot: int) -> float:
    """max |x . residual| / factor for a fit that is left at step 0: the l1 at which a feature enters."""
    fit, largest = pick(work, slot), 0.0
    state = fit.state
    for c in range(fit.samples.shape[1]):
        for j in range(problem.n_features):
            most = abs(screen.sums[slot, c, j]) + screen.margins[slot, c]
            if most > largest * screen.bars[state.index, j]:  # never, for an infinite bar
                admit(problem, fit, j, c)
                state.size -= 1
                correlate(fit, state.size, state.size + 1, RESIDUAL)
                largest = max(largest, abs(fit.table[PRODUCT, state.size]) / fit.table[FACTOR, state.size])
    return largest
