"""The linear SVM with squared hinge loss, by the finite Newton method (Keerthi and DeCoste 2005).

    minimise |w|^2 / 2 + sum_i cost_i * max(0, 1 - sign_i * output_i)^2,  output = w @ A

A has a row for each variable; an intercept is a row of ones. Given the samples inside the margin this is a
ridge regression, which is solved for w or, in kernel form, for the samples' coefficients b in w = A @ b.
"""

import numpy as np

from palladio_ray.arrays import Floats, Ints, Mask
from palladio_ray.compiled import kernel

MOST_STEPS = 500
LEAST_STEP = 1e-9
TOLERANCE = 1e-6


@kernel()
def solve(M: Floats, is_kernel: bool, signs: Floats, costs: Floats, inside: Mask) -> tuple[Floats, bool]:
    """b when M is the kernel A'A, or w when it is A; and whether that is certified as the minimum.

    `inside` is a guess at the samples inside the margin, and is left holding the answer.
    """
    point = _ridge(M, is_kernel, signs, costs, inside)
    output = _combine(point, M)
    target, reached = point, output
    for _ in range(MOST_STEPS):
        if _agrees(reached, signs, inside):
            point, output = target, reached
            break
        for i in range(len(signs)):
            inside[i] = signs[i] * output[i] < 1
        target = _ridge(M, is_kernel, signs, costs, inside)
        reached = _combine(target, M)
        direction, change = target - point, reached - output
        # |w|^2 is b'Kb in kernel form, and Kb is the output.
        image = change if is_kernel else direction
        step = _best_step(_dot(point, image), _dot(direction, image), output, change, signs, costs)
        if step <= LEAST_STEP:
            break
        point, output = point + step * direction, output + step * change
    return point, _is_stationary(M, is_kernel, signs, costs, point, output)


@kernel()
def _ridge(M: Floats, is_kernel: bool, signs: Floats, costs: Floats, inside: Mask) -> Floats:
    members = np.flatnonzero(inside)
    m = len(members)
    result = np.zeros(len(M))
    if m == 0:
        return result
    if is_kernel:
        system, right = np.empty((m, m)), np.empty(m)
        for a, i in enumerate(members):
            for b, j in enumerate(members):
                system[a, b] = M[i, j]
            system[a, a] += 0.5 / costs[i]
            right[a] = signs[i]
        solution = np.linalg.solve(system, right)
        for a, i in enumerate(members):
            result[i] = solution[a]
        return result
    weighted = np.empty((len(M), m))
    roots = np.sqrt(costs)
    for v in range(len(M)):
        for a, i in enumerate(members):
            weighted[v, a] = M[v, i] * roots[i]
            result[v] += M[v, i] * costs[i] * signs[i]
    system = weighted @ weighted.T
    for v in range(len(M)):
        system[v, v] += 0.5
    return np.asarray(np.linalg.solve(system, result), dtype=np.float64)


@kernel()
def _agrees(output: Floats, signs: Floats, inside: Mask) -> bool:
    worst = 0.0
    for i in range(len(signs)):
        slack = 1 - signs[i] * output[i]
        worst = max(worst, -slack if inside[i] else slack)
    return worst <= 0


@kernel()
def _is_stationary(
    M: Floats, is_kernel: bool, signs: Floats, costs: Floats, point: Floats, output: Floats
) -> bool:
    """Whether b = 2 * cost * residual, or w = A @ that, to within TOLERANCE of every residual."""
    pull = np.empty(len(signs))
    for i in range(len(signs)):
        pull[i] = 2 * costs[i] * signs[i] * max(0.0, 1 - signs[i] * output[i])
    for j in range(len(M)):
        wanted = pull[j] if is_kernel else _dot(M[j], pull)
        reach = costs[j] if is_kernel else _dot(np.abs(M[j]), costs)
        if not abs(point[j] - wanted) <= 2 * TOLERANCE * reach:
            return False
    return True


@kernel()
def _best_step(
    slope: float, curvature: float, output: Floats, change: Floats, signs: Floats, costs: Floats
) -> float:
    """Where the objective's derivative along a line, which is piecewise linear and rising, is zero.

    `slope` and `curvature` are the penalty's. Newton's steps are kept within a shrinking bracket.
    """
    low, high, step = 0.0, np.inf, 1.0
    for _ in range(100):
        first, second = slope + step * curvature, curvature
        for i in range(len(signs)):
            residual = output[i] + step * change[i] - signs[i]
            if signs[i] * residual < 0:
                first += 2 * costs[i] * residual * change[i]
                second += 2 * costs[i] * change[i] ** 2
        if second <= 0:
            return 0.0
        proposal = step - first / second
        if abs(proposal - step) <= 1e-12:
            break
        low, high = (step, high) if first < 0 else (low, step)
        step = proposal if low < proposal < high else (low + high) / 2
    return step


@kernel()
def _combine(coefficients: Floats, M: Floats) -> Floats:
    result = np.zeros(M.shape[1])
    for j in range(len(M)):
        if coefficients[j] != 0:
            for i in range(len(result)):
                result[i] += coefficients[j] * M[j, i]
    return result


@kernel(fastmath={"reassoc", "contract"})
def _dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@kernel()
def weights(A: Floats, variables: Ints, coefficients: Floats) -> Floats:
    """w for some rows of A, from each class's b: a row for each variable, and a column for each class."""
    result = np.empty((len(variables), len(coefficients)))
    for a, j in enumerate(variables):
        for k in range(len(coefficients)):
            result[a, k] = _dot(A[j], coefficients[k])
    return result
