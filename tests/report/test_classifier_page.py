"""The ROC curve, threshold and confusion matrices in a browser, against Python's numbers."""

import re
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from palladio_ray.evaluation import evaluate_classes, evaluate_values
from palladio_ray.filesystem import Folder
from palladio_ray.metrics import assignment as rules
from palladio_ray.metrics.cases import Cases
from palladio_ray.report.evaluation import evaluation_lines
from palladio_ray.wording import number
from tests.support.browser import AWKWARD, downloaded, matrix, opened, rates, table_rows

pytestmark = pytest.mark.xdist_group("report")
SEQUENCES = {"sequence": "id", "combine": "max", "n_rows": 1000}


def simulated(n, states="CAB", decimals=2):
    rng, k = np.random.default_rng(1), len(states)
    actual = rng.choice(k, n, p=np.arange(1, k + 1) / (k * (k + 1) / 2))
    odds = np.exp(rng.normal(size=(n, k)) + 1.2 * (np.arange(k) == actual[:, None]))
    return Cases(tuple(states), actual, (odds / odds.sum(axis=1, keepdims=True)).round(decimals))


CASES = simulated(120)
NAMES = np.array([*AWKWARD, *(f"case {n}" for n in range(4, 120))])


@pytest.fixture(scope="module")
def show(browser, tmp_path_factory):
    @contextmanager
    def page_of(evaluation, **options):
        file = tmp_path_factory.mktemp("page") / "report.html"
        file.write_bytes(evaluation.report()["report.html"])
        assert file.stat().st_size < 5e6
        with opened(browser, file, **options) as page:
            yield page

    return page_of


@pytest.fixture(scope="module")
def shared_page(show):
    with show(evaluate_classes(CASES, NAMES, about=SEQUENCES)) as page:
        yield page


@pytest.fixture
def page(shared_page):
    shared_page.reload()
    return shared_page


def as_shown(numbers):
    return {name: number(value) for name, value in numbers.items()}


def assert_binary(page, cases, state, threshold):
    is_state, score = cases.against_rest(state)
    expected = metrics.confusion_matrix(is_state, score >= threshold, labels=[False, True])
    assert matrix(page, "#explorer") == expected.tolist()
    assert rates(page, "#explorer") == as_shown(rules.binary_rates(expected) | rules.error_rates(expected))


def assert_several(page, cases, threshold):
    expected = rules.above_threshold(cases, threshold).matrix
    outcomes = {name: f"{n:,}" for name, n in rules.outcomes(cases, threshold).items()}
    assert matrix(page, "#states") == expected.tolist()
    assert rates(page, "#states") == outcomes | as_shown(rules.error_rates(expected))


def test_a_typed_threshold_moves_the_matrix(page):
    assert_binary(page, CASES, "C", 0.5)
    for threshold in (0, CASES.scores[0, 0], 0.333, 1, 7):
        page.fill("#threshold [type=number]", str(threshold))
        assert_binary(page, CASES, "C", threshold)
    page.fill("#threshold [type=number]", "")
    assert_binary(page, CASES, "C", 7)


def test_a_dragged_threshold_moves_the_matrix(page):
    slider = page.locator("#threshold [type=range]")
    slider.drag_to(slider, target_position={"x": 35, "y": 5})
    threshold = float(page.input_value("#threshold [type=number]"))
    assert 0.1 < threshold < 0.3
    assert_binary(page, CASES, "C", threshold)


