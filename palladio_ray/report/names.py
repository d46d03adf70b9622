"""The files that a session's report can have, in this release or an earlier one. Any other is the user's."""

_FIGURES = (
    *("signature_frequencies", "manhattan", "top_values", "score_distribution"),
    *("roc", "confusion", "calibration", "predicted_actual", "residuals", "hazard_ratios"),
)
FIGURE_FILES = frozenset(f"{name}.{suffix}" for name in _FIGURES for suffix in ("png", "pdf"))
