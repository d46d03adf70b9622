"""The arrays that the kernels work on."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from palladio_ray.arrays import Floats, Ints, Mask
from palladio_ray.compiled.kernels import inlined_kernel

Records = NDArray[Any]
Codes = NDArray[np.int16]
Singles = NDArray[np.float32]

SQUARED, LOGISTIC, MULTINOMIAL, COX = range(4)
INTERCEPT = -1  # in place of a column of X
LARGEST_CODE = 32_000  # in a 16-bit copy
GROUP = 6  # fits that share each pass over the features

# A variable is the coefficient of one standardised column in one output. These are the rows of `Slot.labels`:
COLUMN, OUTPUT = range(2)
# and these of `Slot.table`:
(
    FACTOR,  # of its l1; 0 for an intercept or a covariate
    L2_FACTOR,
    GRAIN,  # what 1 stands for in its codes; 0 until it has any
    BETA,
    SIGN,  # that beta must keep while it is free; 0 if it is unpenalised
    PREVIOUS,  # beta at the penalty before
    START,  # beta before this Newton step
    L2,
    PULL,  # x . residual - l1 * sign, before this Newton step
    SLACK,  # minus the quadratic model's gradient
    SCALE,  # the diagonal preconditioner
    DIRECTION,
    GUESS,  # what the preconditioner returns
    PRODUCT,  # what `correlate` returns
) = range(TABLE_FIELDS := 14)

# The variables are in order: [0, unpenalised) <= [0, inverted) <= [0, free) <= [0, size), the working set.
STATE = np.dtype(
    [
        ("index", "i8"),  # which of the problem's fits this is
        ("loss", "i8"),
        ("height", "i8"),  # places of the fitted rows, padded; held-out rows follow
        ("unpenalised", "i8"),
        ("inverted", "i8"),  # covered by `inverse`; 0 when it is not in use
        ("free", "i8"),  # the others are exactly zero
        ("size", "i8"),
        ("step", "i8"),
        ("since", "i8"),  # the step at which it came into this slot
        ("l1", "f8"),
        ("l2", "f8"),
        ("tolerance", "f8"),
        ("violation", "f8"),
        ("large", "i8"),  # from this many free variables on
        ("coarse", "i8"),  # whether this Newton step reads the codes
        ("debt", "f8"),
        ("worth", "i8"),  # the size up to which an inverse is taken to pay
        ("frozen_l2", "f8"),
    ]
)

# Rows of `Slot.samples`. ETA is the linear predictor and MEAN its fitted value; CHANGE is the columns
# times the direction, MOVED their sum over a Newton step, and BENT a vector times the loss's curvature.
WEIGHT, TARGET, ETA, MEAN, FROZEN_MEAN, RESIDUAL, CHANGE, MOVED, BENT = range(9)
BATCH = 8  # rows from BENT on, for as many variables that enter the inverse together
SAMPLE_FIELDS = BENT + BATCH
# Only Cox's loss has these. HAZARD and TENSION are each followed by a frozen copy, as MEAN is.
DEATHS, END, HAZARD, _, TENSION, _ = range(SAMPLE_FIELDS, COX_FIELDS := SAMPLE_FIELDS + 6)

ENTRY = np.dtype([("column", "i4"), ("output", "i4"), ("beta", "f8")])


class Problem(NamedTuple):
    """What is to be fitted. From `moments` on, each array has a row for each fit."""

    X: Floats
    rows: Ints
    copies: Floats  # columns of X[rows] that were lately needed; the k-th goes in row k % len(copies)
    copied: Ints  # each column's latest k, or -1; then how many have been made
    moments: Floats  # as `weighted_moments` leaves them
    weights: Floats
    targets: Floats  # by fit, output and row
    units: Floats  # a feature is penalised as if multiplied by its spread over this, unless this is 0
    penalty: Floats  # `Scaling.penalty`, in one row if it is the same for all
    n_features: int
    loss: int
    large: int  # a fit is large once its free columns hold this many values
    leniency: float  # the looser certificate of an inner fold, which only helps to choose a penalty


class Slot(NamedTuple):
    """One fit's working memory. `Workspace` holds the same for each of a group."""

    state: Any
    labels: Ints
    table: Floats
    columns: Floats  # a row for each variable
    codes: Codes  # the same, coarsely
    singles: Singles  # by output and place: one field of `samples` at a time
    samples: Floats  # by field, output and place
    places: Ints  # where each training row is in a column
    inverse: Floats
    # Cox's, and the same for all fits. Given None as an argument, numba leaves out the branch that needs it,
    # so Cox's kernels are compiled only for those who use them.
    risk_sets: Ints | None


class Workspace(NamedTuple):
    states: Records
    labels: Ints
    table: Floats
    columns: Floats
    codes: Codes
    singles: Singles
    samples: Floats
    places: Ints
    inverse: Floats
    risk_sets: Ints | None


class Trace(NamedTuple):
    """Penalties to solve at, by fit and step, and the solutions."""

    l1: Floats
    l2: Floats
    goals: Ints  # by fit: how many steps are wanted
    reached: Ints  # and how many are recorded
    certified: Mask
    spans: Ints  # where each solution starts and ends in `entries`
    entries: Records
    held_out: Floats  # by step, row and output: the linear predictor of the fit that left the row out


@inlined_kernel
def pick(work: Workspace, slot: int) -> Slot:
    return Slot(
        work.states[slot],
        work.labels[slot],
        work.table[slot],
        work.columns[slot],
        work.codes[slot],
        work.singles[slot],
        work.samples[slot],
        work.places[slot],
        work.inverse[slot],
        work.risk_sets,
    )