def test_a_click_on_the_roc_curve_shows_that_points_threshold(page):
    page.select_option("#state", "A")
    roc = CASES.curves["A"]
    page.locator("#roc").scroll_into_view_if_needed()
    corners = page.evaluate(
        """() => { const line = document.querySelector('#roc .chance');
        return [...line.points].map(p => p.matrixTransform(line.getScreenCTM())).map(p => [p.x, p.y]) }"""
    )
    for point in (3, 20, len(roc.tp) - 2):
        origin, far = np.array(corners)
        page.mouse.click(*origin + (far - origin) * [roc.fpr[point], roc.tpr[point]])
        assert (
            roc.thresholds[point + 1]
            < float(page.input_value("#threshold [type=number]"))
            <= roc.thresholds[point]
        )
        assert_binary(page, CASES, "A", roc.thresholds[point])
    low, high = roc.delong_interval()
    assert f"AUC {roc.auc:.3f} (95% interval {low:.3f} to {high:.3f})" in page.inner_text("#auc")
    assert f"{roc.average_precision:.3f}" in page.inner_text("#ap")
    assert f"{CASES.calibrations['A'].brier:.3f}" in page.inner_text("#brier")


def test_a_cell_lists_its_cases_and_follows_the_threshold(page):
    page.click('#explorer [data-cell="0,1"]')
    for threshold in (0.5, 0.2):
        page.fill("#threshold [type=number]", str(threshold))
        expected = NAMES[(CASES.actual != 0) & (CASES.scores[:, 0] >= threshold)]
        listed = downloaded(page, page.locator("#explorer .cases"))
        assert [row["sequence"].lstrip("'") for row in listed] == list(expected)
    page.click('#explorer [data-cell="0,1"]')
    assert page.inner_text("#explorer .cases") == ""


def test_the_multi_state_matrix_sorts_and_lists_its_cases(page):
    predicted = CASES.scores.argmax(axis=1)
    counts = metrics.confusion_matrix(CASES.actual, predicted)
    by_error = np.argsort(counts.diagonal() / counts.sum(axis=1))
    for choice, order in {
        "name": [1, 2, 0],
        "size": [2, 1, 0],
        "errors": by_error,
        "given": [0, 1, 2],
    }.items():
        page.select_option("#order", choice)
        assert matrix(page, "#states") == counts[np.ix_(order, order)].tolist()
        assert page.locator("#states [scope=row]").all_inner_texts() == [CASES.states[s] for s in order]
    assert rates(page, "#states") == as_shown(rules.error_rates(counts))
    page.click('#states [data-cell="2,1"]')
    listed = [row[0] for row in table_rows(page.locator("#states .cases"))]
    assert listed == list(NAMES[(CASES.actual == 2) & (predicted == 1)][:10])


def test_the_sequence_threshold_can_be_changed(page):
    page.select_option("#rule", "threshold")
    assert "getting no class is an error" in page.inner_text("#states-note")
    for threshold in (0, 0.2, CASES.scores[0, 0], 0.555, 1):
        page.fill("#rule-threshold [type=number]", str(threshold))
        assert_several(page, CASES, threshold)
    page.fill("#rule-threshold [type=number]", "0.6")
    page.click('#states [data-cell="1,none"]')
    listed = [row["sequence"].lstrip("'") for row in downloaded(page, page.locator("#states .cases"))]
    assert listed == list(NAMES[(CASES.actual == 1) & (CASES.scores.max(axis=1) <= 0.6)])


def test_the_script_rounds_as_python_does(page):
    values = [0, 1 / 16, 3 / 16, -0.0125, 0.9995, 0.00075, 3.2e-5, 99.9999, 100.5, 1234.5, None]
    assert page.evaluate("values => values.map(number)", values) == list(map(number, values))


def test_awkward_names_stay_text(show):
    cases = Cases(tuple(AWKWARD), np.zeros(4, int), np.tile([0.7, 0.1, 0.1, 0.1], (4, 1)))
    about = {"source": AWKWARD[0], "target": AWKWARD[3], "notes": AWKWARD}
    with show(evaluate_classes(cases, AWKWARD, about=about)) as page:
        assert page.locator("#states [scope=row]").all_text_contents() == AWKWARD
        assert page.locator("#notes li").all_text_contents() == AWKWARD
        assert (page.locator("script").count(), page.locator("img").count()) == (2, 0)
        page.click('#states [data-cell="0,0"]')
        listed = [row["case"] for row in downloaded(page, page.locator("#states .cases"))]
        assert listed == [AWKWARD[0], "'=1+1", *AWKWARD[2:]]
        assert "AUC undefined" in page.inner_text("#auc")
        assert_binary(page, cases, AWKWARD[0], 0.5)


