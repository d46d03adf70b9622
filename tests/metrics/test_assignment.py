from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from palladio_ray.metrics import assignment as rules
from palladio_ray.metrics.cases import Cases, combine_sequences

tenths = st.integers(0, 10).map(lambda n: n / 10)
cases = st.lists(st.tuples(st.integers(0, 2), st.tuples(tenths, tenths, tenths)), min_size=1).map(
    lambda rows: Cases(("A", "B", "C"), *map(np.array, zip(*rows, strict=True)))
)

# Three sequences, whose rows are interleaved.
SEQUENCE = np.array([0, 1, 0, 2, 1, 0])
ROWS = Cases(
    ("A", "B"),
    np.array([0, 1, 0, 1, 1, 0]),
    np.array([[0.9, 0.1], [0.5, 0.5], [0.2, 0.8], [0.6, 0.4], [0.3, 0.7], [0.1, 0.9]]),
)


@pytest.mark.parametrize(
    ("how", "scores", "assigned"),
    [
        ("max", [[0.9, 0.9], [0.5, 0.7], [0.6, 0.4]], [0, 1, 0]),
        ("mean", [[0.4, 0.6], [0.4, 0.6], [0.6, 0.4]], [1, 1, 0]),
        ("last", [[0.1, 0.9], [0.3, 0.7], [0.6, 0.4]], [1, 1, 0]),
    ],
)
def test_a_worked_sequence_gets_its_most_probable_class(how, scores, assigned):
    sequences = combine_sequences(ROWS, SEQUENCE, how)
    np.testing.assert_allclose(sequences.scores, scores)
    assert sequences.actual.tolist() == [0, 1, 1]
    assert rules.most_probable(sequences).predicted.tolist() == assigned


def test_a_worked_sequence_gets_every_class_strictly_above_the_threshold():
    assignment = rules.above_threshold(combine_sequences(ROWS, SEQUENCE, "max"), 0.6)
    got = [
        (case, assignment.columns[p]) for case, p in zip(assignment.case, assignment.predicted, strict=True)
    ]
    assert got == [(0, "A"), (0, "B"), (1, "B"), (2, None)]
    assert assignment.matrix.tolist() == [[1, 1, 0], [0, 1, 1]]
    assert rules.error_rates(assignment.matrix) == {"error_rate": 0.5, "wrong_per_right": 1}


def test_the_mean_of_equal_probabilities_does_not_cross_a_threshold():
    rows = Cases(("A",), np.zeros(3, int), np.full((3, 1), 0.1))
    assert combine_sequences(rows, np.zeros(3, int), "mean").scores.item() == 0.1


@given(cases)
def test_the_multi_state_matrix_equals_scikit_learn(cases):
    expected = metrics.confusion_matrix(cases.actual, cases.scores.argmax(axis=1), labels=range(3))
    np.testing.assert_array_equal(rules.most_probable(cases).matrix, expected)


@given(cases, tenths)
def test_the_binary_matrix_and_its_rates_equal_scikit_learn(cases, threshold):
    actual, called = cases.actual == 1, cases.scores[:, 1] >= threshold
    matrix = rules.at_threshold(cases, "B", threshold).matrix
    np.testing.assert_array_equal(matrix, metrics.confusion_matrix(actual, called, labels=[False, True]))
    (npv, ppv), (specificity, sensitivity), _, _ = metrics.precision_recall_fscore_support(
        actual, called, labels=[False, True], zero_division=np.nan
    )
    rates = np.array(list(rules.binary_rates(matrix).values()), dtype=float)
    np.testing.assert_allclose(rates, [sensitivity, specificity, ppv, npv])
    wrong, right = (actual != called).sum(), (actual == called).sum()
    expected = {"error_rate": wrong / len(actual), "wrong_per_right": wrong / right if right else None}
    assert rules.error_rates(matrix) == expected


@given(cases, tenths)
def test_outcomes_equal_a_plain_loop(cases, threshold):
    expected = Counter()
    for actual, scores in zip(cases.actual, cases.scores, strict=True):
        got = [state for state, score in enumerate(scores) if score > threshold]
        kinds = [("none", "none"), ("wrong_only", "right_only"), ("several_all_wrong", "several_with_right")]
        expected[kinds[min(len(got), 2)][actual in got]] += 1
    assert Counter(rules.outcomes(cases, threshold)) == expected
