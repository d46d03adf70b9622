"""The files that a session's report can have, in this release or an earlier one. Any other is the user's."""

_FIGURES = (
    *("signature_frequencies", "manhattan", "top_values", "score_distribution"),
    *("panels", "sites", "learning"),
    *("roc", "confusion", "calibration", "predicted_actual", "residuals"),
    *("kaplan_meier", "time_auc", "hazard_ratios"),
)
FIGURE_FILES = frozenset(f"{name}.{suffix}" for name in _FIGURES for suffix in ("png", "pdf"))
