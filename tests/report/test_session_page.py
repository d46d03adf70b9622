"""Real sessions' pages in a browser, against their tables."""

import json
import re
import shutil
import zlib
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn import metrics

from palladio_ray.analysis.verdict import verdict
from palladio_ray.experiments.power import too_few
from palladio_ray.filesystem import Folder
from palladio_ray.report import session_report
from palladio_ray.report.outcomes import RESULTS
from palladio_ray.report.session_page import session_page
from palladio_ray.session.steps import analyze
from palladio_ray.spreadsheet import inert_cell
from palladio_ray.wording import number
from tests.support import cli
from tests.support.browser import AWKWARD, downloaded, matrix, opened, table_rows
from tests.support.studies import QUICK_FLAGS, planted, quick_session

pytestmark = pytest.mark.xdist_group("report")


@pytest.fixture
def show(browser, sessions):
    @contextmanager
    def page_of(kind, **options):
        session, folder = sessions(kind)
        with opened(browser, folder / "analysis/report.html", **options) as page:
            assert page.locator("img").evaluate_all("images => images.every(image => image.naturalWidth)")
            assert not {"None", "nan", "NaN", "null"} & set(page.inner_text("section >> nth=0").split())
            yield session, page

    return page_of


def frame(session, name, regular=False):
    table = session.table(name).to_pandas()
    return table[table.batch == "regular"] if regular else table


def stored_matrix(session):
    k = len(session.summary["classes"])
    return frame(session, "confusion")["count"].to_numpy().reshape(k, k).tolist()


def test_it_opens_with_the_answer_and_ends_with_how_to_reproduce_it(show, sessions):
    with show("binary") as (session, page):
        summary, cards = session.summary, page.inner_text(".cards")
        assert page.inner_text("h1") == "There is a signal"
        for text in (summary["verdict"], "p = 0.05", number(summary["score"]), *summary["signature"][:1]):
            assert text[:15] in cards
        assert page.inner_text("#stability") == number(summary["stability"])
        for row, stored in zip(
            table_rows(page.locator("#statistics")), frame(session, "statistics").itertuples(), strict=True
        ):
            assert row[1] == f"{number(stored.regular_mean)} ± {number(stored.regular_sd)}"
        assert page.locator("#notes li").all_text_contents() == summary["notes"]
        methods = page.inner_text("#methods-text")
        for text in (
            "60 features in 48 samples",
            "Each of 12 experiments",
            "25%",
            "5-fold",
            "19 times",
            "2 splits",
        ):
            assert text in methods
        manifest = json.loads((sessions("binary")[1] / "session.json").read_text())
        for text in (manifest["fingerprint"]["values"], np.__version__):
            assert text in page.inner_text("#provenance")


def mean_auc(predictions, state, scores):
    sets = predictions.groupby("experiment").actual
    return f"{np.mean([metrics.roc_auc_score(own == state, scores[own.index]) for _, own in sets]):.3f}"


def test_the_threshold_pools_the_regular_batch(show):
    with show("binary") as (session, page):
        predictions = frame(session, "predictions", regular=True)
        is_positive = predictions.actual == session.summary["positive"]
        assert re.search("48 samples in 12 test sets.*144 predictions", page.inner_text("#pooled"))
        shown = np.array(page.locator("#explorer .matrix b").all_inner_texts(), float).reshape(2, 2)
        assert shown == pytest.approx(np.array(stored_matrix(session)) / 3, abs=0.051)
        assert (
            f"AUC {mean_auc(predictions, session.summary['positive'], predictions.score)} ("
            in page.inner_text("#auc")
        )
        assert matrix(page, "#explorer") == stored_matrix(session)
        page.fill("#threshold [type=number]", "0.2")
        assert (
            matrix(page, "#explorer")
            == metrics.confusion_matrix(is_positive, predictions.score >= 0.2).tolist()
        )
        page.click('#explorer [data-cell="0,1"]')
        expected = predictions[~is_positive & (predictions.score >= 0.2)].groupby("sample").score
        listed = {
            row["sample"].lstrip("'"): row for row in downloaded(page, page.locator("#explorer .cases"))
        }
        assert {name: int(row["times"]) for name, row in listed.items()} == expected.size().to_dict()
        assert {name: float(row["score"]) for name, row in listed.items()} == pytest.approx(
            expected.mean().to_dict()
        )


