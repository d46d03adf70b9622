"""Whole sweeps through the Python API."""

import shutil

import numpy as np
import pandas as pd
import pytest
from scipy.stats import false_discovery_control
from sklearn.linear_model import LogisticRegression

import palladio_ray
from palladio_ray import InputError, PalladioError
from palladio_ray.filesystem import Folder
from palladio_ray.session import commands
from palladio_ray.session.steps import RunOptions
from palladio_ray.session.sweep import schedule
from palladio_ray.session.use.query import query
from palladio_ray.store.status import read_status, statuses
from tests.support.sweeps import assert_same_sweep, screen, small_run

DRUGS = {"targets": ["drug_*"]}
OPTIONS = RunOptions(workers=1, report=False)


def rows_of(sweep):
    return {row["session"]: row for row in sweep.table().to_pylist()}


def assert_as_alone(sweep, name, X, y, tmp_path, **options):
    """But for the main p-value of one that was stopped by a match."""
    row, session = rows_of(sweep)[name], sweep.session(name)
    significance = {"relabellings": row["relabellings"]}
    alone = small_run(X, y, tmp_path / f"alone-{name}", significance=significance, **options)
    for table, rows in alone.tables.items():
        ours = session.table(table)
        if table == "statistics":
            ours, rows = ours.drop_columns("p_value"), rows.drop_columns("p_value")
        assert ours.equals(rows), table
    matches = round(alone.summary["p_value"] * (row["relabellings"] + 1)) - 1
    stopped = matches == sweep.summary["matches"]
    assert row["p_alone"] == (matches / row["relabellings"] if stopped else alone.summary["p_value"])
    return alone


@pytest.fixture(scope="module")
def mixed():
    X, Y = screen(seed=1)
    Y["drug_dose"] = (X["g0"] + X["g5"]).mask(np.arange(48) % 6 == 0)
    Y["drug_rare"] = ["case"] + ["control"] * 47
    return X, Y


@pytest.fixture(scope="module")
def sweep(mixed, tmp_path_factory):
    return small_run(*mixed, tmp_path_factory.mktemp("sweep"), sweep=DRUGS)


@pytest.fixture
def copy(sweep, tmp_path):
    return shutil.copytree(sweep.folder.url, tmp_path / "copy")


def test_it_finds_the_real_outcomes_and_spends_its_relabellings_on_them(sweep):
    rows = rows_of(sweep)
    assert sorted(sweep.summary["significant"]) == ["drug_dose", "drug_real0", "drug_real1"]
    tried = [row for row in rows.values() if not row["error"]]
    assert [row["q_value"] for row in tried] == pytest.approx(
        false_discovery_control([r["p_value"] for r in tried])
    )
    assert rows["drug_real0"]["relabellings"] == 46  # 47 * 3 >= 20 * 7
    assert max(rows[f"drug_null{k}"]["relabellings"] for k in range(4)) < 46
    assert sweep.table("recurring").to_pylist()[0] | {"sessions": 0} == {
        "feature": "g0",
        "label": None,
        "count": 3,
        "sessions": 0,
    }


@pytest.mark.parametrize("name", ["drug_real0", "drug_null0", "drug_dose"])
def test_a_session_has_the_tables_that_it_would_have_alone(name, sweep, mixed, tmp_path):
    X, Y = mixed
    alone = assert_as_alone(sweep, name, X, Y[name], tmp_path)
    predictions = (own.predict(X, allow_no_signal=True) for own in (alone, sweep.session(name)))
    assert next(predictions).equals(next(predictions))


def test_an_early_stop_is_no_lack_of_power(sweep):
    early = [name for name, row in rows_of(sweep).items() if 0 < (row["relabellings"] or 0) < 9]
    summary = sweep.session(early[0]).summary
    assert summary["verdict"].startswith("No signal was found")
    assert (summary["powerless"], summary["warnings"]) == (False, [])


def test_a_combination_that_cannot_run_is_recorded(sweep):
    row = rows_of(sweep)["drug_rare"]
    assert "'case'" in row["error"]
    assert (row["q_value"], sweep.summary["failed"]) == (None, {"drug_rare": row["error"]})
    assert "1 of 8 sessions could not run" in sweep.summary["verdict"]


def test_the_matrix_is_stored_once(sweep, copy):
    assert [path.relative_to(copy).as_posix() for path in copy.rglob("*.npy")] == ["dataset/matrix.npy"]
    moved = shutil.move(copy / "drug_real0", copy.parent)
    with pytest.raises(PalladioError, match="Keep a sweep's folders together"):
        commands.analyze(Folder(moved), {}, report=False, workers=1)


