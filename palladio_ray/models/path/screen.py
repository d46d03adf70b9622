"""Bounding every feature's gradient, for a group of fits, in one pass over a 16-bit copy of the rows.

A value x is coded as the even number nearest (x - middle) / step, within +-LARGEST_CODE, and a missing one
as 1. With residuals r, a feature's standardised gradient is step / spread times

    sum code * r + (the fill's code) * sum missing * r,

give or take `margin`. A feature that this cannot clear is checked in float64.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from palladio_ray.arrays import Floats, Ints, Mask
from palladio_ray.compiled.kernels import entry_kernel, hot_kernel, inner_kernel
from palladio_ray.compiled.lanes import (
    BLOCK,
    block_of,
    exceeds,
    filled,
    fma,
    larger,
    load_block,
    magnitude,
    rounded,
    singles_of,
    smaller,
    store,
)
from palladio_ray.compiled.moments import FILL, SPREAD, TINY, read_tile
from palladio_ray.models.path.state import LARGEST_CODE, RESIDUAL, Codes, Problem, Singles, Slot

MEMBER, SUSPECT, PROMISING = range(3)  # rows of `Screen.bits`
NEAR = 0.95  # a feature is promising if its gradient is forecast to pass this share of the next penalty

ORDER = np.dtype([("index", "i8"), ("repeat", "?"), ("l1", "f8"), ("next_l1", "f8"), ("trend", "f8")])


class Screen(NamedTuple):
    codes: Codes  # by block, row and lane
    bars: Singles  # by fit and column: the coded gradient that an l1 of 1 allows; infinite if not eligible
    fills: Singles  # the same way, coded; no rows if nothing is missing
    orders: Any  # the rest are by slot. An index of -1 marks an idle one
    residuals: Singles  # by output, row and slot
    margins: Floats  # by slot and output
    sums: Singles  # by slot, output and column: the coded gradients, kept for the next step's forecast
    bits: Ints  # by kind, slot, output and block: a bit for each feature


@entry_kernel
def encode(problem: Problem, eligible: Mask, screen: Screen, tile: Floats) -> None:
    """Fill in the codes, bars and fills."""
    for block in range(len(screen.codes)):
        start = block * BLOCK
        read_tile(problem.X, problem.rows, start, tile)
        low, high = block_of(math.inf), block_of(-math.inf)
        for i in range(len(tile)):
            low, high = smaller(low, load_block(tile, (i, 0))), larger(high, load_block(tile, (i, 0)))
        # Measured from the lowest value: the middle itself may not be representable.
        per_step = block_of(2.0 * LARGEST_CODE) / larger(block_of(TINY), high - low)
        for i in range(len(tile)):
            half = fma(load_block(tile, (i, 0)) - low, per_step * 0.5, -0.5 * LARGEST_CODE)
            store(screen.codes, (block, i, 0), filled(rounded(half) * 2.0, 1.0))
        for fit in range(len(eligible)):
            unit = problem.units[fit]
            divisor = block_of(unit) if unit else load_block(problem.moments, (SPREAD, fit, start))
            store(screen.bars, (fit, start), divisor * per_step)
            if len(screen.fills):
                code = fma(load_block(problem.moments, (FILL, fit, start)) - low, per_step, -LARGEST_CODE)
                store(screen.fills, (fit, start), code)
    for fit in range(len(eligible)):
        bars, penalty = screen.bars[fit], problem.penalty[min(fit, len(problem.penalty) - 1)]
        for j in range(np.uint64(problem.n_features)):  # an index that cannot be negative lets LLVM vectorise
            bar = bars[j] * penalty[j]
            bars[j] = bar if eligible[fit, j] else math.inf
        for j in range(problem.n_features, len(bars)):
            bars[j] = math.inf


@inner_kernel
def submit(screen: Screen, fit: Slot, slot: int) -> None:
    """Hand over a fit's residuals, and bound the error of their coded gradients.

    A code is off by at most 1. A float32 sum of n terms is off by at most n 2^-24 of their sizes' sum,
    doubled here to cover the other roundings. Codes are not centred, which matters as far as sum r is not 0.
    """
    n = len(fit.places)
    for c in range(fit.samples.shape[1]):
        net = size = 0.0
        for i in range(n):
            residual = fit.samples[RESIDUAL, c, fit.places[i]]
            screen.residuals[c, i, slot] = residual
            net += residual
            size += abs(residual)
        screen.margins[slot, c] = size + LARGEST_CODE * ((n + 8) * 2.0**-23 * size + abs(net))


@hot_kernel
def _products(screen: Screen, block: int, output: int, mask: int) -> Any:
    """sum (code & mask) * r, for each of the six slots."""
    r = screen.residuals
    a = b = c = d = e = f = singles_of(0.0)
    for i in range(r.shape[1]):
        x = singles_of(load_block(screen.codes, (block, i, 0)) & mask)
        a, b, c = fma(x, r[output, i, 0], a), fma(x, r[output, i, 1], b), fma(x, r[output, i, 2], c)
        d, e, f = fma(x, r[output, i, 3], d), fma(x, r[output, i, 4], e), fma(x, r[output, i, 5], f)
    return a, b, c, d, e, f


@inner_kernel
def sweep(screen: Screen) -> None:
    """Mark the features that may breach their conditions now, and those that look set to at the next step."""
    for block in range(len(screen.codes)):
        start = block * BLOCK
        for c in range(len(screen.residuals)):
            present = _products(screen, block, c, -2)
            missing = _products(screen, block, c, 1) if len(screen.fills) else present
            for slot in range(len(screen.orders)):
                order = screen.orders[slot]
                if order.index < 0:
                    continue
                now = present[slot]
                if len(screen.fills):
                    now = fma(missing[slot], load_block(screen.fills, (order.index, start)), now)
                bar = load_block(screen.bars, (order.index, start))
                most = magnitude(now) + screen.margins[slot, c]
                screen.bits[SUSPECT, slot, c, block] = exceeds(most, bar * order.l1)
                if order.repeat:
                    continue
                forecast = now
                if order.trend:
                    forecast = fma(now - load_block(screen.sums, (slot, c, start)), order.trend, now)
                store(screen.sums, (slot, c, start), now)
                near = bar * (NEAR * order.next_l1)
                screen.bits[PROMISING, slot, c, block] = exceeds(magnitude(forecast), near)