def test_the_feature_table_pages_searches_sorts_and_downloads(show):
    with show("binary") as (session, page):
        stored, table = frame(session, "frequencies"), page.locator("[data-table=frequencies]")

        def names():
            return [row[0] for row in table_rows(table)]

        assert names() == list(stored.feature[:10])
        assert set(AWKWARD) <= set(names())
        assert table_rows(table)[0][-2:] == [number(stored.mean_weight[0]), stored.toward[0]]
        rows = downloaded(page, table)
        assert [row["feature"] for row in rows] == list(map(inert_cell, stored.feature))
        assert "'=1+1" in {row["feature"] for row in rows} & {row["toward"] for row in rows}
        for column in ("regular_frequency", "permutation_frequency", "q_value", "mean_weight"):
            np.testing.assert_array_equal([float(row[column] or "nan") for row in rows], stored[column])

        table.get_by_text("Next").click()
        assert names() == list(stored.feature[10:20])
        table.get_by_text("Mean weight").click()
        assert names() == list(stored.nlargest(10, "mean_weight").feature)
        table.get_by_text("Mean weight").click()
        assert names() == list(stored.nsmallest(10, "mean_weight").feature)
        table.get_by_role("searchbox").fill("GENE_5")
        table.get_by_text("Feature", exact=True).click()
        assert names() == ["gene_5", *(f"gene_{n}" for n in range(50, 59))]
        assert len(downloaded(page, table)) == 11
        table.get_by_role("searchbox").fill("absent")
        assert names() == []


def test_values_searches_samples_correlations_and_the_final_model(show):
    with show("binary") as (session, page):
        values = frame(session, "top_values")
        first = values[values.feature == values.feature[0]]
        panel = page.locator("#values figure").first
        assert panel.locator("h4").text_content() == first.feature[0]
        dots = [text.rsplit(": ", 1) for text in panel.locator("circle").all_text_contents()]
        assert {name: float(value) for name, value in dots} == dict(
            zip(first["sample"], first.value, strict=True)
        )
        assert page.locator("#curves .search").count() == page.locator("#curves circle").count() == 12
        alphas = [json.loads(params)["alpha"] for params in frame(session, "experiments", True).params]
        assert f"median {np.median(alphas):.3g}" in page.inner_text("#choices")
        at_edge = frame(session, "experiments", regular=True).at_edge.sum()
        assert page.inner_text("#edge").startswith(f"{at_edge} of 12" if at_edge else "No experiment")
        worst = frame(session, "samples").nlargest(10, "error")
        assert [row[0] for row in table_rows(page.locator("[data-table=samples]"))] == list(worst["sample"])
        pairs = [set(row[:2]) for row in table_rows(page.locator("[data-table=correlations]"))]
        assert {AWKWARD[0], "gene_4"} in pairs
        slopes = [float(row["slope"]) for row in downloaded(page, page.locator("[data-table=final_model]"))]
        assert sorted(slopes) == sorted(frame(session, "final_model").slope)


def test_it_fits_a_phone_and_prints_without_controls(show):
    with show("multiclass", width=390) as (_, page):
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        page.emulate_media(media="print")
        assert not page.is_visible("nav")
        assert not page.is_visible("[type=search]")
        assert page.is_visible("#roc svg")


def test_long_names_leave_room_for_every_column(browser, inputs, tmp_path):
    summary, tables, manifest = inputs("multiclass")
    rows = [row | {"feature": row["feature"] + "x" * 99} for row in tables["frequencies"].to_pylist()]
    tables["frequencies"] = pa.Table.from_pylist(rows, tables["frequencies"].schema)
    (file := tmp_path / "report.html").write_bytes(session_report(summary, tables, manifest)["report.html"])
    with opened(browser, file) as page:
        assert page.locator("#features .scroll").first.evaluate("box => box.scrollWidth <= box.clientWidth")


