"""How long a session's experiments would take, found in a few seconds whatever the size of the study.

Items of each kind are timed on a few of the samples, then on twice as many, and so on while the time
allows. The growth from one size to the next is carried on to the whole study.
"""

import math
import time
from collections import defaultdict
from dataclasses import replace
from itertools import chain, islice

import numpy as np
from numba.core import event
from threadpoolctl import threadpool_limits

from palladio_ray.config import Settings
from palladio_ray.dataset import Dataset
from palladio_ray.errors import InputError
from palladio_ray.experiments.experiment import Experiments
from palladio_ray.experiments.kinds import make_plan
from palladio_ray.experiments.plan import Plan, size

BUDGET_SECONDS = 6.0
_FIRST_CELLS, _FEWEST_ROWS, _FEWEST_OF_A_CLASS = 2**20, 40, 10
_MOST_ITEMS, _ENOUGH_SECONDS = 4, 0.2  # for one kind at one size
_SMALL_SHARE = 0.03  # of the whole: such a kind is not worth timing again
_GROWTH = 1.0, 2.0  # bounds on the power of the number of samples: a pass over them, and all their pairs

Timings = list[tuple[int, float]]  # samples, and seconds for an item


def cpu_seconds(dataset: Dataset, settings: Settings, plan: Plan) -> float:
    """For the whole `plan`, with a built-in model."""
    n, timings = len(dataset.y), defaultdict[str, Timings](list)
    costs = {kind: math.inf for kind, numbers in plan.items() if any(numbers)}
    spent = 0.0
    for rows in _sizes(*dataset.X.shape):
        kinds = [kind for kind, cost in costs.items() if cost >= _SMALL_SHARE * sum(costs.values())]
        kinds += [kind for kind in costs if kind not in kinds and len(timings[kind]) < 2]
        if timings and spent + sum(_at(rows, timings[kind]) for kind in kinds) > BUDGET_SECONDS:
            break
        try:
            trial = Experiments(dataset if rows == n else _thinned(dataset, rows), settings)
            paces = _paces(trial, kinds, BUDGET_SECONDS - spent)
        except InputError:
            if rows == n:
                raise
            continue  # too few for this design
        for kind, (pace, seconds) in paces.items():
            timings[kind].append((len(trial.dataset.y), pace))
            spent += seconds
        first = next(filter(None, timings.values()), [])  # stands in for a kind that there was no time for
        costs = {kind: size({kind: plan[kind]}) * _at(n, timings[kind] or first) for kind in costs}
    return sum(costs.values())


def _sizes(n: int, p: int) -> list[int]:
    sizes = [n]
    while sizes[0] * p > _FIRST_CELLS and sizes[0] // 2 >= _FEWEST_ROWS:
        sizes.insert(0, sizes[0] // 2)
    return sizes


def _at(rows: int, timings: Timings) -> float:
    """An item's seconds with this many samples."""
    if not timings:
        return 0.0
    (few, quick), (many, slow) = timings[-3:][0], timings[-1]
    power = math.log(slow / quick, many / few) if many > few else _GROWTH[0]
    return float(slow * (rows / many) ** np.clip(power, *_GROWTH))


def _paces(trial: Experiments, kinds: list[str], budget: float) -> dict[str, tuple[float, float]]:
    """Each kind's seconds for an item, and the seconds spent on finding that, until the budget is used up."""
    plan, paces = make_plan(trial.dataset, trial.settings, selects=trial.model.selects), {}
    with threadpool_limits(1):
        for kind in kinds:
            times: list[float] = []
            for number in islice(chain(*plan[kind]), _MOST_ITEMS):
                if sum(times) < _ENOUGH_SECONDS:
                    times.append(_seconds(trial, kind, number))
            if times:
                paces[kind] = max(sum(times) / len(times), 1e-6), sum(times)
            if (budget := budget - sum(times)) < 0:
                break
    return paces


def _seconds(trial: Experiments, kind: str, number: int) -> float:
    """An item that had to load or compile a kernel is timed again."""
    with event.install_recorder("numba:compiler_lock") as loading:
        start = time.process_time()
        trial.run(kind, number)
    if loading.buffer:
        start = time.process_time()
        trial.run(kind, number)
    return time.process_time() - start


def _thinned(dataset: Dataset, about: int) -> Dataset:
    """Samples evenly spaced within each class."""
    labels, taken = dataset.outcome.labels, []
    for label in np.unique(labels):
        own = np.flatnonzero(labels == label)
        count = min(len(own), max(_FEWEST_OF_A_CLASS, len(own) * about // len(labels)))
        taken.append(own[np.linspace(0, len(own) - 1, count).astype(np.int64)])
    rows = np.sort(np.concatenate(taken))
    groups, strata = (
        None if codes is None else np.unique(codes[rows], return_inverse=True)[1]
        for codes in (dataset.groups, dataset.strata)
    )
    samples = tuple(dataset.samples[row] for row in rows)
    return replace(
        dataset,
        X=dataset.X[rows],
        outcome=dataset.outcome[rows],
        samples=samples,
        groups=groups,
        strata=strata,
    )
