"""The interval, panel, sites, learning curve and risks, as the page shows them."""

import re

import numpy as np
import pandas as pd
import pytest

import palladio_ray
from palladio_ray.wording import number
from tests.report.conftest import study
from tests.support.browser import AWKWARD, opened, table_rows


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    X, y, options = study("binary")
    X["site"], folder = np.repeat(AWKWARD[:3], 16), tmp_path_factory.mktemp("sites")
    X.iloc[1::2, :2] += 2
    rows = (np.arange(48) % 4 != 1) | (np.arange(48) < 8)
    return palladio_ray.run(X[rows], y[rows], out=folder, **options), folder, X


def test_the_page_agrees_with_the_summary_and_has_one_auc(session, browser):
    session, folder, _ = session
    s = session.summary
    with opened(browser, folder / "analysis/report.html") as page:
        assert " to ".join(map(number, s["score_interval"])) in page.inner_text(".cards")
        auc, interval = number(s["auc"]), " to ".join(map(number, s["auc_interval"]))
        assert f"AUC {auc} (95% interval {interval})" in page.inner_text("#auc")
        assert table_rows(page.locator("#statistics"))[-1][1].startswith(auc)
        sites = [row[:3] for row in table_rows(page.locator("#site-scores"))]
        assert sites == [[row["site"], str(row["n_samples"]), number(row["score"])] for row in s["sites"]]
        risks = session.table("predictions").to_pandas().query("batch == 'regular'")
        brier = np.mean((risks["risk"] - (risks["actual"] == s["positive"])) ** 2)
        assert number(brier) in page.inner_text("#brier") and "risk" in page.text_content("#calibration")
    for name in ("panels", "sites", "learning"):
        assert (folder / f"analysis/figures/{name}.pdf").exists()


def test_the_equation_gives_the_panels_risks(session, browser):
    session, folder, X = session
    with opened(browser, folder / "analysis/report.html") as page:
        first, *terms = page.locator("#equation span").all_text_contents()
        verb, amount = re.search(r"(add|subtract) ([\d.]+),", page.inner_text("#panel")).groups()
    total = float(first) + float(amount) * (1 if verb == "add" else -1)
    for slope, name in (term.split(" \N{MULTIPLICATION SIGN} ") for term in terms):
        total += float(slope.replace(" ", "")) * X[name]
    risks = session.predict(X, panel=session.summary["panel"]["size"])["risk"].to_numpy()
    assert risks == pytest.approx(1 / (1 + np.exp(-total)), abs=1e-4)


def test_each_class_has_an_equation_and_the_highest_is_predicted(browser, tmp_path):
    X, y, options = study("multiclass")
    X.iloc[:, :3] += 2 * (np.arange(48)[:, None] % 3 == [1, 2, 0])
    session, sums = palladio_ray.run(X, y, out=tmp_path, **options), {}
    with opened(browser, tmp_path / "analysis/report.html") as page:
        for line in page.locator("#equation p").all():
            first, *terms = line.locator("span").all_text_contents()
            pairs = (term.split(" \N{MULTIPLICATION SIGN} ") for term in terms)
            total = sum((float(slope.replace(" ", "")) * X[name] for slope, name in pairs), 0 * X.iloc[:, 0])
            sums[line.locator("b").text_content()] = float(first) + total
    predicted = session.predict(X, panel=session.summary["panel"]["size"])["predicted"].to_pylist()
    assert pd.DataFrame(sums).idxmax(axis=1).tolist() == predicted


def test_a_narrow_interval_on_noise_is_explained(browser, tmp_path):
    X, y, options = study("noise")
    palladio_ray.run(X, y, out=tmp_path, **options | {"model": {"alphas": 9}})
    with opened(browser, tmp_path / "analysis/report.html") as page:
        assert "A weak signal is not ruled out" in page.inner_text(".cards")
        assert "unlikely to be above" not in page.inner_text("#learning")


@pytest.mark.parametrize(
    ("kind", "text"), [("noise", "no panel is recommended"), ("unselective", "built-in")]
)
def test_without_a_panel_the_page_says_why(kind, text, sessions, browser):
    _, folder = sessions(kind)
    with opened(browser, folder / "analysis/report.html") as page:
        assert text in page.inner_text("#panel") and not page.locator("#equation, #figure-panels").count()