def test_selections_without_weights_have_no_direction(inputs):
    summary, tables, manifest = inputs("binary")
    tables["frequencies"] = tables["frequencies"].drop_columns(["mean_weight", "toward"])
    page = session_page(RESULTS[summary["task"]](summary, tables, manifest))["report.html"].decode()
    assert "no direction of effect" in page
    assert "a positive one points to" not in page


def test_noise(show):
    with show("noise") as (session, page):
        assert page.inner_text("h1") == "No evidence of a signal"
        assert f"{round(session.summary['p_value'] * 20) - 1} of them predicted as well" in page.inner_text(
            "#answer"
        )
        assert "not to be trusted" in page.inner_text("#features .notice")
        assert matrix(page, "#explorer") == stored_matrix(session)


def test_multiclass(show):
    with show("multiclass") as (session, page):
        assert matrix(page, "#states") == stored_matrix(session)
        for position, state in enumerate(session.summary["classes"]):
            page.select_option("#state", index=position)
            predictions = frame(session, "predictions", regular=True)
            scores = predictions.probabilities.map(dict).str[state]
            assert page.inner_text("#auc").endswith(f"AUC {mean_auc(predictions, state, scores)}.")


def test_a_feature_that_only_counts_against_a_class_has_a_direction(show):
    with show("multiclass") as (session, page):
        sums = frame(session, "selections", regular=True).groupby(["feature", "state"]).weight.sum()
        sums = sums.unstack(fill_value=0)
        expected = sums[-sums.min(axis=1) > sums.max(axis=1)].idxmin(axis=1)
        rows = downloaded(page, page.locator("[data-table=frequencies]"))
        shown = {row["feature"]: row["away_from"] for row in rows if row["away_from"]}
        assert shown == {inert_cell(name): inert_cell(state) for name, state in expected.items()}
        against = {row["feature"]: float(row["mean_weight"]) for row in rows if row["away_from"]}
        counts = frame(session, "frequencies").set_index("feature").regular_count
        means = (sums.min(axis=1) / counts)[expected.index]
        assert against == pytest.approx(means.rename(inert_cell).to_dict())
        assert not [row for row in rows if row["away_from"] and row["toward"]]


def test_regression_with_groups_and_a_covariate(show):
    with show("regression") as (session, page):
        summary = session.summary
        assert page.inner_text("h1") == "The features add to the covariates"
        assert f"{summary['score'] - summary['covariates_only_score']:+.3f}" in page.inner_text(
            "#added-value"
        )
        for text in (
            "24 groups",
            "about 25% of the samples",
            "covariates alone",
            "made orthogonal",
            "as far as the groups",
        ):
            assert text in page.inner_text("#methods-text")
        assert page.is_visible("#figure-residuals")
        toward = {row[0]: row[-1] for row in table_rows(page.locator("[data-table=frequencies]"))}
        assert toward["=1+1"] == "a lower outcome"


def test_a_model_without_a_signature_a_verdict_or_an_even_cut(show):
    with show("unselective") as (session, page):
        assert page.inner_text("h1") == "No verdict: the signal was not tested"
        assert "selects nothing out" in page.inner_text(".cards")
        assert not page.locator("#features").count()
        assert matrix(page, "#states") == stored_matrix(session)


def test_decision_values_without_a_permutation_batch(show):
    with show("svm") as (session, page):
        assert page.input_value("#threshold [type=number]") == "0"
        assert matrix(page, "#explorer") == stored_matrix(session)
        assert "Shuffled" not in page.inner_text("#statistics")
        assert "support vector machine" in page.inner_text("#methods-text")


