"""What a reader asks next: give or take what, with how few features, where, with how many samples."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from palladio_ray.analysis.learning import learning_curve
from palladio_ray.analysis.panels import panels, recommended
from palladio_ray.analysis.scores import Scores
from palladio_ray.analysis.sites import site_rows
from palladio_ray.analysis.variants import variants
from palladio_ray.config import Settings
from palladio_ray.experiments.kinds import learning, panel
from palladio_ray.experiments.results import StoredResults
from palladio_ray.experiments.sentence import batch_noun
from palladio_ray.store.summary import Answers, Site
from palladio_ray.store.tables import TableWriter


def answers(
    results: Callable[[str], Iterable[StoredResults]],
    scores: Scores,
    statistics: list[dict[str, Any]],
    settings: Settings,
    significant: bool | None,
    tables: TableWriter,
) -> Answers:
    """Write their tables, and return their part of the summary."""
    main, auc = statistics[0], next((row for row in statistics if row["metric"] == "auc"), None)
    score = main["regular_mean"]

    tested = variants(panel.KIND, results("panel"), scores, settings)
    sized = panels(tested, results("final_panel"), panel.panel_sizes(settings), scores)
    chosen = recommended(sized, scores.as_pooled(score)) if sized and significant is not False else None
    smaller = variants(learning.KIND, results("learning"), scores, settings)
    curve, trend = learning_curve(smaller, round(scores.intervals.n_training), score)
    sites = site_rows(results("site"))

    marked = [{**row, "recommended": row is chosen} for row in sized]
    for name, rows in (("panels", marked), ("learning", curve), ("sites", sites)):
        _append(tables, name, rows)
    gain, gain_interval = scores.gain()
    return Answers(
        score_interval=_interval(main),
        pooled_score=scores.as_pooled(score) if score is not None and scores.needs_pooling else None,
        constant=bool(scores.final and not len(scores.final.columns)),
        auc=auc["regular_mean"] if auc else None,
        auc_interval=_interval(auc) if auc else None,
        gain=gain,
        gain_interval=gain_interval,
        panel_sizes=[row["size"] for row in sized],
        panel=chosen,
        sites=[
            Site(site=s["site"], n_samples=s["n_samples"], score=s["score"], note=s["note"]) for s in sites
        ],
        site_noun=batch_noun(settings),
        learning=trend if significant is not False else None,
    )


def _interval(row: dict[str, Any]) -> list[float] | None:
    return None if row["low"] is None else [row["low"], row["high"]]


def _append(tables: TableWriter, name: str, rows: Sequence[Mapping[str, Any]]) -> None:
    if rows:
        tables.append(name, {key: [row[key] for row in rows] for key in rows[0]})
