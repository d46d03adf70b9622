"""The page that `predict` writes for a cohort with outcomes."""

import numpy as np
import pandas as pd
import pytest

from tests.support import cli
from tests.support.browser import opened, table_rows
from tests.support.studies import planted, quick_session, write_study

pytestmark = pytest.mark.xdist_group("report")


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
        assert "trained" in page.inner_text(".about")
        terms = set(session.table("final_model")["feature"].drop_null().to_pylist())
        assert {row[0] for row in table_rows(page.locator("#shifted"))} == terms