def test_a_partial_session_has_no_verdict(browser, sessions, tmp_path):
    folder = shutil.copytree(sessions("binary")[1], tmp_path / "session")
    for part in folder.glob("results/relabelled*"):
        part.unlink()
    summary = analyze(Folder(folder)).summary
    with opened(browser, folder / "analysis/report.html") as page:
        assert page.inner_text("h1") == "No verdict yet: the session is unfinished"
        assert f"{summary['done']} of {summary['total']} experiments" in page.inner_text("#answer")
        assert page.is_visible("#prediction")
        assert "done so far" in page.inner_text("#methods")
        assert "gives the verdict" not in page.inner_text("#signal")


@pytest.fixture
def words(inputs):
    """The text of the binary session's page, had its summary been otherwise."""

    def of(relabellings=19, **changes):
        summary, tables, manifest = inputs("binary")
        summary |= changes
        summary["too_few_relabellings"] = too_few(relabellings, summary["level"])
        summary["verdict"] = verdict(summary, relabellings)
        manifest["settings"]["significance"]["relabellings"] = relabellings
        page = session_page(RESULTS[summary["task"]](summary, tables, manifest))["report.html"].decode()
        return " ".join(re.sub("<.*?>", " ", page.split("<main>")[1].split("</main>")[0]).split())

    return of


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"relabellings": 3, "p_value": 0.25}, "too few to rule chance out"),
        ({"p_value": 0.5, "warnings": ["Too few groups."]}, "says nothing either way"),
    ],
)
def test_a_test_without_power_is_not_reported_as_a_negative_result(words, changes, reason):
    text = words(significant=False, powerless=True, **changes)
    assert "No signal can be shown: the test is too weak" in text
    assert reason in text
    assert not re.search("(?i)no evidence|chance could explain|mean nothing|can be no smaller", text)


def test_a_p_value_just_above_the_level_is_not_rounded_to_it(words):
    text = words(relabellings=9999, p_value=0.0504, significant=False)
    assert "Is there a signal? p = 0.0504" in text


def test_flattering_splits_promise_nothing_of_the_final_model(words):
    text = words(relabellings=0, optimistic=True, p_value=None, significant=None, relabelled_score=None)
    assert "The scores above overstate" in text
    assert not re.search("against the relabelled mean|p-value allows", text)


def test_confirmed_features_are_named_where_the_signature_is_empty(words):
    assert "2 confirmed gene_7 and gene_8, at" in words(signature=[], confirmed=["gene_7", "gene_8"])


def test_a_negative_verdict_promises_nothing_whatever_was_stored_as_confirmed(words):
    text = words(significant=False, p_value=0.3)
    assert "Which features? None" in text
    assert not re.search(
        "(?i)mislabelled|how well it will do|is confirmed when|top features|splits a vote", text
    )


def test_confirmed_features_lead_and_are_filtered_downloaded_and_printed_alone(browser, inputs, tmp_path):
    summary, tables, manifest = inputs("binary")
    stored = tables["frequencies"].to_pandas().assign(confirmed=np.arange(60) % 4 == 1)
    tables["frequencies"] = pa.table(stored)
    summary["confirmed"] = names = list(stored.feature[stored.confirmed])
    (file := tmp_path / "report.html").write_bytes(session_report(summary, tables, manifest)["report.html"])
    with opened(browser, file) as page:
        assert page.inner_text(".card:last-child .value") == "15 confirmed"
        own, every = (page.locator(f"[data-table={name}]") for name in ("confirmed", "frequencies"))
        every.get_by_label("Confirmed only").check()
        for table in (own, every):
            assert [row["feature"] for row in downloaded(page, table)] == list(map(inert_cell, names))
            assert [row[0] for row in table_rows(table)] == names[:10]
            table.get_by_text("Next").click()
        page.emulate_media(media="print")
        for table in (own, every):
            assert [row[0] for row in table_rows(table)] == names
            assert "Rows 1 to 15 of 15" in table.inner_text()


