"""A kind of item is one class and one line: the plan, the tasks, the store and the tables follow from it."""

import numpy as np
import pytest

from palladio_ray.experiments.kinds import KINDS
from palladio_ray.experiments.kinds.base import Kind
from palladio_ray.experiments.results import tested as result_of
from palladio_ray.filesystem import Folder
from palladio_ray.metrics.tables import INTEGER, REAL, column, table
from palladio_ray.store.tables import writing_tables
from tests.support.studies import planted, quick_session


class Halved(Kind):
    """Each regular experiment again, with half of its training set."""

    extended_by, fills = "experiments.regular", ("experiments", "selections")

    def numbers(self, dataset, settings):
        return [range(settings.experiments.regular)]

    def run(self, bench, number):
        X, outcome, item = bench.dataset.X, bench.dataset.outcome, ("halved", number)
        train, test = bench.split(("regular", 0), number)
        half = np.sort(bench.shuffler(item).permutation(train)[: len(train) // 2])
        return result_of(number, bench.fit(item, half, outcome[half]), X, outcome, test)

    def tables(self, outcome):
        return {"halved": table("experiment", column("number", INTEGER, "Its"), column("r2", REAL, "Its"))}

    def rows(self, results, settings):
        return (("halved", {"number": stored.numbers, "r2": stored.metrics["r2"]}) for stored in results)


def test_a_new_kind_is_run_stored_tabulated_and_extended(tmp_path, monkeypatch):
    X, y = planted("regression")
    without = quick_session(X, y, tmp_path / "without")
    monkeypatch.setitem(KINDS, "halved", Halved())
    quick_session(X, y, tmp_path / "with", experiments={"regular": 5})
    session = quick_session(X, y, tmp_path / "with")

    own, experiments = (session.table(name).to_pandas() for name in ("halved", "experiments"))
    assert own["number"].tolist() == list(range(12)) == list(range(session.summary["experiments"]["halved"]))
    assert own["r2"].tolist() == experiments.query("batch == 'halved'")["r2"].tolist()
    assert 0 < own["r2"].mean() < session.summary["score"]
    assert "halved" in session.table("selections")["batch"].to_pylist()
    for name in ("statistics", "frequencies", "predictions"):
        assert session.table(name).equals(without.table(name))


@pytest.mark.parametrize("change", [{"counts": [1]}, {}], ids=["unknown", "missing"])
def test_a_table_takes_exactly_its_columns(tmp_path, change):
    rows = {"actual": ["a"], "predicted": ["b"]} | (change and {"count": [1], **change})
    with pytest.raises(ValueError, match="count"), writing_tables(Folder(tmp_path), "binary") as tables:
        tables.append("confusion", rows)
