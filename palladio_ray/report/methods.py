"""A Methods paragraph for a paper, from the settings that the session ran with."""

from palladio_ray.config import Settings
from palladio_ray.config.model import CUSTOM, PreprocessSettings
from palladio_ray.experiments.kinds.relabelled import null_splits
from palladio_ray.models.registry import describe_model
from palladio_ray.preprocessing.imputation import STEP
from palladio_ray.preprocessing.transforms import describe_transform
from palladio_ray.report.blocks import block_methods
from palladio_ray.report.questions import question_methods
from palladio_ray.report.results import Results
from palladio_ray.wording import count, listing, percent, shorten

_FOLDS = {
    "scv": "stratified",
    "dbscv": "distribution-balanced stratified (DB-SCV)",
    "dobscv": "distribution-optimally-balanced stratified (DOB-SCV)",
    "msscv": "maximally shifted stratified (MS-SCV)",
}
_SCALES = {"standardise": "standardised", "centre": "centred"}
_FILTERS = {"variance": "the highest variance", "univariate": "the strongest univariate association"}
_REFERENCES = {
    "Barbieri et al. 2016": "PALLADIO: a parallel framework for robust variable selection in "
    "high-dimensional data. PyHPC 2016, 19-26.",
    "Zou and Hastie 2005": "Regularization and variable selection via the elastic net. JRSS B 67, 301-320.",
    "Breslow 1974": "Covariance analysis of censored survival data. Biometrics 30, 89-99.",
    "De Mol et al. 2009": "A regularized method for selecting nested groups of relevant genes from "
    "microarray data. Journal of Computational Biology 16, 677-690.",
    "Guyon et al. 2002": "Gene selection for cancer classification using support vector machines. Machine "
    "Learning 46, 389-422.",
    "Boulesteix et al. 2017": "IPF-LASSO: integrative L1-penalized regression with penalty factors for "
    "prediction based on multi-omics data. Computational and Mathematical Methods in Medicine, 7691937.",
    "Nadeau and Bengio 2003": "Inference for the generalization error. Machine Learning 52, 239-281.",
    "Nogueira et al. 2018": "On the stability of feature selection algorithms. JMLR 18(174), 1-54.",
}


def methods(results: Results) -> str:
    settings = results.settings
    parts = (_data, _blocks, _splits, _preprocessing, _model, _significance, _signature, _questions)
    version = results.manifest["versions"]["palladio-ray"]
    closing = f"The analysis used palladio-ray {version} with random seed {settings.seed}."
    return " ".join([*(sentence for part in parts for sentence in part(results, settings)), closing])


def references(text: str) -> dict[str, str]:
    return {citation: title for citation, title in _REFERENCES.items() if citation in text}


def _data(results: Results, settings: Settings) -> list[str]:
    summary = results.summary
    classes = [f"{shorten(name)}, n = {n:,}" for name, n in list(summary["classes"].items())[:20]]
    return [
        f"We predicted {shorten(summary['target'])}{' (' + '; '.join(classes) + ')' if classes else ''} from "
        f"{count(summary['n_features'], 'feature')} in {count(summary['n_samples'], 'sample')}, "
        "by nested resampling (Barbieri et al. 2016).",
        f"The design was {summary['design']}.",
    ]


def _blocks(results: Results, settings: Settings) -> list[str]:
    return block_methods(results.summary, settings)


def _questions(results: Results, settings: Settings) -> list[str]:
    return question_methods(results.summary, settings)


def _splits(results: Results, settings: Settings) -> list[str]:
    design, summary = settings.experiments, results.summary
    if design.method == "shuffle":
        kind = "stratified random" if results.wording.stratified else "random"
        how = f"a {kind} {percent(design.test_size)} of the samples"
        if summary["n_groups"]:
            how = f"randomly chosen groups, with about {percent(design.test_size)} of the samples,"
    else:
        folds = results.manifest["round_size"]
        how = f"one fold of repeated {folds}-fold {_folds(results, design.method)} cross-validation"
    sentences = [f"Each of {count(results.n_experiments(), 'experiment')} held out {how} as its test set."]
    if summary["n_groups"]:
        sentences.append("All samples of a group stayed on one side of every split, outer and inner.")
    return sentences


def _folds(results: Results, method: str) -> str:
    return _FOLDS[method] if results.wording.stratified else "random"