def test_a_printed_table_has_its_header_on_every_sheet(browser, inputs, tmp_path):
    summary, tables, manifest = inputs("binary")
    tables["frequencies"] = pa.table(tables["frequencies"].to_pandas().assign(confirmed=True))
    summary["confirmed"] = tables["frequencies"]["feature"].to_pylist()
    (file := tmp_path / "report.html").write_bytes(session_report(summary, tables, manifest)["report.html"])
    with opened(browser, file) as page:
        # A PDF holds glyphs' numbers and not text, so the header and the rows are told by their inks.
        for part, ink in (("thead *", "#f0f"), ("tbody *", "#0ff")):
            cells = page.locator(f"[data-table=confirmed] {part}")
            cells.evaluate_all("(cells, ink) => cells.forEach(cell => cell.style.color = ink)", ink)
        pdf = page.pdf(format="A5", print_background=True)
    sheets = [
        zlib.decompressobj().decompress(own) for own in re.findall(rb"(?s)>> stream\n(x.*?)endstream", pdf)
    ]
    headed = [b"1 0 1 rg" in sheet for sheet in sheets if b"0 1 1 rg" in sheet]
    assert len(headed) > 1
    assert all(headed)


def test_a_model_of_the_intercept_alone_is_explained(browser, tmp_path):
    quick_session(np.ones((24, 5)), np.arange(24) % 2, tmp_path, report=True)
    with opened(browser, tmp_path / "analysis/report.html") as page:
        assert "It selected no feature" in page.inner_text("#final")
        assert "No experiment selected any feature" in page.inner_text("#features")
        assert not page.locator("[data-table=final_model], #features img").count()


def test_features_are_shown_by_their_labels_and_unused_columns_by_their_strength(browser, tmp_path):
    X, y = planted(p=10)
    table = pd.DataFrame(X.T).rename(columns="S{}".format)
    about = pd.DataFrame({"id": [f"P{n}" for n in range(10)], "Symbol": ["TP53", "TP53", *AWKWARD, *"abcd"]})
    about.join(table).to_csv(tmp_path / "data.csv", index=False)
    labels = {"sample": table.columns, "status": y, AWKWARD[0]: X[:, 0], "sex": np.arange(48) // 24}
    pd.DataFrame(labels).to_csv(tmp_path / "labels.csv", index=False)
    files = "--data", "data.csv", "--labels", "labels.csv", "--set=data.target=status"
    text = cli("run", *files, *QUICK_FLAGS, "--workers=1", "--out=s", cwd=tmp_path).stdout
    assert "TP53 (P1)" in text
    assert "Linked to the outcome, but not used: </script>" in text
    with opened(browser, tmp_path / "s/analysis/report.html") as page:
        for place in (".cards", "#values"):
            assert "TP53 (P0)" in page.inner_text(place)
        for name in ("confirmed", "frequencies", "final_model"):
            assert ["P1", "TP53"] in [row[:2] for row in table_rows(page.locator(f"[data-table={name}]"))]
        assert page.inner_text("#others").startswith(f"{AWKWARD[0]} goes with the outcome")
        rows = table_rows(page.locator("[data-table=other_columns]"))
        assert [(row[0], row[3]) for row in rows] == [(AWKWARD[0], "✓"), ("sex", "")]


def test_an_outcome_is_shown_with_all_its_digits(browser, inputs, tmp_path):
    summary, tables, manifest = inputs("regression")
    tables["samples"] = pa.table(tables["samples"].to_pandas().assign(actual=123456.5))
    (file := tmp_path / "report.html").write_bytes(session_report(summary, tables, manifest)["report.html"])
    with opened(browser, file) as page:
        assert table_rows(page.locator("[data-table=samples]"))[0][1] == "123456.5"
        assert page.evaluate("FORMATS.value(123456.4)") == "123456"


@pytest.mark.parametrize("width", [320, 1200])
def test_focus_does_not_hide_under_the_bar(show, width):
    with show("binary", width=width) as (_, page):
        page.locator("[data-table=samples] input").focus()
        for _ in range(25):
            page.keyboard.press("Shift+Tab")
            top = page.evaluate("document.activeElement.getBoundingClientRect().top")
            assert top >= page.evaluate("document.querySelector('nav').getBoundingClientRect().bottom")
