"""From a table as users write it to a summary, or to a message."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from palladio_ray.errors import InputError
from palladio_ray.evaluation import Request, evaluate_table

THREE = "y,p_A,p_B,p_C\nA,.7,.2,.1\nB,.2,.5,.3\nC,.1,.3,.6\nA,.3,.4,.3\n"
VISITS = "id,y,A,B\ns1,A,.9,.1\ns2,B,.5,.5\ns1,A,.2,.8\ns3,B,.6,.4\ns2,B,.3,.7\n"


@pytest.fixture
def evaluate(tmp_path):
    def of(text, **options):
        (tmp_path / "t.csv").write_text(text)
        return evaluate_table(str(tmp_path / "t.csv"), Request("y", **options))

    return of


def rows(evaluation, name):
    return [tuple(row.values()) for row in evaluation.tables()[name].to_pylist()]


@pytest.mark.parametrize(
    "name",
    [
        "{}",
        "p_{}",
        "P({})",
        "P(y={})",
        "Pr({} | x)",
        "prob.{}",
        "Probability {}",
        ".pred_{}",
        "{}_prob",
        "prob_class_{}",
    ],
)
def test_columns_are_found_by_name_with_a_state_that_never_occurs(evaluate, name):
    names = [name.format(state) for state in "BAD"]
    body = "A,40,.2,.7,.1\nB,50,.5,.2,.3\nA,60,.1,.3,.6\n"
    evaluation = evaluate(f"y,age,{','.join(names)}\n{body}")
    assert evaluation.summary["columns"] == dict(zip("BAD", names, strict=True))
    assert evaluation.summary["auc"] == {"B": 1, "A": 1, "D": None}
    assert [predicted for _, _, predicted in rows(evaluation, "assignments")] == [*"ABD"]


@pytest.mark.parametrize(
    ("text", "options", "columns", "positive"),
    [
        ("y,A,B,purity\nA,.7,.3,.2\nB,.4,.6,.9\n", {}, {"A": "A", "B": "B"}, "B"),
        ("y,p_A,p_B,p_value\nA,.7,.3,.2\nB,.4,.6,.9\n", {}, {"A": "p_A", "B": "p_B"}, "B"),
        ("y,p_A,p_B,p_smoker\nA,.7,.3,.9\nB,.4,.6,.9\n", {}, {"A": "p_A", "B": "p_B"}, "B"),
        ("y,p_Stage.II\nStage I,.3\nStage II,.6\n", {}, {"Stage II": "p_Stage.II"}, "Stage II"),
        ("y,pred,y_prob\n0,1,.3\n1,1,.6\n", {"positive": "1"}, {"1": "y_prob"}, "1"),
        ("y,p_A\nB,30\nA,60\n", {"scores": True, "threshold": 50}, {"A": "p_A"}, "A"),
        ("y,p1,p0\n0,.3,.7\n1,.6,.4\n", {}, {"1": "p1", "0": "p0"}, "1"),
        ("y,p_1\n0.0,.3\n1.0,.6\n", {}, {"1": "p_1"}, "1"),
        ("y,q\n0,.3\n1,.6\n", {"prob": ["1.0=q"]}, {"1": "q"}, "1"),
        (
            "y,p_case,p_control\nControl,.3,.7\nCase,.6,.4\n",
            {},
            {"Case": "p_case", "Control": "p_control"},
            "Case",
        ),
        ("y,probability\nno,.3\nyes,.6\n", {"positive": "yes"}, {"yes": "probability"}, "yes"),
        ("y,P(>=5)\n<5,.3\n>=5,.6\n", {"prob": [">=5=P(>=5)"]}, {">=5": "P(>=5)"}, ">=5"),
        ("y,p_>=5\n<5,.3\n>=5,.6\n", {}, {">=5": "p_>=5"}, ">=5"),
        ("y,P(>=5),P(<5)\n<5,.3,.7\n>=5,.6,.4\n", {}, {">=5": "P(>=5)", "<5": "P(<5)"}, ">=5"),
        ("\ufeffy;p_ill\r\nwell;0,3\r\nill;0,6\r\n", {}, {"ill": "p_ill"}, "ill"),
    ],
)
def test_two_states(evaluate, text, options, columns, positive):
    summary = evaluate(text, **options).summary
    assert (summary["columns"], summary["positive"]) == (columns, positive)
    assert (summary["auc"][positive], summary["error_rate"]) == (1, 0)


def test_one_state_against_the_rest_is_positive_at_the_threshold(evaluate):
    evaluation = evaluate(THREE, positive="B", threshold=0.3)
    assert rows(evaluation, "confusion") == [
        ("not B", "not B", 1),
        ("not B", "B", 2),
        ("B", "not B", 0),
        ("B", "B", 1),
    ]
    expected = {"sensitivity": 1, "specificity": 1 / 3, "ppv": 1 / 3, "npv": 1, "wrong_per_right": 1}
    assert expected.items() <= evaluation.summary.items()
    assert list(evaluation.summary["auc"]) == [*"ABC"]


def test_one_named_column_is_set_against_the_rest(evaluate):
    summary = evaluate(THREE, prob=["A=p_A"]).summary
    assert (summary["positive"], summary["auc"], summary["error_rate"]) == ("A", {"A": 1}, 0.25)


def test_sequences_under_each_rule(evaluate):
    assert rows(evaluate(VISITS, sequence="id"), "assignments") == [
        ("s1", "A", "A"),
        ("s2", "B", "B"),
        ("s3", "B", "A"),
    ]
    several = evaluate(VISITS, sequence="id", sequence_rule="threshold", threshold=0.6)
    assert rows(several, "assignments") == [
        ("s1", "A", "A"),
        ("s1", "A", "B"),
        ("s2", "B", "B"),
        ("s3", "B", None),
    ]
    assert ("B", None, 1) in rows(several, "confusion")
    assert several.summary["outcomes"] == {
        "right_only": 1,
        "wrong_only": 0,
        "several_with_right": 1,
        "several_all_wrong": 0,
        "none": 1,
    }
    assert evaluate(VISITS, sequence="id", combine="last").summary["error_rate"] == 2 / 3


def test_sequence_ids_keep_their_spelling(evaluate):
    evaluation = evaluate("s,y,A,B\n1.1,A,.9,.1\n1.10,B,.2,.8\n01,A,.9,.1\n1,B,.2,.8\n", sequence="s")
    assert [case for case, _, _ in rows(evaluation, "assignments")] == ["1.1", "1.10", "01", "1"]


def test_cases_are_named_by_an_id_column_else_by_row(evaluate):
    assert [row[0] for row in rows(evaluate("sample,y,p_A\n12,A,.9\n7,B,.2\n"), "assignments")] == ["12", "7"]
    assert [row[0] for row in rows(evaluate("n,y,p_A\nx,A,.9\nz,B,.2\n", id="n"), "assignments")] == [
        "x",
        "z",
    ]
    assert [row[0] for row in rows(evaluate(THREE), "assignments")] == [*"0123"]


def test_repeated_ids_get_no_interval(evaluate):
    repeated, distinct = evaluate(VISITS).summary, evaluate(VISITS.replace("id", "batch")).summary
    assert repeated["auc_interval"] == {"A": None, "B": None}
    assert "--sequence id" in repeated["notes"][-1]
    assert distinct["auc_interval"]["A"][0] < distinct["auc"]["A"]


def test_naming_the_cases_does_not_hide_that_patients_repeat(evaluate):
    evaluation = evaluate("n,patient,y,p_A\na,1,A,.9\nb,1,A,.1\nc,2,B,.2\nd,2,B,.3\n", id="n")
    assert evaluation.summary["auc_interval"] == {"A": None}
    assert [row[0] for row in rows(evaluation, "assignments")] == [*"abcd"]


@pytest.mark.parametrize("options", [{}, {"prob": ["ill=p_ill"]}, {"positive": "ill"}])
def test_spellings_of_one_class_are_merged(evaluate, options):
    summary = evaluate("y,p_ill\nill,.9\nIll,.8\nIll,.7\nwell,.2\nWELL,.1\nwell,.3\n", **options).summary
    assert (summary["classes"], summary["error_rate"]) == ({"well": 3, "Ill": 3}, 0)
    assert "ill -> Ill" in summary["notes"][0]


def test_spellings_with_a_column_each_stay_apart(evaluate):
    assert evaluate("y,p_a,p_A\na,.9,.1\nA,.2,.8\n").summary["classes"] == {"a": 1, "A": 1}


def test_one_class_has_no_auc(evaluate):
    evaluation = evaluate("y,p\nA,.9\nA,.2\n", prob=["A=p"])
    summary = evaluation.summary
    assert (summary["auc"], summary["specificity"], summary["error_rate"]) == ({"A": None}, None, 0.5)
    assert rows(evaluation, "roc") == []
    assert "undefined" in summary["notes"][-1]


def test_scores_on_any_scale(evaluate):
    summary = evaluate("y,score_A\nA,2.5\nB,-1\nB,.2\n", scores=True).summary
    assert (summary["threshold"], summary["error_rate"], summary["brier"]) == (0, 1 / 3, None)


def test_parquet_with_booleans_and_float32_equals_scikit_learn(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"y": rng.random(500) < 0.4, "p": rng.random(500).round(2).astype("float32")})
    frame.to_parquet(tmp_path / "t.parquet")
    summary = evaluate_table(str(tmp_path / "t.parquet"), Request("y", ["True=p"], threshold=0.75)).summary
    assert summary["auc"][summary["positive"]] == pytest.approx(metrics.roc_auc_score(frame.y, frame.p))
    assert summary["sensitivity"] == metrics.recall_score(frame.y, frame.p >= 0.75)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (THREE.replace(".5", ""), {}, "probability in column 'p_B' is missing in row 2"),
        (THREE.replace(".5", "NA"), {}, "probability in column 'p_B' is missing in row 2"),
        (THREE.replace(".5", "high"), {}, "row 2, column 'p_B' holds 'high'.*Correct or remove the row"),
        (THREE.replace(".5", "50"), {}, "holds '50', but a probability is from 0 to 1.*--scores"),
        (THREE.replace("\nB", "\n"), {}, "actual class in column 'y' is missing in row 2"),
        (THREE.replace("\nC", "\nE"), {}, "no column of probabilities for the actual state 'E'"),
        (THREE, {"prob": ["A=p_A", "B=p_B"]}, "no column of probabilities for the actual state 'C'"),
        (THREE, {"prob": ["A=p_A", "B=p_A"]}, "column 'p_A' twice"),
        (THREE, {"prob": ["A=p_A", "A=p_B"]}, "state 'A' twice"),
        (THREE, {"prob": ["p_A"]}, "STATE=COLUMN"),
        (THREE, {"prob": ["A=pA"]}, "no column 'pA'. Did you mean 'p_A'"),
        (THREE, {"prob": ["A=y"]}, "the actual class"),
        (THREE, {"prob": ["AA=p_A"]}, "'AA' is no state of 'y'. Did you mean 'A'"),
        (THREE, {"positive": "Z"}, "positive state 'Z' has no column"),
        (THREE, {"threshold": 50}, "from 0 to 1"),
        (THREE, {"threshold": float("nan"), "scores": True}, "a finite number"),
        ("y,p_A\nA,70\nB,0\n", {"scores": True}, "from 0 to 70.*Give a --threshold"),
        ("y,prob\n0,.3\n1,.6\n", {}, "which state the column 'prob' is for.*--positive"),
        ("y,pred\n0,0\n1,1\n", {"positive": "1"}, "No column .* is named after the states"),
        (THREE, {"sequence": "y"}, "--sequence names 'y', the actual class"),
        (VISITS, {"sequence": "id", "prob": ["A=id"]}, "'id', the column of ids"),
        (THREE, {"combine": "mean"}, "--sequence"),
        (THREE.replace("y", "truth"), {}, "no column 'y'"),
        ("y,x\nA,.1\nB,.2\n", {}, "No column .* is named after the states 'A', 'B'"),
        ("y,p_A,score_A\nA,.1,.1\nB,.2,.2\n", {}, "rival columns .*'p_A', 'score_A'"),
        (
            VISITS.replace("s3", "s1"),
            {"sequence": "id"},
            "'s1' has two actual classes, 'A' in row 1 and 'B' in row 4",
        ),
        (VISITS.replace("s3", ""), {"sequence": "id"}, "sequence id in column 'id' is missing in row 4"),
        (VISITS, {"sequence": "id", "id": "id"}, "Leave out --id"),
        (
            "y,p\n" + "".join(f"c{n},.5\n" for n in range(1001)),
            {},
            "1,001 different states; the limit is 1,000",
        ),
    ],
    ids=lambda value: value[-30:] if isinstance(value, str) else "",
)
def test_bad_input_names_its_cause(evaluate, text, options, message):
    with pytest.raises(InputError, match=message):
        evaluate(text, **options)