def _preprocessing(results: Results, settings: Settings) -> list[str]:
    section, steps, sentences = settings.preprocess, [], []
    blocks = [block["block"] for block in results.summary["blocks"]] or [""]
    for block in blocks:
        if section.of("transform", block) != "none":
            of = f" of {shorten(block)}" if block else ""
            sentences.append(f"Values{of} were {describe_transform(section, block)}.")
    if section.as_given:
        sentences.append(f"Some features ({listing(section.as_given)}) were used as given.")
    sentences += _adjustments(section, [block for block in blocks if section.of("impute", block) == "low"])
    if results.summary["n_missing"]:
        unless = " (unless the estimator handles them)" if settings.model.name == CUSTOM else ""
        other = "any other " * any(section.of("impute", block) == "low" for block in blocks)
        steps.append(f"{other}missing values were replaced by the median{unless}")
    if section.filter in _FILTERS:
        steps.append(f"the {section.keep:,} features with {_FILTERS[section.filter]} were kept")
    if section.scale in _SCALES:
        steps.append(f"features were {_SCALES[section.scale]}")
    if steps:
        sentences.append(f"In every fit, and using only the samples being fitted, {listing(steps)}.")
    return sentences


def _adjustments(section: PreprocessSettings, low: list[str]) -> list[str]:
    steps = []
    if low:
        of = f" of {listing(low)}" if any(low) else ""
        steps.append(
            f"missing values{of} were taken to be below detection and replaced by the feature's minimum less "
            f"{STEP} standard deviations times its share of missing values"
        )
    if section.batches == "remove":
        steps.append("each batch's mean and variance were moved to those of all batches")
    if section.prevalence:
        steps.append(f"features detected in under {percent(section.prevalence)} of the samples were dropped")
    return [f"In each training set, and without the outcome, {listing(steps)}."] if steps else []


def _model(results: Results, settings: Settings) -> list[str]:
    summary, model, cv = results.summary, settings.model, settings.cv
    sentences = [f"The model was {describe_model(model, results.outcome)}{results.wording.weighting}."]
    if results.wording.built_in and model.name != CUSTOM:
        sentences.append(results.wording.built_in)
    if covariates := summary["covariates"]:
        penalty = "" if model.name == CUSTOM else ", without a penalty"
        sentences.append(f"Covariates ({listing(covariates, 20)}) were always in the model{penalty}.")
        if isinstance(settings.data.curves, dict) and (curves := settings.data.curves):
            pieces = listing([f"{shorten(name)} in {count(n, 'piece')}" for name, n in curves.items()], 20)
            sentences.append(f"Numeric covariates were allowed for as quadratic splines ({pieces}).")
    if scoring := summary["cv_scoring"]:
        search = f"{cv.folds}-fold {_folds(results, cv.method)} cross-validation"
        if summary["n_groups"]:
            search += " (as far as the groups allowed)"
        sentences.append(
            f"Parameters were chosen by {scoring.replace('_', ' ')} in {search} within each training set, "
            "and the model was refitted on that whole set before it predicted the test set."
        )
    return sentences


def _significance(results: Results, settings: Settings) -> list[str]:
    summary, section, sentences = results.summary, settings.significance, []
    sentences.append(f"Performance is the mean {results.wording.metric} over the test sets.")
    if n := results.n_experiments("permutation"):
        sentences.append(f"For comparison, {count(n, 'further experiment')} had shuffled training labels.")
    if summary["covariates_only_score"] is not None:
        sentences.append("An unpenalised model of the covariates alone was scored on the same splits.")
    if summary["p_value"] is not None:
        what = "the labels of the whole data set were permuted"
        if summary["covariates"]:
            what = (
                "the features' residuals from their regression on the covariates were permuted across samples"
            )
        limits = ["keeping groups together"] * bool(summary["n_groups"])
        limits += ["within strata"] * bool(summary["n_strata"])
        formula = f"(b + 1) / {section.relabellings + 1:,}"
        if matches := results.manifest["matches"]:
            formula = f"b / {section.relabellings:,}, since the permutations stopped at b = {matches}"
        sentences.append(
            f"To test for a signal, {what}{' (' + ', '.join(limits) + ')' if limits else ''} "
            f"{count(section.relabellings, 'time')} and the whole procedure was repeated on "
            f"{count(null_splits(settings), 'split')} each time; with b of these scoring at least the "
            f"observed mean, p = {formula}, judged at the "
            f"{summary['level']:g} level."
        )
        if summary["covariates"]:
            sentences.append(
                "The permuted residuals were made orthogonal to the covariates again, rescaled, and added "
                "back to the fitted values."
            )
    return sentences


def _signature(results: Results, settings: Settings) -> list[str]:
    summary = results.summary
    if not summary["selects"]:
        return []
    sentences = [
        f"The signature is the features selected in at least {percent(summary['threshold'])} of experiments."
    ]
    if summary["stability"] is not None:
        sentences.append(
            "Stability of selection was measured by a chance-corrected index (Nogueira et al. 2018)."
        )
    if summary["confirmed"] is not None:
        sentences.append(
            "Each feature's q-value was estimated from fits that also offered the model row-permuted decoy "
            f"copies of the features ({count(settings.significance.decoys, 'draw')}), by comparing its "
            "median share of the model's absolute weight with the decoys' shares; features with "
            f"q ≤ {summary['fdr']:g} are called confirmed"
            f"{', provided that the test showed a signal' * (summary['significant'] is not None)}."
        )
    return sentences