def test_long_ids_and_thresholds_near_one_are_given_whole(show):
    names = [f"{'x' * 60}{n}{'x' * 60}" for n in range(3)]
    cases = Cases(("no", "yes"), np.array([1, 1, 0]), np.array([[1.0], [0.99999999], [0.9]]))
    with show(evaluate_classes(cases, names, threshold=0.99999999)) as page:
        assert "at least 0.99999999." in page.inner_text("#rule-text")
        page.click('#explorer [data-cell="1,1"]')
        assert [row["case"] for row in downloaded(page, page.locator("#explorer .cases"))] == names[:2]


def test_a_thinned_page_says_so_and_its_counts_stay_exact(show):
    cases = simulated(300_000, decimals=17)
    with show(evaluate_classes(cases, rule="threshold", threshold=0.43219)) as page:
        assert "of 300,000 thresholds" in page.inner_text("#thinned")
        for threshold in (0.43219, 0.001, 0.307, 1):
            page.fill("#threshold [type=number]", str(threshold))
            page.fill("#rule-threshold [type=number]", str(threshold))
            assert_binary(page, cases, "C", threshold)
            assert_several(page, cases, threshold)
        page.fill("#rule-threshold [type=number]", "0.3065")
        assert "above 0.307, the next threshold" in page.inner_text("#states-note")
        assert_several(page, cases, 0.307)
        page.fill("#threshold [type=number]", "0.30699999")
        assert "at least 0.307, the next threshold" in page.inner_text("#rule-text")
        page.click('#explorer [data-cell="0,0"]')
        assert "Thinned" in page.inner_text("#explorer .status")


def test_many_states_show_the_largest(show):
    cases = simulated(2000, [f"state {n}" for n in range(60)], decimals=17)
    evaluation = evaluate_classes(cases, rule="threshold", threshold=0.1)
    with show(evaluation) as page:
        assert "40 largest of 60 states" in page.inner_text("#states")
        assert rates(page, "#states")["error_rate"] == number(evaluation.summary["error_rate"])
        page.click('#states [data-cell="39,none"]')
        listed = [int(row["row"]) for row in downloaded(page, page.locator("#states .cases"))]
        assert listed
        assert cases.scores[listed].max() <= 0.1


def test_scores_on_any_scale(show):
    cases = Cases(("no", "yes"), CASES.actual % 2, CASES.scores[:, 1:2] * 40 - 12, probabilities=False)
    with show(evaluate_classes(cases)) as page:
        assert_binary(page, cases, "yes", 0)
        page.locator("#threshold [type=range]").press("Home")
        assert_binary(page, cases, "yes", cases.scores.min())
        assert not page.is_visible("#calibration")


@pytest.mark.parametrize("states", [("0", "1"), ("1", "0"), ("length", "1"), ("2", "0", "1")])
def test_a_class_named_like_a_position_is_listed_by_its_name(show, states):
    cases = simulated(60, states)
    cases = Cases(states, cases.actual, cases.scores[:, 1:]) if len(states) == 2 else cases
    with show(evaluate_classes(cases)) as page:
        for cell in ("0,0", "1,1"):
            page.click(f'#explorer [data-cell="{cell}"]')
            listed = downloaded(page, page.locator("#explorer .cases"))
            assert listed
            assert [row["actual"] for row in listed] == [
                states[cases.actual[int(row["row"])]] for row in listed
            ]


