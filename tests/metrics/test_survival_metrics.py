"""Survival's metrics and curves, against their definitions and against scikit-survival."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from palladio_ray.metrics.hazards import KaplanMeier, survival_chances
from palladio_ray.outcomes import Survival
from palladio_ray.outcomes.survival import risk_groups
from tests.support.survival import at_risk, follow_up, score_residuals, survival

CASES = st.lists(st.tuples(st.integers(0, 5), st.booleans(), st.integers(-4, 4)), min_size=1, max_size=20)


def scored(outcome, sizes, risks):
    return outcome.test_sets(np.array(sizes), risks, np.empty((len(risks), 0)))


@given(st.lists(CASES, min_size=1, max_size=4))
def test_concordance_counts_every_comparable_pair(sets):
    table = np.array([case for cases in sets for case in cases], float)
    ours = scored(Survival(table[:, :2]), list(map(len, sets)), table[:, 2])
    expected, errors, places = [], [], []
    for cases in sets:
        time, event, risk = np.array(cases, float).T[:, :, None]
        comparable = (event > 0) & ((time < time.T) | ((time == time.T) & (event.T == 0)))
        right = (risk > risk.T) + (risk == risk.T) / 2
        expected.append(right[comparable].mean() if comparable.any() else np.nan)
        wrong = comparable * (1 - right)
        errors += [*(wrong + wrong.T).sum(axis=1) / np.maximum((comparable | comparable.T).sum(axis=1), 1)]
        places += [*right.mean(axis=1)]
    np.testing.assert_allclose(Survival.metrics["c_index"].compute(ours), expected)
    np.testing.assert_allclose(ours.discordance, errors, atol=1e-12)
    np.testing.assert_allclose(ours.percentiles, places)


@pytest.mark.parametrize("grain", [None, 0.25])
@pytest.mark.parametrize("censored", [0, 0.3, 0.8])
def test_the_metrics_equal_scikit_survivals(grain, censored):
    peer, rng = pytest.importorskip("sksurv.metrics"), np.random.default_rng(1)
    sizes = [40, 75, 130]
    risks = rng.normal(size=sum(sizes)).round(1)
    records = follow_up(risks, rng, censored, grain)
    outcome = survival(records)
    ours = {name: metric.compute(scored(outcome, sizes, risks)) for name, metric in Survival.metrics.items()}
    for k, rows in enumerate(np.split(np.arange(len(risks)), np.cumsum(sizes)[:-1])):
        y, risk = records[rows], risks[rows]
        assert ours["c_index"][k] == pytest.approx(
            peer.concordance_index_censored(y["event"], y["time"], risk)[0]
        )
        assert ours["uno_c"][k] == pytest.approx(
            peer.concordance_index_ipcw(y, y, risk, tau=y["time"].max())[0]
        )
        y["event"][y["time"] == y["time"].max()] = False  # it refuses an event that nobody outlives
        assert ours["time_auc"][k] == pytest.approx(
            peer.cumulative_dynamic_auc(y, y, risk, outcome.horizon)[1]
        )


def test_the_curves_equal_scikit_survivals():
    peer, rng = pytest.importorskip("sksurv.nonparametric"), np.random.default_rng(2)
    breslow = pytest.importorskip("sksurv.linear_model.coxph").BreslowEstimator()
    risks, new = rng.normal(size=90) + 3, np.array([2.0, 4.5])
    y = follow_up(risks, rng, grain=0.25)
    times, shares = peer.kaplan_meier_estimator(y["event"], y["time"])
    curve = KaplanMeier.of(y["time"], y["event"])
    np.testing.assert_allclose(curve.at(times + 0.01), shares)
    assert curve.at_risk_at(np.array([0, 1, 1e9])).tolist() == [90, (y["time"] >= 1).sum(), 0]
    curves = breslow.fit(risks, y["event"], y["time"]).get_survival_function(new)
    ours = survival_chances(survival(y).values, risks, new, np.append(times, times[-1] + 1))
    np.testing.assert_allclose(ours[:, :-1], [own(times) for own in curves])
    assert np.isnan(ours[:, -1]).all()


@given(CASES, st.integers(1, 3))
def test_losses_and_residuals_follow_the_risk_sets(cases, n_strata):
    table = np.array(cases, float)
    outcome, eta = Survival(table[:, :2], strata=np.arange(len(table)) % n_strata), table[:, 2]
    expected = 2 * outcome.events * (np.log(at_risk(outcome) @ np.exp(eta)) - eta)
    np.testing.assert_allclose(outcome.losses(eta[None, :, None])[0], expected, atol=1e-12)
    np.testing.assert_allclose(outcome.columns[:, 0], score_residuals(outcome, 0 * eta), atol=1e-12)
    if (inside := eta >= 0).any():
        residuals = outcome.risk_sets.residuals(table[:, 1], inside[None])[0]
        np.testing.assert_allclose(
            residuals[inside], score_residuals(outcome[inside], 0 * eta[inside]), atol=1e-12
        )


def test_risk_groups_are_halves_or_thirds_and_keep_equals_together():
    assert risk_groups(np.array([3, 1, np.nan, 2, 4.0]), 10) == ["high", "low", None, "low", "high"]
    assert risk_groups(np.arange(6.0), 50) == ["low", "low", "middle", "middle", "high", "high"]
    assert len(set(risk_groups(np.zeros(9), 50))) == 1
