from hypothesis import given
from hypothesis import strategies as st

from palladio_ray.config import validate
from palladio_ray.experiments.kinds import make_plan
from palladio_ray.experiments.plan import size, without
from tests.support.studies import experiments_of, planted

spans = st.builds(lambda start, length: range(start, start + length), st.integers(0, 60), st.integers(0, 15))


STUDY = experiments_of(*planted()).dataset


def plan_of(regular, relabellings=99, **more):
    sections = {"experiments": {"regular": regular}, "significance": {"relabellings": relabellings}}
    return make_plan(STUDY, validate(sections | more), selects=True)


@given(st.integers(1, 6), st.lists(spans, max_size=8))
def test_what_is_left_is_a_set_difference(regular, done):
    plan = {"relabelled": plan_of(regular, 15)["relabelled"]}
    left = [number for numbers in without(plan, {"relabelled": done})["relabelled"] for number in numbers]
    assert left == sorted(set().union(*plan["relabelled"]) - set().union(*done))


@given(st.integers(1, 8), st.integers(0, 8), st.integers(0, 5), st.integers(0, 5))
def test_raising_counts_only_adds_items(regular, relabellings, more_regular, more_relabellings):
    larger = plan_of(regular + more_regular, relabellings + more_relabellings)
    assert size(without(plan_of(regular, relabellings), larger)) == 0


def test_a_relabelling_never_has_more_splits_than_the_regular_batch():
    assert plan_of(2, 3)["relabelled"] == [range(2), range(4, 6), range(8, 10)]
    assert plan_of(100, 3)["relabelled"] == [range(12)]


def test_decoys_and_covariate_fits_are_planned_only_where_they_serve():
    adjusted = experiments_of(*planted(), data={"covariates": ["x0"]}, experiments={"regular": 7})
    assert size({"": make_plan(adjusted.dataset, adjusted.settings, selects=True)["covariates"]}) == 7
    assert size({"": plan_of(7)["covariates"]}) == 0
    assert size({"": make_plan(STUDY, validate({}), selects=False)["decoy"]}) == 0