def test_the_threshold_that_is_stated_gives_the_matrix_that_is_shown(show):
    scores = 0.4 + np.arange(60)[:, None] * 1.2345678e-8
    cases = Cases(("no", "yes"), CASES.actual[:60] % 2, scores)
    evaluation = evaluate_classes(cases, threshold=scores[7, 0])
    with show(evaluation) as page:
        for text in (page.inner_text("#answer"), evaluation_lines(evaluation.summary)[2]):
            assert float(re.search(r"0\.4\d*", text)[0]) == scores[7, 0]
        for x in (100, 200, 300):
            page.click("#roc svg", position={"x": x, "y": 150})
            stated = re.search(r"at least (.*)\.$", page.inner_text("#rule-text"))[1]
            assert stated == page.input_value("#threshold [type=number]")
            assert_binary(page, cases, "yes", float(stated))


def test_a_float32_equal_to_the_threshold_is_not_below_it(show):
    cases = Cases(CASES.states, CASES.actual, CASES.scores.astype(np.float32).astype(float))
    assert (cases.scores != CASES.scores).any()
    with show(evaluate_classes(cases, about=SEQUENCES, rule="threshold")) as page:
        for threshold in CASES.scores[:8, 0]:
            page.fill("#threshold [type=number]", str(threshold))
            page.fill("#rule-threshold [type=number]", str(threshold))
            assert_binary(page, CASES, "C", threshold)
            assert_several(page, CASES, threshold)


def test_after_back_the_controls_agree_with_the_numbers(page):
    page.select_option("#state", "A")
    page.select_option("#rule", "threshold")
    page.fill("#threshold [type=number]", "0.2")
    page.goto("about:blank")
    page.go_back()
    page.wait_for_timeout(100)  # a browser refills controls after the page has loaded
    threshold = float(page.input_value("#threshold [type=number]"))
    assert_binary(page, CASES, page.input_value("#state"), threshold)
    assert page.is_visible("#rule-threshold") == (page.input_value("#rule") == "threshold")


def test_a_finger_scrolls_over_a_curve_and_a_tap_picks(show):
    with show(evaluate_classes(CASES), width=390, has_touch=True) as page:
        page.locator("#roc").scroll_into_view_if_needed()
        box, touch = page.locator("#roc").bounding_box(), page.context.new_cdp_session(page)
        for step, kind in enumerate(["touchStart", *["touchMove"] * 5, "touchEnd"]):
            points = [{"x": 300, "y": box["y"] + 150 - 20 * step}] * (kind != "touchEnd")
            touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        assert page.input_value("#threshold [type=number]") == "0.5"
        page.tap("#roc svg", position={"x": 300, "y": 30})
        assert float(page.input_value("#threshold [type=number]")) < 0.2


def test_long_classes_that_differ_in_the_middle_are_told_apart(show):
    states = [f"{'carcinoma ' * 6}{kind}{' of the lung' * 5}" for kind in ("type A", "type B", "other")]
    with show(evaluate_classes(simulated(60, states))) as page:
        for names in ("#states [scope=row]", "#state option", "#by-state td.text"):
            assert len(set(page.locator(names).all_text_contents())) == 3
        page.click('#states [data-cell="2,2"]')
        assert {row["actual"] for row in downloaded(page, page.locator("#states .cases"))} == {states[2]}


def test_a_thinned_list_points_to_a_file_that_has_its_cases(browser, tmp_path):
    cases = simulated(20_000)
    evaluate_classes(cases).save(Folder(tmp_path))
    with opened(browser, tmp_path / "report.html") as page:
        page.fill("#threshold [type=number]", "0.3")
        page.click('#explorer [data-cell="0,0"]')
        every = pd.read_parquet(
            tmp_path / re.search(r"\w+\.parquet", page.inner_text("#explorer .status"))[0]
        )
        assert len(every.query("actual != 'C' and score_C < 0.3")) == matrix(page, "#explorer")[0][0]


def test_regression(show):
    evaluation = evaluate_values(CASES.scores[:, 0], CASES.scores[:, 1], NAMES)
    with show(evaluation) as page:
        assert number(evaluation.summary["r2"]) in page.inner_text("h1")
        assert page.locator("img").evaluate_all("images => images.map(i => i.naturalWidth > 0)") == [True] * 2
