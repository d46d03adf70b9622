"""The stopping rule and the q-values, against scipy and naive versions."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import false_discovery_control

from palladio_ray.analysis.sequential import Tally, corrected, enough_matches, limit_of
from palladio_ray.config.settings import SignificanceSettings
from palladio_ray.outcomes import OUTCOMES
from palladio_ray.store.sweep import folder_name
from tests.support.sweep_simulation import PLAN, SweepSimulation

ENDS = st.lists(st.integers(0, 300) | st.just(np.inf), min_size=1, max_size=12).map(
    lambda e: np.array(e, float)
)
P_VALUES = st.lists(st.sampled_from([0.001, 0.01, 1.0]) | st.floats(1e-4, 1), min_size=1, max_size=12).map(
    np.array
)


def test_a_session_stops_when_alone_it_could_not_be_significant():
    assert enough_matches(SignificanceSettings()) == 5
    assert enough_matches(SignificanceSettings(relabellings=999, level=0.01)) == 10
    assert enough_matches(SignificanceSettings(relabellings=9)) == 1


def test_ties_and_undefined_scores_are_matches():
    metric = OUTCOMES["regression"].metrics["r2"]
    tally = Tally(0.3).after(np.array([[0.1, 0.2], [0.2, 0.4]]), metric)
    tally = tally.after(np.array([[np.nan, np.nan], [np.nan, 0.1], [0.9, np.nan]]), metric)
    assert tally == Tally(0.3, 5, (2, 3, 5))
    assert (tally.p_value(2, 5), tally.p_value(4, 5), tally.p_value(3, 4)) == (2 / 3, 4 / 6, 3 / 5)


@given(ENDS, st.integers(1, 3), st.integers(1, 30), st.randoms())
def test_the_limit_is_the_first_that_suffices_and_never_falls(ends, models, relabellings, random):
    questions, needed = np.arange(len(ends)) // models, (relabellings + 1) * len(ends)
    suffices = (t for t in range(needed) if (t + 1) * len(set(questions[ends > t])) >= needed)
    assert (limit := limit_of(ends, questions, relabellings)) == next(suffices, needed - 1)
    known = np.where([random.random() < 0.5 for _ in ends], ends, np.inf)
    assert limit_of(known, questions, relabellings) <= limit


@given(P_VALUES)
def test_one_model_gives_scipys_q_values(p):
    adjusted, q = corrected(p, np.arange(len(p)))
    assert list(adjusted) == list(p)
    assert q == pytest.approx(false_discovery_control(p))


@given(P_VALUES, P_VALUES)
def test_the_best_of_two_models_pays_for_both(one, other):
    p = np.array(list(zip(one, other, strict=False)))
    adjusted, q = corrected(p.ravel(), np.arange(p.size) // 2)
    assert adjusted == pytest.approx((2 * p.ravel()).clip(max=1))
    assert q.reshape(-1, 2).min(axis=1) == pytest.approx(
        false_discovery_control((2 * p.min(axis=1)).clip(max=1))
    )


@pytest.mark.parametrize("seed", range(20))
def test_stopping_changes_no_decision(seed):
    rng, questions = np.random.default_rng(seed), np.arange(40) // (1 + seed % 2)
    chances = np.where(rng.random(40) < 0.3, 10 ** rng.uniform(-4, -1, 40), rng.random(40))
    tallies = [Tally(0, matches=tuple(rng.geometric(chance, 5).cumsum())) for chance in chances]
    ends = np.array([tally.end(5) for tally in tallies], float)
    limit = limit_of(ends, questions, 99)
    stopped = corrected(np.array([tally.p_value(5, limit) for tally in tallies]), questions)[1]
    assert list(stopped <= 0.05) == list(corrected(5 / ends, questions)[1] <= 0.05)


def test_folders_are_safe_and_differ_on_any_file_system():
    taken = set()
    parts = [["CD4+ T"], ["cd4+ t"], ["../x"], ["input"], ["NUL"], ["细胞"], ["-rf", "a/b"], ["sweep.json"]]
    names = ["CD4+_T", "cd4+_t_2", "x", "input_2", "NUL_2", "细胞", "rf--a_b", "sweep_json"]
    assert [folder_name(own, taken) for own in parts] == names


@given(st.integers(1, 12), st.integers(1, 300), st.sampled_from([0.001, 0.1, 30]), st.integers(0, 99))
def test_the_schedule_ends_alike_on_any_cores(sessions, cores, pace, seed):
    chances = np.random.default_rng(seed).random(sessions) ** 4
    one, many = SweepSimulation(chances, 0.001, 1), SweepSimulation(chances, pace, cores, seed=seed)
    one.run(), many.run()
    assert many.relabellings == one.relabellings
    assert len(many.relabellings) == sessions
    assert {kind: many.items[kind] for kind in PLAN} == {kind: n * sessions for kind, n in PLAN.items()}
