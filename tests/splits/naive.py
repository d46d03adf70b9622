"""The definitions, written plainly and in exact arithmetic. Rows are lists, with None for a missing value."""

import math
from fractions import Fraction
from itertools import product
from statistics import fmean

import numpy as np

from palladio_ray.splits.distance import Space


def squared_distances(rows, nominal, distance="heom"):
    columns = [
        [None if v is None else Fraction(str(v)) for v in column] for column in zip(*rows, strict=True)
    ]
    squares = [[Fraction(0)] * len(rows) for _ in rows]
    for column, is_nominal in zip(columns, nominal, strict=True):
        present = [value for value in column if value is not None]
        span = (max(present, default=0) - min(present, default=0) or 1) if distance == "heom" else 1
        for (i, a), (j, b) in product(enumerate(column), repeat=2):
            if i == j:
                continue
            if a is None or b is None:
                squares[i][j] += 1
            else:
                squares[i][j] += int(a != b) if is_nominal else ((a - b) / span) ** 2
    return squares


def folds(method, squares, labels, k, rng):
    """`min` and `max` return the first of equals, which is the tie rule: the earlier in the shuffle."""
    shuffle = rng.permutation(len(labels)).tolist()
    dealt = []
    for label in sorted(set(labels)):
        waiting = [row for row in shuffle if labels[row] == label]
        while waiting:
            taken = [waiting.pop(0)]
            if method == "dobscv":
                taken += sorted(waiting, key=squares[taken[0]].__getitem__)[: k - 1]
                waiting = [row for row in waiting if row not in taken]
                if len(taken) == k:
                    rng.shuffle(taken)
            while method in ("dbscv", "msscv") and waiting:
                taken.append((min if method == "dbscv" else max)(waiting, key=squares[taken[-1]].__getitem__))
                waiting.remove(taken[-1])
            dealt += taken
    return [dealt.index(row) % k for row in range(len(labels))]


def energy(squares, test, train):
    def mean(first, second):
        return fmean(math.sqrt(squares[a][b]) for a, b in product(first, second))

    return 2 * mean(test, train) - mean(test, test) - mean(train, train)


def mixed_rows(rng, n, p, missing=0.15):
    """Decimals on a coarse grid, levels and gaps: data with many ties that floats do not see as ties."""
    nominal = rng.random(p) < 0.4
    steps = np.where(nominal, 3, rng.choice([1, 4, 1000], p))
    values = (rng.integers(steps, size=(n, p)) * np.where(nominal, 1, 0.1) + ~nominal * 5).round(1)
    return np.where(rng.random((n, p)) < missing, None, values).tolist(), nominal


def space(rows, nominal, distance="heom"):
    return Space(np.array(rows, float), nominal, distance)
