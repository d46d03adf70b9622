"""The tables of a session's analysis/ folder. Each column carries its own description."""

import pyarrow as pa

from palladio_ray.experiments.kinds import KINDS
from palladio_ray.metrics.tables import CONFUSION, FLAG, INTEGER, REAL, ROC, TEXT, column, table
from palladio_ray.outcomes import OUTCOMES

_BATCH = column("batch", TEXT, "`regular`, `permutation` or `relabelled`")
_EXPERIMENT = column("experiment", INTEGER, "The experiment's number within its batch, from 0")
_FEATURE = column("feature", TEXT, "The feature's name in the input; BLOCK:NAME if several blocks have it")
_SAMPLE = column("sample", TEXT, "The sample's id in the input")
_METRIC = column("metric", TEXT, "The metric's column name in `experiments`")
_INTERVAL = (
    column("low", REAL, "The lower end of a 95% interval for the model fitted on all samples"),
    column("high", REAL, "Its upper end"),
)


def analysis_schemas(task: str) -> dict[str, pa.Schema]:
    """Every session of a task has all of these tables, with these columns; some may have no rows."""
    outcome = OUTCOMES[task]
    actual = column("actual", outcome.value_type, "The true outcome"), *outcome.actual_fields
    schemas = {
        "experiments": table(
            "experiment",
            _BATCH,
            _EXPERIMENT,
            column("relabelling", INTEGER, "The relabelling that it belongs to; null in the other batches"),
            column("repeat", INTEGER, "The round of splits that it belongs to"),
            column("fold", INTEGER, "Its place in that round"),
            column("params", TEXT, "The parameters that the inner search chose, as JSON"),
            column("at_edge", FLAG, "Whether a chosen number is the smallest or largest of those searched"),
            column("n_selected", INTEGER, "Features selected; null for a model that selects nothing out"),
            column("warning", TEXT, "Why the fit is in doubt, such as no convergence; else null"),
            *(column(name, REAL, f"{m.label} on the test set") for name, m in outcome.metrics.items()),
        ),
        "predictions": table(
            "test sample of a regular or permutation experiment",
            _BATCH,
            _EXPERIMENT,
            _SAMPLE,
            *actual,
            column("predicted", outcome.value_type, "The model's prediction"),
            column(
                "score",
                REAL,
                "Probability, else decision value, of the positive class (multiclass: the predicted class); "
                "null without classes",
            ),
            *outcome.predicted_fields,
            *outcome.risk_fields,
        ),
        "selections": table(
            "feature selected in a regular or permutation experiment",
            _BATCH,
            _EXPERIMENT,
            _FEATURE,
            *outcome.output_fields,
            column(
                "weight",
                REAL,
                "Per standard deviation, signed toward the positive class; for a nominal feature, that of "
                "its strongest level; null for a model without weights",
            ),
        ),
        "frequencies": table(
            "feature, most often selected first",
            _FEATURE,
            column("label", TEXT, "What it is shown as, such as its gene's name; see `data.feature_label`"),
            column("block", TEXT, "The block that it is in; null for a study of one file"),
            column("regular_count", INTEGER, "Regular experiments that selected it"),
            column("regular_frequency", REAL, "That count's share of the regular experiments"),
            column("permutation_count", INTEGER, "Permutation experiments that selected it"),
            column("permutation_frequency", REAL, "That count's share of the permutation experiments"),
            column("in_signature", FLAG, "Whether `regular_frequency` is at least `analysis.threshold`"),
            column("q_value", REAL, "The smallest false-discovery rate at which it is confirmed"),
            column(
                "confirmed",
                FLAG,
                "Whether `q_value` is at most `analysis.fdr`, unless the verdict is negative",
            ),
            column(
                "mean_weight",
                REAL,
                "Mean weight where selected (multiclass: for `toward`, else `away_from`); null if nominal",
            ),
            column(
                "toward",
                TEXT,
                "The class that high values point to; null if nominal, regression or `away_from` is set",
            ),
            *outcome.effect_fields,
        ),
        "statistics": table(
            "metric",
            _METRIC,
            column("regular_mean", REAL, "Mean over the regular experiments"),
            column("regular_sd", REAL, "Their standard deviation: a spread, not a standard error"),
            *_INTERVAL,
            column("permutation_mean", REAL, "Mean over the permutation experiments"),
            column("permutation_sd", REAL, "Their standard deviation"),
            column("relabelled_mean", REAL, "Mean over the relabellings: chance, for this design"),
            column("ks_statistic", REAL, "Two-sample Kolmogorov-Smirnov statistic of the two batches"),
            column("ks_p_value", REAL, "Its p-value: a description, not a test of signal"),
            column("p_value", REAL, "The relabelling p-value; the main metric's gives the verdict"),
            column("covariates_only_mean", REAL, "Mean on the regular splits with the covariates alone"),
        ),
        "blocks": table(
            "block, if there are several",
            column("block", TEXT, "Its name"),
            column("n_features", INTEGER, "Its features"),
            column("n_samples", INTEGER, "The samples that have it"),
            column("score_alone", REAL, "The main metric on the regular splits, with no other block"),
            column("n_confirmed", INTEGER, "Its features that the model of all blocks confirms"),
        ),
        "panels": table(
            "panel size",
            column("size", INTEGER, "The most features that a model may keep"),
            column("score", REAL, "The main metric, with each panel chosen inside its training set"),
            *_INTERVAL,
            column("features", pa.list_(TEXT), "Those of the panel fitted on all samples, heaviest first"),
            column(
                "recommended", FLAG, "Whether it is the smallest that is nearly as good as the whole model"
            ),
        ),
        "sites": table(
            "stratum left out",
            column("site", TEXT, "Its name"),
            column("n_samples", INTEGER, "Its samples, which were the test set"),
            column("score", REAL, "The main metric, of a model that was tuned and fitted on the others"),
            *(column(name, REAL, f"{m.label} there") for name, m in list(outcome.metrics.items())[1:]),
            column("note", TEXT, "Why there is no score, or why it means less; else null"),
        ),
        "learning": table(
            "training size",
            column("n_training", INTEGER, "The mean number of training samples"),
            column("score", REAL, "The main metric; the last row's is the session's score"),
        ),
        "roc": ROC,
        "confusion": CONFUSION,
        "curves": table(
            "candidate in the inner search of a regular experiment",
            _EXPERIMENT,
            column("candidate", INTEGER, "Its place in the grid, from 0"),
            column("params", TEXT, "Its parameters, as JSON"),
            column("score", REAL, "Its inner score, by the summary's `cv_scoring`; NaN if it was not tried"),
            column("chosen", FLAG, "Whether the experiment chose it"),
        ),
        "samples": table(
            "sample",
            _SAMPLE,
            *actual,
            column("times_tested", INTEGER, "Regular experiments that had it in the test set"),
            column(
                "error",
                REAL,
                "The share of them that misclassified it; regression: mean absolute error; "
                "survival: the share of its pairs in the wrong order",
            ),
            *outcome.sample_fields,
        ),
        "top_values": table(
            "sample and numeric feature, for the most often selected features",
            _FEATURE,
            _SAMPLE,
            *actual,
            column("value", REAL, "The value, after `preprocess.transform`; null if missing"),
        ),
        "correlations": table(
            "pair of strongly correlated features that were often selected",
            _FEATURE,
            column("partner", TEXT, "The less often selected of the two"),
            column("correlation", REAL, "Pearson's correlation over all samples"),
            column("either_frequency", REAL, "The share of regular experiments that selected one or both"),
            column("splits_vote", FLAG, "Whether that reaches the threshold although neither does alone"),
        ),
    }
    return schemas | {name: own for kind in KINDS.values() for name, own in kind.tables(outcome).items()}
