"""What "auto" makes of the tables that users bring."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from palladio_ray.config import validate
from palladio_ray.data import from_arrays
from palladio_ray.errors import InputError
from palladio_ray.experiments.automatic import decide
from palladio_ray.preprocessing.scales import Scale, scale_of
from tests.support.assays import censored, closed, counts, intensities, lost_at_random

Y = np.arange(60) % 2


def salmon(rng):
    X = counts(rng)
    return np.where((rng.random(X.shape) < 0.4) & (X > 0), X + rng.random(X.shape).round(3), X)


def tpm(rng):
    return closed(counts(rng) / rng.uniform(0.5, 8, 400), 1e6)


def metaphlan(rng):
    return closed(counts(rng, level=-1) / rng.uniform(0.5, 8, 400), 100).round(5)


def clinical(rng, decimals=1):
    labs = np.exp(rng.normal(3, 1.5, 20) + 0.5 * rng.normal(size=(60, 20))).round(decimals)
    return np.hstack([labs, rng.normal(120, 15, (60, 6)).round(), rng.random((60, 14)) < rng.random(14) / 2])


TABLES = {
    Scale.COUNTS: {
        "deep": counts,
        "sparse": lambda rng: counts(rng, level=-2),
        "fractional": salmon,
        "scaled by length": lambda rng: counts(rng) * rng.uniform(0.8, 1.25, (60, 400)),
        "few taxa": lambda rng: counts(rng, p=40, depth=np.exp(rng.normal(0, 0.6, 60))),
        "low and even": lambda rng: rng.poisson(3 * np.exp(rng.normal(0, 0.3, (60, 1))), (60, 400)),
        "with gaps": lambda rng: lost_at_random(rng, counts(rng), 0.01),
    },
    Scale.SCALED_COUNTS: {
        "proportions": lambda rng: closed(counts(rng, level=0)),
        "rounded percentages": lambda rng: closed(counts(rng, level=0), 100).round(5),
        "counts per million": lambda rng: closed(counts(rng), 1e6),
    },
    Scale.ABUNDANCES: {
        "tpm": tpm,
        "metaphlan": metaphlan,
        "some taxa left out": lambda rng: metaphlan(rng)[:, :340],
        "coarsely rounded": lambda rng: closed(counts(rng, level=6), 100).round(2),
    },
    Scale.INTENSITIES: {
        "plain": intensities,
        "whole": lambda rng: intensities(rng).round(),
        "zero for missing": lambda rng: np.nan_to_num(censored(intensities(rng).round())),
        "fpkm": lambda rng: (
            counts(rng)
            / rng.uniform(5, 20, (60, 1))
            / rng.uniform(0.5, 8, 400)
            * (rng.random(400) < 0.8)
            * (rng.random((60, 400)) < 0.9)
        ),
        "ratios": lambda rng: np.exp(0.6 * rng.normal(size=(60, 400))),
        "cytokines": lambda rng: intensities(rng, p=25, loading=0.5) / 1e5,
    },
    Scale.UNEVEN: {
        "loading": lambda rng: intensities(rng, loading=0.4),
        "zero for missing, and loading": lambda rng: np.nan_to_num(
            censored(intensities(rng, loading=0.4), 0.3)
        ),
        "filtered counts": lambda rng: counts(rng, level=14),
    },
    Scale.LOGGED_COUNTS: {
        "log counts": lambda rng: np.log2(1 + counts(rng, level=0)),
        "log10 counts": lambda rng: np.log10(1 + counts(rng, level=0)).round(4),
        "as Seurat": lambda rng: np.log1p(closed(counts(rng, level=0), 1e4)),
        "voom": lambda rng: np.log2(closed(0.5 + counts(rng), 1e6)),
    },
    Scale.LOGGED_ABUNDANCES: {
        "log tpm": lambda rng: np.log2(1 + tpm(rng)),
        "as Xena": lambda rng: np.log2(0.001 + tpm(rng)).round(4),
    },
    Scale.LOGGED_UNEVEN: {
        "loading": lambda rng: np.log2(intensities(rng, loading=0.3)),
        "in log10": lambda rng: np.log10(intensities(rng, loading=0.3)).round(2),
        "zero for missing": lambda rng: np.log2(1 + np.nan_to_num(censored(intensities(rng, loading=0.4)))),
    },
    Scale.READY: {
        "centred": lambda rng: rng.normal(size=(60, 400)),
        "log intensities": lambda rng: np.log2(intensities(rng)),
        "a strong signal": lambda rng: rng.normal(
            rng.normal(8, 2, 100) + 3 * np.outer(Y, np.arange(100) < 10)
        ),
        "few logs": lambda rng: rng.normal(4.5, 1, (60, 20)).clip(0),
        "betas": lambda rng: rng.beta(*rng.choice([0.5, 8], (2, 400)), (60, 400)),
        "percent methylated": lambda rng: 100 * rng.beta(*rng.choice([0.5, 8], (2, 400)), (60, 400)),
        "genotypes": lambda rng: rng.binomial(2, rng.uniform(0.01, 0.5, 400), (60, 400)),
        "dosages": lambda rng: (rng.binomial(2, 0.2, (60, 400)) + rng.normal(0, 0.05, (60, 400))).clip(0, 2),
        "mutations": lambda rng: rng.random((60, 400)) < 0.02,
        "mutations by gene": lambda rng: rng.poisson(
            rng.lognormal(-2, 1, 400) * rng.lognormal(0, 0.7, (60, 1))
        ),
        "ratings": lambda rng: (rng.normal(3, 3, (60, 1)) + rng.normal(0, 2, (60, 40))).round().clip(0, 10),
        "ct values": lambda rng: rng.normal(rng.uniform(18, 35, 96), 1.5, (60, 96)),
        "clinical": clinical,
        "whole clinical": lambda rng: clinical(rng, 0),
        "a few columns": lambda rng: intensities(rng, p=6),
        "zeros": lambda rng: np.zeros((60, 400)),
        "nothing": lambda rng: np.full((60, 400), np.nan),
    },
}


@pytest.mark.parametrize(("scale", "name"), [(scale, name) for scale in TABLES for name in TABLES[scale]])
def test_each_kind_of_table_is_known(scale, name):
    for seed in range(5):
        X = np.asarray(TABLES[scale][name](np.random.default_rng(seed)), float)
        assert scale_of(X, np.arange(X.shape[1])) is scale


def decided(X, y=Y, **sections):
    settings = validate(sections)
    dataset, settings = decide(from_arrays(X, y, settings=settings.data), settings)
    return settings.preprocess, " ".join(dataset.notes)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_the_choice_is_plain_settings_and_needs_no_outcome(rng):
    X = counts(rng)
    dataset, settings = decide(
        replace(from_arrays(X, Y, settings=validate({}).data), outcome=None), validate({})
    )
    chosen = settings.preprocess
    assert (chosen.transform, chosen.offset, chosen.impute) == ("rarefy", None, "median")
    assert chosen.depth == pytest.approx(np.quantile(X.sum(axis=1), 0.25), rel=0.07)
    assert validate(settings.model_dump(mode="json")) == validate(settings.model_dump())
    assert decide(dataset, settings) == (dataset, settings)


def test_the_offset_follows_the_units(rng):
    X = closed(counts(rng, level=-1) * rng.lognormal(0, 1.5, (60, 400)), 100)
    assert decided(X)[0].offset == pytest.approx(100 * decided(X / 100)[0].offset)
    assert 0.005 < np.mean(X[X > 0] < decided(X)[0].offset) < 0.04


@pytest.mark.parametrize("logged", [False, True])
def test_low_values_stand_in_only_where_the_faint_ones_are_missing(rng, logged):
    X = np.log2(intensities(rng)) if logged else intensities(rng)
    assert decided(censored(X))[0].impute == "low"
    assert decided(lost_at_random(rng, censored(X), 0.03))[0].impute == "low"
    assert decided(lost_at_random(rng, X))[0].impute == "median"
    assert decided(lost_at_random(rng, X, rng.uniform(0, 0.5, 400)))[0].impute == "median"


def test_one_absent_protein_is_evidence_and_a_test_that_was_not_ordered_is_not(rng):
    for X, expected in ((lost_at_random(rng, intensities(rng), 0.05), "low"), (clinical(rng), "median")):
        X[Y == 0, 0] = np.nan
        assert decided(X)[0].impute == expected


def test_clinical_columns_among_counts_stay_as_given(rng):
    X = pd.DataFrame(counts(rng)).add_prefix("g")
    X = X.assign(
        Age=rng.integers(30, 80, 60),
        z=rng.normal(size=60),
        site=["a", "b", "c"] * 20,
        t=-1.5 * Y - rng.random(60),
    )
    chosen, notes = decided(X, data={"covariates": ["t"], "strata": None})
    assert (chosen.transform, chosen.as_given) == ("rarefy", ("Age", "z"))
    assert "'Age', 'z' seem" in notes
    assert decided(X.drop(columns=["z", "t"]), preprocess={"transform": "log_cpm"})[0].as_given == ()


def test_each_block_is_judged_on_the_samples_that_have_it(rng):
    blocks = {"rna": counts(rng), "protein": censored(intensities(rng)), "lipid": intensities(rng)}
    blocks["lipid"][:25] = blocks["rna"][50:] = np.nan
    chosen, notes = decided(blocks)
    assert chosen.transform == {"rna": "rarefy", "protein": "log_offset", "lipid": "log_offset"}
    assert chosen.impute == {"rna": "median", "protein": "low", "lipid": "median"}
    assert "The values of 'rna' look like raw counts" in notes
    stated = {"rna": "log_cpm", "protein": "auto", "lipid": "none"}
    chosen = decided(blocks, preprocess={"transform": stated})[0]
    assert chosen.transform == stated | {"protein": "log_offset"}
    assert [name for name, offset in chosen.offset.items() if offset] == ["protein"]


@pytest.mark.parametrize(
    ("preprocess", "message"),
    [
        ({"transform": {"rna": "log", "protien": "log"}}, "no block is 'protien'. Did you mean 'protein'"),
        ({"impute": {"rna": "low"}}, "has no value for 'protein'"),
        ({"transform": {"rna": "sqrt", "protein": "log"}}, "preprocess.transform.*'rarefy'"),
        ({"as_given": "agee"}, "no feature is 'agee'"),
        ({"depth": 0}, "preprocess.depth cannot be 0"),
    ],
)
def test_mistakes_are_named(rng, preprocess, message):
    with pytest.raises(InputError, match=message):
        decided({"rna": counts(rng), "protein": intensities(rng)}, preprocess=preprocess)


def test_a_custom_estimator_gets_the_values_as_given_and_is_asked_about_counts(rng):
    model = {"name": "sklearn"}
    chosen, _ = decided(censored(intensities(rng)), model=model)
    assert (chosen.transform, chosen.impute) == ("none", "median")
    with pytest.raises(InputError, match=r"raw counts.*Set preprocess\.transform"):
        decided(counts(rng), model=model)
    assert decided(counts(rng), model=model, preprocess={"transform": "rarefy"})[0].depth > 0
