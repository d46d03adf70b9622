import numpy as np
import pytest

from benchmarks.discoveries import judged, ours, simulate
from palladio_ray.store.manifest import read_manifest
from palladio_ray.store.parts import list_parts
from palladio_ray.store.results import read_results
from tests.support.studies import planted, quick_session


def test_q_values_equal_a_naive_calculation(tmp_path):
    X, y = planted(shift=1.2, p=40)
    X[:, 3] = X[:, 0] + 0.3 * X[:, 3]
    session = quick_session(X, y, tmp_path)
    strength = np.zeros((10, 80))
    for block in read_results(
        session.folder, list_parts(session.folder, read_manifest(session.folder).key), "decoy", None
    ):
        for fit in block.rows.to_pylist():
            strength[fit["number"] // 4, fit["columns"]] += (
                np.abs(fit["weights"]) / np.abs(fit["weights"]).sum()
            )
    real, decoy = np.sort(strength[:, :40], axis=0)[4], strength[:, 40:]
    residuals = X - np.where((y == "case")[:, None], X[y == "case"].mean(axis=0), X[y != "case"].mean(axis=0))
    credit = real / np.maximum((np.abs(np.corrcoef(residuals.T)) > 0.5) @ real, 1e-300)
    rates = {t: (1 + (decoy >= t).sum()) / 10 / credit[real >= t].sum() for t in real[real > 0]}
    expected = [min([1, *(rate for t, rate in rates.items() if t <= own)]) for own in real]
    stored = session.table("frequencies").to_pandas().set_index("feature").q_value
    assert list(stored[[f"x{j}" for j in range(40)]]) == pytest.approx(expected)
    assert credit[0] + credit[3] == pytest.approx(1)


def test_discoveries_are_mostly_true_and_most_true_features_are_discovered():
    studies = [simulate(0.5, 10, seed) for seed in range(500, 508)]
    false, recall = np.mean([judged(ours(X, y, 0), *truth) for X, y, *truth in studies], axis=0)
    assert false < 0.2
    assert recall > 0.5
