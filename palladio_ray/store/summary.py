"""A session's summary.json. What was not computed is None."""

from typing import TypedDict, cast

from palladio_ray.filesystem import Folder
from palladio_ray.store.migrations import migrated_summary

ANALYSIS = "analysis"
SUMMARY = f"{ANALYSIS}/summary.json"


class BlockSummary(TypedDict):
    block: str
    n_features: int
    n_samples: int
    score_alone: float | None
    n_confirmed: int | None


class OtherColumn(TypedDict):
    name: str
    n_samples: int  # that have a value
    strength: float  # from 0, which is chance, to 1
    p_value: float
    linked: bool  # more than chance explains, among this many columns


class Panel(TypedDict):
    size: int
    score: float
    low: float | None
    high: float | None
    features: list[str]


class Site(TypedDict):
    site: str
    n_samples: int
    score: float | None
    note: str | None


class Learning(TypedDict):
    from_n: int
    to_n: int
    rise: float
    trend: str  # rising, level or unclear


class Answers(TypedDict):
    score_interval: list[float] | None  # 95%, for the final model on new samples
    constant: bool  # that model predicts the same for every sample
    pooled_score: float | None  # of all test sets together, where small ones read low: the panels' scale
    auc: float | None
    auc_interval: list[float] | None
    gain: float | None  # over the covariates alone
    gain_interval: list[float] | None
    panel_sizes: list[int]
    panel: Panel | None  # the recommended one
    sites: list[Site]
    site_noun: str  # what the study calls a stratum: "site", "batch" and so on
    learning: Learning | None


class Summary(Answers):
    task: str
    target: str
    classes: dict[str, int]  # name to count; binary: negative, then positive
    positive: str | None  # survival: the value that marks an event
    n_samples: int
    n_events: int | None
    n_features: int
    n_missing: int
    n_groups: int | None
    n_strata: int | None
    design: str | None  # the design in a sentence
    covariates: list[str]
    blocks: list[BlockSummary]  # empty for a study of one file
    other_columns: list[OtherColumn]  # those about the samples that were not used
    partial: bool  # a half-finished session has no verdict
    done: int
    total: int
    experiments: dict[str, int]  # how many were analysed, by batch
    metric: str
    score: float | None
    score_sd: float | None
    permutation_score: float | None
    relabelled_score: float | None
    covariates_only_score: float | None
    optimistic: bool  # the outer design inflates scores: read `score` against `relabelled_score`
    p_value: float | None
    level: float
    significant: bool | None
    powerless: bool  # the test could not have found a signal, so its failure says nothing about the data
    too_few_relabellings: bool  # that is why: none of their p-values could reach the level
    confounded_with: str | None  # "batch", "site" and so on, if that is why it is powerless
    ks_statistic: float | None
    ks_p_value: float | None
    verdict: str  # the answer in plain words
    selects: bool  # False for a model that selects nothing out: it has no signature
    threshold: float
    signature: list[str]
    fdr: float
    confirmed: list[str] | None  # features with q_value <= fdr; none under a negative verdict
    stability: float | None  # Nogueira et al. 2018
    probabilities: bool  # whether scores are probabilities, not decision values
    risk_offsets: list[float] | None  # by class: what turns log-probabilities into log-risks
    panel_risk_offsets: list[float] | None
    cv_scoring: str | None
    warnings: list[str]  # doubts about the fits or the design
    notes: list[str]  # what was inferred or left out at loading


def is_negative(summary: Summary) -> bool:
    """Whether the test was made, and showed no signal. Nothing may then be presented as a finding."""
    return summary["significant"] is False


def read_summary(folder: Folder) -> Summary | None:
    """None until an analysis has finished."""
    try:
        return cast(Summary, migrated_summary(folder.read_json(SUMMARY)))
    except (FileNotFoundError, ValueError):
        return None
