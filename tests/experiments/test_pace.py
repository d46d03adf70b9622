"""On a clock that the experiments advance by a known law, so that nothing here is timed."""

from types import SimpleNamespace

import numpy as np
import pytest

from palladio_ray.config import validate
from palladio_ray.data import from_arrays
from palladio_ray.experiments import pace
from palladio_ray.experiments.experiment import Experiments
from palladio_ray.experiments.kinds import make_plan
from palladio_ray.experiments.plan import size


def study(n, groups=None, **sections):
    settings = validate(sections)
    X = np.random.default_rng(0).normal(size=(n, 4))
    trial = Experiments(from_arrays(X, np.arange(n) % 2, groups=groups, settings=settings.data), settings)
    return trial.dataset, trial.settings, make_plan(trial.dataset, trial.settings, selects=True)


def law(kind, n):
    return 2e-5 * n**1.5 if kind in ("regular", "decoy", "final") else 1e-5 * n


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0, process_time=lambda: clock.now)

    def run(self, kind, number):
        clock.now += law(kind, len(self.dataset.y))

    monkeypatch.setattr(pace, "time", clock)
    monkeypatch.setattr(pace, "_FIRST_CELLS", 400)
    monkeypatch.setattr(Experiments, "run", run)
    return clock


@pytest.mark.parametrize("n", [60, 1000, 50_000])
def test_the_estimate_follows_each_kind_at_a_bounded_cost(n, clock):
    dataset, settings, plan = study(n)
    whole = sum(size({kind: plan[kind]}) * law(kind, n) for kind in plan)
    assert pace.cpu_seconds(dataset, settings, plan) == pytest.approx(whole, rel=0.02)
    assert clock.now < 1.2 * pace.BUDGET_SECONDS


def test_items_that_are_slow_at_the_smallest_size_are_not_all_timed(clock, monkeypatch):
    monkeypatch.setattr(Experiments, "run", lambda *_: setattr(clock, "now", clock.now + 10))
    dataset, settings, plan = study(60)
    assert pace.cpu_seconds(dataset, settings, plan) == pytest.approx(10 * size(plan))
    assert clock.now == 10


def test_sizes_too_small_for_the_design_are_passed_over(clock):
    dataset, settings, plan = study(1600, cv={"folds": 100})
    assert 0 < pace.cpu_seconds(dataset, settings, plan) < np.inf


def test_every_kind_runs_on_a_part_of_a_study_with_groups(monkeypatch):
    monkeypatch.setattr(pace, "_FIRST_CELLS", 200)
    assert 0 < pace.cpu_seconds(*study(200, groups=np.arange(200) // 4)) < np.inf
