"""A report's files, without a browser."""

import io
import json
import pickle
import re
import subprocess
import sys
from unittest.mock import MagicMock

import matplotlib
import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.text import Text
from PIL import Image

from palladio_ray.report import search, session_figures, session_report, style, verdict_figure
from palladio_ray.report.names import FIGURE_FILES
from palladio_ray.report.outcomes import RESULTS
from palladio_ray.report.outcomes.classes import BinaryResults
from palladio_ray.spreadsheet import inert_cell
from palladio_ray.wording import shorten_all
from tests.support.browser import AWKWARD

pytestmark = pytest.mark.xdist_group("report")
SELECTION = {"manhattan", "signature_frequencies", "top_values"}


def drawn(figure, *inputs):
    with style.styled():
        return figure(RESULTS[inputs[0]["task"]](*inputs)).axes[0]


@pytest.mark.parametrize(
    ("kind", "names"),
    [
        (
            "binary",
            {*SELECTION, "panels", "learning", "score_distribution", "roc", "confusion", "calibration"},
        ),
        (
            "regression",
            {*SELECTION, "panels", "learning", "score_distribution", "predicted_actual", "residuals"},
        ),
        (
            "noise",
            {"manhattan", "signature_frequencies", "score_distribution", "roc", "confusion", "calibration"},
        ),
        ("unselective", {"learning", "score_distribution", "roc", "confusion", "calibration"}),
    ],
)
def test_each_figure_is_a_png_and_a_pdf_with_truetype_text(sessions, kind, names):
    figures = sessions(kind)[1] / "analysis/figures"
    assert {path.stem for path in figures.iterdir()} == names
    for name in names:
        assert Image.open(figures / f"{name}.png").width > 600
        assert b"/FontFile2" in (figures / f"{name}.pdf").read_bytes()


def test_every_figure_is_known_as_the_reports_own():
    """Or `analyze` would take an outdated one for the user's, and leave it."""
    names = set()
    for kind in RESULTS.values():
        full = MagicMock(negative=False)  # has something to show in every figure
        full.summary = dict.fromkeys(("selects", "probabilities", "panel_sizes", "learning"), True)
        full.summary["sites"] = [{"score": 1}]
        full.own_figures = kind.own_figures.fget(full)
        names.update(kind.figures.fget(full))
    assert {f"{name}.{suffix}" for name in names for suffix in ("png", "pdf")} == FIGURE_FILES


def test_files_have_the_same_bytes_in_any_order_and_under_any_matplotlibrc(sessions, inputs):
    def backward(function, results, names):
        return [function(pickle.loads(pickle.dumps(results)), name) for name in reversed(names)]

    with matplotlib.rc_context({"text.usetex": True, "font.size": 30}):
        files = session_report(*inputs("binary"), backward)
        assert matplotlib.rcParams["font.size"] == 30
    for name, content in files.items():
        assert content == (sessions("binary")[1] / "analysis" / name).read_bytes(), name


def test_the_manhattan_plot_shows_both_batches_and_the_threshold(inputs):
    summary, tables, manifest = inputs("binary")
    regular, permutation, threshold = drawn(session_figures.manhattan, summary, tables, manifest).lines
    for line, column in ((regular, "regular_frequency"), (permutation, "permutation_frequency")):
        assert list(line.get_ydata()) == tables["frequencies"][column].to_pylist()
    assert threshold.get_ydata()[0] == 0.75


@pytest.mark.parametrize(("size", "shown"), [(0, 20), (1, 10), (8, 16), (55, 50)])
def test_twice_the_signature_is_named(inputs, size, shown):
    summary, tables, manifest = inputs("binary")
    names = tables["frequencies"]["feature"].to_pylist()
    axes = drawn(
        session_figures.signature_frequencies, summary | {"signature": names[:size]}, tables, manifest
    )
    assert [text.get_text() for text in axes.texts] == [style.literal(name, 32) for name in names[:shown]]


def test_the_verdicts_figure_shows_the_scores_that_decide_it_and_every_experiment(inputs):
    summary, tables, manifest = inputs("binary")
    axes, verdict = drawn(verdict_figure.score_distribution, summary, tables, manifest).figure.axes
    assert [patch.get_data().values.sum() for patch in axes.patches] == [12, 8]
    means = [summary[key] for key in ("score", "permutation_score")]
    assert [line.get_xdata()[0] for line in axes.lines[:2]] == pytest.approx(means)
    null = tables["experiments"].to_pandas().groupby("relabelling").balanced_accuracy.mean()
    counts, edges, _ = verdict.patches[0].get_data()
    assert (counts.sum(), list(counts)) == (19, list(np.histogram(null, edges)[0]))
    assert verdict.lines[0].get_xdata()[0] == summary["score"]
    assert verdict.get_title("left") == "The verdict: p = 0.05"
    assert "KS" in axes.get_legend().get_texts()[-1].get_text()
    assert "KS" not in axes.get_title("left")


