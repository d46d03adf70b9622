"""Task sizes, on simulated cores."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from palladio_ray.execution.tasks import LONGEST_SECONDS
from tests.support.simulation import Simulation


def on_ray(cores, **costs):
    return Simulation(cores, max(16, 2 * cores), overhead=0.03, driver=0.001, store=0.02, **costs)


def at(paces):
    return lambda task: paces[task.kind] * len(task.numbers)


ranges = st.lists(st.integers(0, 3000), unique=True, max_size=8).map(sorted)
plans = st.dictionaries(
    st.sampled_from("abc"), ranges.map(lambda ends: list(map(range, ends[::2], ends[1::2])))
)


@given(plans, st.integers(1, 40), st.lists(st.floats(1e-5, 1e3), min_size=3, max_size=3))
def test_every_item_is_in_exactly_one_task(plan, cores, paces):
    _, done = on_ray(cores).run(plan, at(dict(zip("abc", paces, strict=True))))
    assert all(each.task.numbers for each in done)
    items = sorted((each.task.kind, number) for each in done for number in each.task.numbers)
    assert items == sorted((kind, number) for kind in plan for numbers in plan[kind] for number in numbers)


@pytest.mark.parametrize("pace", [0.01, 1, 600])
@pytest.mark.parametrize("cores", [2, 50])
def test_quick_and_slow_experiments_keep_the_cores_busy_and_a_lost_task_costs_little(pace, cores):
    count = round(cores * max(120 / pace, 20))
    wall, done = on_ray(cores).run({"a": [range(count)]}, at({"a": pace}))
    assert count * pace / cores / wall > 0.95
    assert max(each.seconds for each in done) <= max(pace, 1.5 * LONGEST_SECONDS)


@pytest.mark.parametrize("paces", [(0.001, 2), (2, 0.001)])
def test_a_kind_is_sized_by_its_own_pace(paces):
    wall, done = on_ray(8).run(
        {"a": [range(400)], "b": [range(400)]}, at(dict(zip("ab", paces, strict=True)))
    )
    assert 400 * sum(paces) / 8 / wall > 0.95
    assert len(done) < 450


def test_compiling_at_first_use_does_not_shrink_the_tasks():
    plan, pace = {kind: [range(10_000)] for kind in "abc"}, at(dict.fromkeys("abc", 0.01))
    counts = [len(on_ray(4, first_use=seconds).run(plan, pace)[1]) for seconds in (0, 30)]
    assert counts[1] < 1.3 * counts[0]


@pytest.mark.parametrize("pace", [0.001, 0.02, 0.5])
def test_50_000_experiments_make_few_parts(pace):
    plan = {"a": [range(5000)], "b": [range(5000)], "c": [range(40_000)]}
    assert len(on_ray(16).run(plan, at(dict.fromkeys(plan, pace)))[1]) < 900


def test_no_task_is_sent_again_where_ray_does_not_tell_its_free_cores():
    from palladio_ray.execution.ray_tasks import _free_cores

    assert _free_cores() == []  # as through Ray Client, this process has no connection to the GCS
