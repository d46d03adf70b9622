import csv
import io
import shutil
import threading
from collections import Counter

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow.parquet as pq
import pytest
from scipy import stats

from palladio_ray import InputError, PalladioError
from palladio_ray.filesystem import Folder
from palladio_ray.session import steps
from palladio_ray.session.use.compare import compare
from palladio_ray.session.use.query import query
from palladio_ray.store.status import statuses
from tests.support import cli, cli_json
from tests.support.s3 import Relay
from tests.support.studies import planted, quick_session

AWKWARD = "it's [a] k=v*"
FEW = {"significance": {"relabellings": 0, "decoys": 0}}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return tmp_path_factory.mktemp("root")


@pytest.fixture(scope="module", autouse=True)
def sessions(root):
    X, y = planted(shift=1)
    X = pd.DataFrame(X).rename(columns={0: "=1+1"})
    return [
        quick_session(X, y, root / "net", **FEW),
        quick_session(
            X, y, root / "more" / AWKWARD, model={"l1_ratio": 1}, experiments={"regular": 16}, **FEW
        ),
        quick_session(X, y, root / "reseeded", seed=1, **FEW),
        quick_session(*planted("regression"), root / "values", **FEW),
    ]


def test_one_session_has_its_tables_as_they_are(sessions):
    for session in sessions[:2]:
        assert (
            query(session.folder, "FROM frequencies").to_pylist() == session.table("frequencies").to_pylist()
        )


def test_a_root_adds_a_session_column_whatever_the_tasks(root):
    sql = "SELECT session, count(*) AS n FROM Predictions JOIN summary USING (session) GROUP BY ALL"
    counts = {row["session"]: row["n"] for row in cli_json("query", root, sql)}
    assert counts == {f"more/{AWKWARD}": 28 * 12, "net": 24 * 12, "reseeded": 24 * 12, "values": 24 * 12}


def test_csv_keeps_a_name_as_text_and_json_has_no_infinity(root):
    sql = "SELECT feature, -1 AS n FROM frequencies WHERE feature LIKE '=%'"
    rows = list(csv.reader(io.StringIO(cli("query", root / "net", sql, "--format", "csv").stdout)))
    assert rows == [["feature", "n"], ["'=1+1", "-1"]]
    sql = "SELECT max(threshold) AS t, (SELECT sum(count) FROM confusion) AS n FROM roc"
    assert cli_json("query", root / "net", sql) == [{"t": None, "n": 144}]


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("FROM genes", "The tables are experiments"),
        ("SELECT q FROM frequencies", "q_value"),
        ("SELEC", "syntax"),
    ],
)
def test_a_bad_query_is_explained(root, sql, message):
    with pytest.raises(InputError, match=message):
        query(Folder(root), sql)


@pytest.mark.xdist_group("cluster")
def test_on_s3_each_file_is_fetched_once_and_only_if_its_table_is_named(root, s3, s3_url):
    files = [path for path in root.rglob("*.*") if path.is_file()]
    for path in files:
        s3.filesystem.pipe_file(f"{s3_url}/{path.relative_to(root)}", path.read_bytes())
    with Relay(s3) as relay, relay.endpoint.in_environment():

        def reads(work):
            relay.requests.clear()
            work()
            paths = Counter(path for method, path in relay.requests if method in ("GET", "HEAD"))
            return {path: count for path, count in paths.items() if path.endswith(".parquet")}

        def alike(sql):
            return lambda: np.testing.assert_equal(
                query(Folder(s3_url), sql).to_pylist(), query(Folder(root), sql).to_pylist()
            )

        assert list(reads(alike("FROM frequencies")).values()) == [1] * 4
        assert not reads(alike("SHOW TABLES"))
        parts = reads(lambda: steps.analyze(Folder(s3_url) / "net", report=False))
        assert set(parts.values()) == {1}


def test_sessions_are_read_at_the_same_time(root, monkeypatch):
    together, read = threading.Barrier(4, timeout=60), Folder.read

    def waiting(folder, name):
        if name == "session.json":
            together.wait()
        return read(folder, name)

    monkeypatch.setattr(Folder, "read", waiting)
    assert len(query(Folder(root), "FROM summary")) == len(statuses(Folder(root))) == 4


@pytest.mark.parametrize("place", ["", "net", "values"])
def test_tables_that_are_only_listed_have_their_true_columns(root, place):
    folder = Folder(root / place)
    names = query(folder, "SHOW TABLES")["name"].to_pylist()
    sql = "SELECT table_name, column_name, data_type FROM information_schema.columns ORDER BY ALL"
    assert {"summary", "frequencies"} < set(names)
    assert query(folder, sql) == query(folder, f"{sql} -- {' '.join(names)}")


def test_a_session_keeps_its_own_rows_among_more_than_a_thousand(root, sessions, tmp_path):
    for number in range(1100):
        source, copy = root / ("net", "values")[number % 2], tmp_path / str(number)
        copy.mkdir()
        for name in ("session.json", "analysis"):
            (copy / name).symlink_to(source / name)
    sql = "SELECT regular_mean FROM statistics WHERE session = '1007' LIMIT 1"
    assert query(Folder(tmp_path), sql).to_pylist() == [{"regular_mean": sessions[3].summary["score"]}]


@pytest.mark.parametrize("content", [None, b"", b"PAR1 cut short"])
def test_a_lost_table_is_named_and_stops_only_the_queries_that_need_it(root, tmp_path, content):
    path = shutil.copytree(root / "net", tmp_path / "net") / "analysis/roc.parquet"
    path.unlink() if content is None else path.write_bytes(content)
    with pytest.raises(PalladioError, match=r"net/analysis/roc\.parquet is missing or damaged"):
        query(Folder(tmp_path), "FROM roc")
    assert len(query(Folder(tmp_path), "FROM frequencies"))


def test_the_tables_open_in_other_tools(tmp_path):
    quick_session(*planted("multiclass"), tmp_path, **FEW)
    paths = list((tmp_path / "analysis").glob("*.parquet"))
    for path in paths:
        shape = pq.read_table(path).shape
        assert (
            pd.read_parquet(path).shape
            == pl.read_parquet(path).shape
            == duckdb.read_parquet(str(path)).shape
            == shape
        )
    assert len(paths) == 17


def test_compare_tests_the_shared_experiments_and_overlaps_the_signatures(sessions):
    (pair,) = cli_json("compare", sessions[0].folder, sessions[1].folder, "--metric", "auc")["comparisons"]
    first, second = (session.table("experiments")["auc"].to_numpy()[:12] for session in sessions[:2])
    t = np.mean(first - second) / np.sqrt(np.var(first - second, ddof=1) * (1 / 12 + 12 / 36))
    ours, theirs = (set(session.summary["signature"]) for session in sessions[:2])
    assert (pair["experiments"], pair["p_value"]) == (12, pytest.approx(2 * stats.t.sf(abs(t), 11)))
    assert (set(pair["shared"]), pair["jaccard"]) == (ours & theirs, len(ours & theirs) / len(ours | theirs))


@pytest.mark.parametrize(("other", "message"), [(2, "splits differ.*same seed"), (3, "data differ")])
def test_compare_refuses_other_splits_or_data(sessions, other, message):
    with pytest.raises(InputError, match=message):
        compare([sessions[0], sessions[other]])
