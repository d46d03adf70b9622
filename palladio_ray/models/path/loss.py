"""All that differs between the losses: their values, gradients and curvatures in the linear predictor."""

import math

from palladio_ray.arrays import Ints
from palladio_ray.compiled.kernels import hot_kernel, inner_kernel
from palladio_ray.compiled.lanes import ROWS, fma, load_rows, rows_of, store, total
from palladio_ray.models.path.cox import cox_bend, cox_loss, cox_residuals
from palladio_ray.models.path.state import (
    ETA,
    LOGISTIC,
    MEAN,
    MOVED,
    MULTINOMIAL,
    RESIDUAL,
    SQUARED,
    TARGET,
    WEIGHT,
    Slot,
)


@inner_kernel
def update_residuals(fit: Slot, risk_sets: Ints | None) -> float:
    """mean = eta, its logistic or its softmax; residual = w (y - mean). Returns the mean curvature."""
    if risk_sets is not None:
        return cox_residuals(fit)
    samples, outputs, loss = fit.samples, fit.samples.shape[1], fit.state.loss
    for i in range(fit.state.height):
        if loss == SQUARED:
            samples[MEAN, 0, i] = samples[ETA, 0, i]
        elif loss == LOGISTIC:
            samples[MEAN, 0, i] = 1 / (1 + math.exp(-samples[ETA, 0, i]))
        else:
            top, odds = samples[ETA, 0, i], 0.0
            for c in range(outputs):
                top = max(top, samples[ETA, c, i])
            for c in range(outputs):
                samples[MEAN, c, i] = math.exp(samples[ETA, c, i] - top)
                odds += samples[MEAN, c, i]
            for c in range(outputs):
                samples[MEAN, c, i] /= odds
    curvature = rows_of(0.0)
    for c in range(outputs):
        for i in range(0, fit.state.height, ROWS):
            weight, mean = load_rows(samples, (WEIGHT, 0, i)), load_rows(samples, (MEAN, c, i))
            store(samples, (RESIDUAL, c, i), weight * (load_rows(samples, (TARGET, c, i)) - mean))
            curvature = fma(weight, mean - mean * mean, curvature)
    return 1.0 if loss == SQUARED else float(total(curvature)) / outputs


@hot_kernel
def bend(fit: Slot, risk_sets: Ints | None, field: int, means: int, into: int) -> tuple[float, float]:
    """samples[into] = H u, for u = samples[field]. Returns (H u . u, H u . MOVED).

    A row's H is w, w p (1 - p) or w (diag p - p p'), with p = samples[means].
    """
    if risk_sets is not None:
        return cox_bend(fit, field, means, into)
    samples, outputs, loss = fit.samples, fit.samples.shape[1], fit.state.loss
    own = cross = rows_of(0.0)
    for i in range(0, fit.state.height, ROWS):
        weight, expected = load_rows(samples, (WEIGHT, 0, i)), rows_of(0.0)
        if loss == MULTINOMIAL:
            for c in range(outputs):
                expected = fma(load_rows(samples, (means, c, i)), load_rows(samples, (field, c, i)), expected)
        for c in range(outputs):
            u, p = load_rows(samples, (field, c, i)), load_rows(samples, (means, c, i))
            if loss == SQUARED:
                bent = weight * u
            elif loss == LOGISTIC:
                bent = weight * (p - p * p) * u
            else:
                bent = weight * p * (u - expected)
            store(samples, (into, c, i), bent)
            own = fma(bent, u, own)
            cross = fma(bent, load_rows(samples, (MOVED, c, i)), cross)
    return total(own), total(cross)


@inner_kernel
def log_loss(fit: Slot, risk_sets: Ints | None, share: float) -> float:
    """sum w (log sum exp(z) - y . z) at z = eta + share * MOVED. The logistic loss has a second z, of 0."""
    if risk_sets is not None:
        return cox_loss(fit, share)
    samples, outputs = fit.samples, fit.samples.shape[1]
    result = 0.0
    for i in range(fit.state.height):
        top, odds, fitted = (0.0 if outputs == 1 else -math.inf), 1.0, 0.0
        for c in range(outputs):
            z = samples[ETA, c, i] + share * samples[MOVED, c, i]
            ratio = math.exp(-abs(z - top))
            top, odds = (z, odds * ratio + 1) if z > top else (top, odds + ratio)
            fitted += samples[TARGET, c, i] * z
        result += samples[WEIGHT, 0, i] * (top - fitted + math.log(odds))
    return result