def test_the_confusion_figure_counts_each_sample_once(inputs):
    axes = drawn(lambda results: results.draw("confusion"), *inputs("binary"))
    cells = np.array([float(text.get_text().split()[0]) for text in axes.texts]).reshape(2, 2)
    assert cells.sum(axis=1) == pytest.approx([24, 24], abs=0.11)


def test_a_regressions_figures_have_a_dot_for_each_sample(inputs):
    given = inputs("regression")
    samples = given[1]["predictions"].to_pandas().query("batch == 'regular'").groupby("sample")["predicted"]
    axes = drawn(lambda results: results.draw("predicted_actual"), *given)
    assert sorted(axes.lines[0].get_ydata()) == pytest.approx(sorted(samples.mean()))
    lengths = [np.ptp(line[:, 1]) for line in axes.collections[0].get_segments()]
    assert sorted(lengths) == pytest.approx(sorted(samples.max() - samples.min()))


def test_the_top_values_figure_has_each_value_in_its_class(inputs):
    summary, tables, manifest = inputs("binary")
    axes, values = (
        drawn(session_figures.top_values, summary, tables, manifest),
        tables["top_values"].to_pandas(),
    )
    first = values[values.feature == summary["confirmed"][0]]
    heights = np.concatenate([line.get_ydata()[:24] for line in axes.lines])
    expected = np.concatenate([first.value[first.actual == name] for name in summary["classes"]])
    assert np.corrcoef(heights, expected)[0, 1] == pytest.approx(1)


@given(
    st.lists(st.text("ab", max_size=3).map(lambda part: part.join(["x" * 30] * 3)) | st.text(), max_size=9)
)
def test_names_that_differ_are_shortened_differently(names):
    short = shorten_all(names, 24)
    assert len(set(short)) == len(set(names))
    assert all(len(label) <= 24 for label in short)
    assert all(label == name for label, name in zip(short, names, strict=True) if len(name) < 24)


@pytest.mark.parametrize(("at_smallest", "end"), [(1, None), (7, "smallest")])
def test_an_edge_is_blamed_on_the_plotted_parameter_only_if_it_accounts_for_most(inputs, at_smallest, end):
    summary, tables, manifest = inputs("binary")
    tables["experiments"] = pa.table({"batch": ["regular"] * 12, "at_edge": [True] * 12})
    line = [[0.1, 3], [0.2, 2], [0.3, 4]]
    chosen = [line[0]] * at_smallest + [line[1]] * (12 - at_smallest)
    plotted = {"lines": [line] * 12, "chosen": chosen, "experiments": 12}
    assert search.edge(BinaryResults(summary, tables, manifest), plotted) == {"count": 12, "end": end}


@given(st.sampled_from(AWKWARD) | st.text("$\\_^{a", max_size=8))
def test_a_label_is_drawn_as_written(name):
    assert Text()._preprocess_math(style.literal(name)) == (name, False)


def test_labels_in_any_script_can_be_saved():
    with style.styled():
        axes = style.new_axes(3, 3, (1, 1, 1, 1))
        axes.set_title(style.literal("TNF-\N{GREEK SMALL LETTER ALPHA} 基因\n\x00" + "x" * 500))
        files = style.figure_files(axes.figure, "f")
    assert Image.open(io.BytesIO(files["f.png"])).size == (600, 600)


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", " =1", "-"])
def test_a_formula_is_made_text(text):
    assert inert_cell(text) == f"'{text}"


@pytest.mark.parametrize("text", ["-1.5e-3", "+2", "gene", "a=b", ""])
def test_numbers_and_names_are_left_alone(text):
    assert inert_cell(text) == text


def test_half_a_million_features_stay_under_5_mb(inputs):
    summary, tables, manifest = inputs("binary")
    rng, n = np.random.default_rng(0), 500_000
    table = tables["frequencies"].take(np.arange(n) * 60 // n)
    names = [f"cg{number:08d}_<{'é' * 30}>" for number in range(n)]
    for column, values in {
        "feature": names,
        "q_value": rng.random(n),
        "permutation_frequency": rng.random(n),
    }.items():
        table = table.set_column(table.schema.get_field_index(column), column, pa.array(values))
    summary |= {"n_features": n, "signature": names[:100_000], "confirmed": names}
    page = session_report(summary, tables | {"frequencies": table}, manifest)["report.html"]
    assert len(page) < 5e6
    data = json.loads(re.search(rb'id="data">(.*?)</script>', page)[1])["tables"]["frequencies"]
    assert data["total"] == n
    assert [row[0] for row in data["rows"]] == names[: len(data["rows"])]


def test_the_package_is_cheap_to_import():
    code = "import sys, palladio_ray.report; print({'matplotlib', 'sklearn', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
