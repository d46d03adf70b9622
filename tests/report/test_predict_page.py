"""The page that `predict` writes for a cohort with outcomes."""

import numpy as np
import pandas as pd
import pytest

from palladio_ray.evaluation.predictions import Judged, evaluate_predictions
from palladio_ray.filesystem import Folder
from palladio_ray.outcomes import Outcome, Regression, Survival
from palladio_ray.wording import number
from tests.support import cli
from tests.support.browser import opened, table_rows
from tests.support.studies import planted, quick_session, write_study

pytestmark = pytest.mark.xdist_group("report")


def test_a_new_type_of_outcome_is_evaluated_by_its_metrics(browser, tmp_path):
    plain = evaluate_predictions.dispatch(Outcome)
    actual = Survival(np.column_stack([np.arange(1.0, 9), np.ones(8)]))
    assert plain is evaluate_predictions.dispatch(Regression)
    prediction = actual.prediction(-np.arange(8.0)[:, None], "identity")
    about = {"n_events": 8, "horizon": 4, "times": []}
    plain(actual, Judged(list("abcdefgh"), prediction, about, True, None, np.empty(0))).save(Folder(tmp_path))
    with opened(browser, tmp_path / "report.html") as page:
        assert page.locator(".card").count() == len(actual.metrics) and "1.000" in page.inner_text(".cards")
        assert "R²" not in page.inner_text("body") and not page.locator("img").count()


@pytest.mark.parametrize("task", ["binary", "regression"])
def test_what_puts_the_result_in_doubt_comes_before_it(browser, task, tmp_path):
    X, y = planted(task)
    frame = pd.DataFrame(X).rename(index="S{}".format, columns="g{}".format)
    session = quick_session(frame, y, tmp_path / "trained", significance={"decoys": 0})
    flags = write_study(tmp_path, X + 50, np.where(np.arange(48) < 5, "", y.astype(str)))
    cli("predict", session.folder, *flags[1:], "--out", tmp_path / "p.csv")
    with opened(browser, tmp_path / "p-evaluation/report.html") as page:
        assert page.locator("#warnings").bounding_box()["y"] < page.locator("h1").bounding_box()["y"]
        for text in ("no external validation", "same units", "have shifted"):
            assert text in page.inner_text("#warnings")
        assert "5 samples" in page.inner_text("header #unlabelled")
        assert page.inner_text("#session") == str(session.folder)
        assert "43 samples" in page.inner_text("h1")
        found = page.inner_text("#expected").partition("the session found")[2]
        assert all(
            number(own) in found for own in (session.summary["score"], *session.summary["score_interval"])
        )
        assert "trained" in page.inner_text(".about")
        terms = set(session.table("final_model")["feature"].drop_null().to_pylist())
        assert {row[0] for row in table_rows(page.locator("#shifted"))} == terms