@pytest.mark.parametrize(("seconds", "workers"), [(0, 1), (0.01, 3)])
def test_results_depend_on_neither_workers_nor_timing(seconds, workers, sweep, mixed, tmp_path, monkeypatch):
    monkeypatch.setattr(schedule.SweepSchedule, "_task_seconds", lambda _: seconds)
    small_run(*mixed, tmp_path, sweep=DRUGS, workers=workers)
    assert_same_sweep(tmp_path, sweep.folder.url)


def test_lost_and_damaged_parts_are_computed_again(sweep, copy):
    next((copy / "drug_real0/results").glob("relabelled-0000000*")).unlink()
    for name, kind in (("drug_null0", "regular"), ("drug_real1", "decoy")):
        part = next((copy / name / "results").glob(f"{kind}*"))
        part.write_bytes(bytes(part.stat().st_size))
        shutil.rmtree(copy / name / "analysis")
    commands.resume(Folder(copy), {}, OPTIONS)
    assert_same_sweep(copy, sweep.folder.url)


def test_a_finished_sweep_and_its_sessions_are_left_as_they_are(sweep, mixed, copy):
    def stamps():
        return {path: path.stat().st_mtime_ns for path in copy.glob("*/*/*.parquet")}

    before = stamps()
    assert small_run(*mixed, copy, sweep=DRUGS).summary == sweep.summary
    assert stamps() == before
    assert (
        commands.resume(Folder(copy / "drug_null0"), {}, OPTIONS).summary
        == sweep.session("drug_null0").summary
    )


def test_an_extended_sweep_equals_one_that_began_so(sweep, mixed, tmp_path):
    fewer = {"experiments": {"regular": 1}, "significance": {"relabellings": 9}}
    small_run(*mixed, tmp_path, sweep={"targets": ["drug_null*", "drug_real0"]}, **fewer)
    small_run(*mixed, tmp_path, sweep=DRUGS, **fewer)  # with more real outcomes, the limit falls
    commands.resume(
        Folder(tmp_path), {"experiments": {"regular": 6}, "significance": {"relabellings": 19}}, OPTIONS
    )
    assert_same_sweep(tmp_path, sweep.folder.url)


def test_what_would_change_a_sweep_is_refused(sweep, mixed, copy):
    X, Y = mixed
    for data, options, message in [
        ((X, Y), {"sweep": {"targets": ["drug_real*"]}}, "can only grow"),
        ((X + 1, Y), {"sweep": DRUGS}, "differ in their values"),
        ((X, Y.assign(drug_null1=Y["drug_null2"])), {"sweep": DRUGS}, "drug_null1 holds another session"),
        ((X, Y), {"sweep": DRUGS, "seed": 1}, "seed was 0"),
        ((X, Y["drug_real0"]), {}, "holds a sweep"),
    ]:
        with pytest.raises(InputError, match=message):
            small_run(*data, copy, **options)
    with pytest.raises(InputError, match=r"\[sweep\] cannot change"):
        commands.resume(Folder(copy), {"sweep": {"models": ["l1l2"]}}, OPTIONS)
    with pytest.raises(InputError, match="Extend the whole sweep"):
        commands.resume(Folder(copy / "drug_null0"), {"significance": {"relabellings": 999}}, OPTIONS)
    with pytest.raises(InputError, match="is a sweep, not one session"):
        palladio_ray.open_session(copy)
    assert_same_sweep(copy, sweep.folder.url)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sweep": {"targets": ["durg_*"]}}, "no outcome is named 'durg_"),
        ({"sweep": {"target": "drug_*"}}, "Did you mean 'sweep.targets'"),
        ({"sweep": DRUGS, "data": {"target": "drug_real0"}}, "Remove one"),
        ({"sweep": DRUGS | {"by": "tissue"}}, "sweep.by: there is no column"),
        ({"sweep": DRUGS | {"by": "g1"}}, "48 different values"),
        ({"sweep": DRUGS | {"models": ["elasticnet"]}}, "Did you mean 'elastic_net'"),
        ({"sweep": DRUGS | {"models": ["sklearn"]}}, "must then be given"),
        ({"sweep": {"targets": ["drug_rare"]}}, "No session of the sweep can run"),
    ],
)
def test_a_mistake_stores_nothing(options, message, mixed, tmp_path):
    with pytest.raises(InputError, match=message):
        small_run(*mixed, tmp_path, **options)
    assert not list(tmp_path.iterdir())


