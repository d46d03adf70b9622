"""Raw measurements through whole sessions, and their models on new samples."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from palladio_ray.errors import InputError
from palladio_ray.store.manifest import read_manifest
from tests.support.assays import censored, counts, intensities
from tests.support.studies import quick_session

Y = np.arange(120) % 2


def framed(X):
    return pd.DataFrame(X).add_prefix("g")


def chances(session, X, **options):
    return session.predict(X, **options).to_pandas().iloc[:, -1].to_numpy()


@pytest.fixture(scope="module")
def sequenced(tmp_path_factory):
    """A session on 60 samples whose cases are deeper, and 60 more whose controls are."""
    deep = np.where(np.arange(120) < 60, Y, 1 - Y)
    X = counts(np.random.default_rng(0), 120, depth=1 + 3 * deep)
    X = X[:, np.argsort(np.abs(X.mean(axis=0) - 100))]
    X[:, :4] *= 1 + 3 * Y[:, None]
    return quick_session(framed(X[:60]), Y[:60], tmp_path_factory.mktemp("counts")), framed(X[60:])


@pytest.fixture(scope="module")
def proteins(tmp_path_factory):
    """g0 is seen in every case, and in no control."""
    X = censored(intensities(np.random.default_rng(0), 120, 200))
    X[:, 0] = np.where(Y, np.exp(np.random.default_rng(1).normal(15, 0.6, 120)), np.nan)
    return quick_session(framed(X[:60]), Y[:60], tmp_path_factory.mktemp("proteins")), framed(X[60:])


def test_depth_is_no_signal(tmp_path):
    X = counts(np.random.default_rng(0), level=0, depth=1 + 3 * Y[:60])
    assert not quick_session(X, Y[:60], tmp_path / "auto").summary["significant"]
    assert quick_session(X, Y[:60], tmp_path / "cpm", preprocess={"transform": "log_cpm"}).summary[
        "significant"
    ]


def test_a_shallow_run_of_controls_is_no_signal(tmp_path):
    X = counts(
        np.random.default_rng(0), p=2000, depth=np.where((Y == 0) & (np.arange(120) < 28), 0.03, 1)[:60]
    )
    summary = quick_session(X, Y[:60], tmp_path).summary
    assert summary["score"] > 0.6
    assert not summary["significant"]
    assert summary["design"].endswith("shuffled among samples with a like depth")
    assert "too shallow goes with the outcome" in " ".join(summary["warnings"])


def test_the_stored_transform_serves_a_cohort_and_a_single_sample(sequenced):
    session, cohort = sequenced
    assert read_manifest(session.folder).settings["preprocess"]["transform"] == "rarefy"
    assert set(session.summary["confirmed"]) >= {"g0", "g1", "g2", "g3"}
    whole = chances(session, cohort)
    assert np.mean((whole > 0.5) == Y[60:]) >= 0.95
    assert chances(session, cohort[7:8]) == whole[7]


def test_depth_is_told_from_the_features_that_a_cohort_has(sequenced):
    session, cohort = sequenced
    used = session.table("final_model")["feature"].drop_null().to_pylist()
    lacking = [name for name in cohort.columns[:-30] if name not in used]
    assert cohort[lacking].sum().sum() > 0.15 * cohort.sum().sum()
    difference = chances(session, cohort.drop(columns=lacking)) - chances(session, cohort)
    assert abs(difference.mean()) < 0.01
    with pytest.raises(InputError, match="normalised over all features"):
        session.predict(cohort[used])


def test_a_cohort_on_another_scale_is_told(sequenced, caplog):
    session, cohort = sequenced
    with pytest.raises(InputError, match="Give raw values"):
        session.predict(cohort - 5)
    session.predict(cohort // 100)
    assert "under a quarter of" in caplog.text


def test_a_protein_of_one_class_is_found_and_predicts(proteins):
    session, cohort = proteins
    assert "g0" in session.summary["confirmed"]
    assert np.array_equal(chances(session, cohort) > 0.5, Y[60:])
    assert chances(session, cohort[:1]) < 0.1
    terms = session.table("final_model").to_pandas().set_index("feature")
    offset = read_manifest(session.folder).settings["preprocess"]["offset"]
    assert terms.fill["g0"] < np.log2(1 + cohort.g0.min() / offset)


def test_a_protein_that_was_not_measured_is_not_absent(proteins):
    session, cohort = proteins
    guesses = chances(session, cohort.drop(columns="g0"), allow_missing=True)
    assert guesses.mean() > chances(session, cohort.assign(g0=np.nan)).mean() + 0.2


def test_a_custom_estimator_can_ask_for_all_of_it(proteins, tmp_path, caplog):
    X = proteins[1].assign(site=np.arange(60) % 3)
    preprocess = {"transform": "log_offset", "impute": "low", "batches": "remove", "prevalence": 0.2}
    options = {"preprocess": preprocess, "data": {"strata": "site"}, "significance": {"relabellings": 0}}
    session = quick_session(X, Y[60:], tmp_path, estimator=LogisticRegression(), **options)
    assert session.summary["score"] > 0.9
    assert np.array_equal(chances(session, proteins[1], estimator=LogisticRegression()) > 0.5, Y[60:])
    assert "No batch effect is removed" in caplog.text


def test_a_new_sample_of_a_known_batch_gets_its_correction(tmp_path, caplog):
    rng, site = np.random.default_rng(0), np.arange(120) % 3
    X = rng.normal(size=(120, 50)) + 8 * rng.normal(size=(3, 50))[site]
    X[:, :3] += 2.5 * Y[:, None]
    X = framed(X).assign(site=np.array(["Kiel", "Oslo", "Rome"])[site])
    session = quick_session(
        X[:60], Y[:60], tmp_path, data={"strata": "site"}, preprocess={"batches": "remove"}
    )
    known = chances(session, X[60:].assign(site=X.site.str.upper()))
    assert np.mean((known > 0.5) == Y[60:]) > 0.9
    assert chances(session, X[61:62]) == known[1]
    assert "No batch effect" not in caplog.text
    unknown = chances(session, X[60:].assign(site="Bern"))
    assert np.array_equal(unknown, chances(session, X[60:].drop(columns="site")))
    assert np.mean((unknown > 0.5) == Y[60:]) < 0.8
    assert "No batch effect" in caplog.text