def test_status_list_query_and_analyze_take_the_root(sweep, copy):
    root = Folder(copy)
    status = read_status(root)
    assert (status["state"], status["done"], status["total"], status["unit"]) == (
        "finished",
        8,
        8,
        "sessions",
    )
    assert [own["state"] for own in statuses(root).values()] == ["finished"] * 7
    sql = "FROM sweep JOIN frequencies USING (session) WHERE significant AND feature = 'g0'"
    assert query(root, f"SELECT count(*) AS n {sql}").to_pylist() == [{"n": 3}]
    commands.analyze(root, {}, report=False, workers=1)
    assert_same_sweep(copy, sweep.folder.url)
    assert not commands.analyze(root, {"fdr": 1e-6}, report=False, workers=1).table("recurring")


def test_a_query_of_the_sweeps_own_tables_reads_no_session(copy, caplog):
    for summary in copy.glob("*/analysis/summary.json"):
        summary.unlink()
    assert query(Folder(copy), "SELECT count(*) AS n FROM sweep").to_pylist() == [{"n": 8}]
    with pytest.raises(PalladioError, match="`palladio-ray resume` does that"):
        query(Folder(copy), "FROM summary")
    assert caplog.text.count("no complete analysis") == 1


def test_outcomes_among_the_features_are_features_of_no_session(tmp_path):
    X, Y = screen(real=1, null=1)
    X["age"], X["smoker"] = np.arange(48) % 31 + 30.5, np.tile(["yes", "no", "no"], 16)
    data = {"covariates": ["age"]}
    sweep = small_run(X.join(Y), None, tmp_path / "sweep", sweep=DRUGS, data=data)
    assert_as_alone(sweep, "drug_real0", X, Y["drug_real0"], tmp_path, data=data)
    assert "beyond the covariates" in sweep.summary["verdict"]


def test_survival_is_one_outcome_of_two_columns(tmp_path):
    X, _ = screen()
    Y = pd.DataFrame(
        {
            "os_months": np.exp(3 - X["g0"]),
            "os_status": np.tile([1, 1, 0], 16),
            "顺铂 (µM)": X["g1"] + X["g2"],
        }
    )
    sweep = small_run(X, Y, tmp_path, sweep={"targets": ["*"]})
    assert {name: row["task"] for name, row in rows_of(sweep).items()} == {
        "os_months": "survival",
        "顺铂_µM": "regression",
    }
    assert sweep.session("顺铂 (µM)").summary["target"] == "顺铂 (µM)"


def test_subsets_and_models(tmp_path):
    X, Y = screen(n=90, real=1, null=0)
    Y["tissue"] = ["lung", "skin/hair"] * 44 + ["eye"] * 2
    options = {"sweep": {"by": "tissue", "models": ["elastic_net", "svm_rfe"]}, "model": {"sizes": [5]}}
    sweep = small_run(X, Y, tmp_path / "sweep", data={"target": "drug_real0"}, **options)
    assert sorted(sweep.summary["failed"]) == ["eye--elastic_net", "eye--svm_rfe"]
    assert (sweep.summary["n_questions"], sweep.summary["n_significant"]) == (2, 2)
    row = rows_of(sweep)["skin_hair--svm_rfe"]
    with pytest.raises(InputError, match="skin_hair--svm_rfe"):  # two sessions have this level
        sweep.session("skin/hair")
    assert (row["level"], row["target"], row["p_value"]) == ("skin/hair", "drug_real0", 2 * row["p_alone"])
    alone = {
        "data": {"target": "drug_real0", "samples": ["tissue=skin/hair"]},
        "model": {"name": "svm_rfe", "sizes": [5]},
    }
    assert_as_alone(sweep, "skin_hair--svm_rfe", X, Y, tmp_path, **alone)


class Fussy(LogisticRegression):
    def fit(self, X, y):
        if len(X) < 32:
            raise ValueError("too few for me")
        return super().fit(X, y)


def test_a_model_that_fails_on_the_way_costs_only_its_session(tmp_path):
    X, Y = screen(real=2, null=0)
    Y.iloc[:12, 1] = None
    sweep = small_run(
        X, Y, tmp_path / "sweep", estimator=Fussy(), sweep=DRUGS | {"models": ["elastic_net", "sklearn"]}
    )
    assert list(sweep.summary["failed"]) == ["drug_real1--sklearn"]
    assert "too few for me" in sweep.summary["failed"]["drug_real1--sklearn"]
    assert sweep.summary["n_tested"] == 4
    assert_as_alone(sweep, "drug_real0--sklearn", X, Y["drug_real0"], tmp_path, estimator=Fussy())
    assert_as_alone(sweep, "drug_real0--elastic_net", X, Y["drug_real0"], tmp_path)
