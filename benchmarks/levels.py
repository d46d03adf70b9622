"""Tables that still carry depth or loading: logged ones, counts on a background, and small panels.

python -m benchmarks.levels [DATA_SETS [TABLE...]]
"""

import sys
from functools import partial

import numpy as np

from benchmarks.designs import is_significant
from benchmarks.preprocessing import N, Y, score, simulated
from palladio_ray.errors import InputError

FIRST_SEED = 3000  # the rules were chosen on lower ones


def amounts(rng, p, centre, spread, more, fold):
    """Cases have `more` times as much sample, and in them a few features are `fold` times as high."""
    mean = np.exp(rng.normal(centre, spread, p) + rng.normal(0, 0.25, (N, 1))) * np.where(Y, more, 1)[:, None]
    mean[:, : max(p // 50, 1)] *= np.where(Y, fold, 1)[:, None]
    return mean


def counts(rng, more, fold, p=1000, centre=0, spread=2):
    return rng.poisson(rng.gamma(5, amounts(rng, p, centre, spread, more, fold) / 5)).astype(float)


def intensities(rng, more, fold, p=400):
    return amounts(rng, p, 15, 1.5, more, fold) * rng.lognormal(0, 0.6, (N, p))


def per_million(X):
    return X / X.sum(axis=1, keepdims=True) * 1e6


def log_cpm(*design):
    return np.log2(1 + per_million(counts(*design))).round(4)


def voom(*design):
    X = counts(*design)
    return np.log2((X + 0.5) / (X.sum(axis=1, keepdims=True) + 1) * 1e6).round(4)


def log_tpm(rng, *design):
    return np.log2(1 + per_million(counts(rng, *design) / rng.lognormal(0.7, 0.7, 1000))).round(2)


def logged(*design, p=400):
    return np.log2(intensities(*design, p=p)).round(3)


def logged_with_gaps(*design):
    return np.where((X := logged(*design)) < np.quantile(X, 0.2), np.nan, X)


def z_scores(*design, p=400):
    return ((X := logged(*design, p=p)) - X.mean(axis=0)) / X.std(axis=0)


def on_background(rng, *design):
    return counts(rng, *design, p=400, centre=3) + rng.poisson(rng.lognormal(3, 0.2, 400), (N, 400))


def scaled_background(*design):
    return (per_million(on_background(*design)) / 10).round(2)


def with_negatives(rng, *design):
    """A background was subtracted, as by Affymetrix's first software."""
    return (intensities(rng, *design) / 2e4 + rng.normal(0, 60, (N, 400))).round()


# Each with how much more sample the cases have, and the fold change that measures power.
TABLES = {
    "log_cpm": (log_cpm, 3, 1.8),
    "voom": (voom, 3, 1.8),
    "log_tpm": (log_tpm, 3, 1.8),
    "log_tpm_slightly": (log_tpm, 1.8, 1.8),
    "logged": (logged, 1.8, 1.9),
    "logged_with_gaps": (logged_with_gaps, 1.8, 1.9),
    "background": (on_background, 1.8, 1.9),
    "background_slightly": (on_background, 1.2, 1.9),
    "scaled_background": (scaled_background, 1.8, 1.9),
    "with_negatives": (with_negatives, 1.8, 1.9),
    "z_scores": (z_scores, 1.8, 1.9),
    "30_z_scores": (partial(z_scores, p=30), 1.8, 2.3),
    "6_counts": (partial(counts, p=6, centre=5, spread=1), 1.8, 1.9),
    "30_intensities": (partial(intensities, p=30), 1.8, 2.3),
    "30_intensities_slightly": (partial(intensities, p=30), 1.2, 2.3),
    "30_logged": (partial(logged, p=30), 1.8, 2.3),
}


def study(name, seed, more, fold):
    """None if it stops."""
    try:
        return simulated(TABLES[name][0](np.random.default_rng([17, seed]), more, fold), seed)
    except InputError:
        return None


def cell(name, seeds, more, fold):
    run = [own for seed in seeds if (own := study(name, seed, more, fold))]
    stopped = f", {len(seeds) - len(run)} stop" * (len(run) < len(seeds))
    scored = f" ({np.mean([score(own, 4) for own in run]):.2f})" if run else ""
    return f"{sum(map(is_significant, run))} of {len(seeds)}{scored}{stopped}"


def main(count, names):
    print("| table | no biology | with biology | the same, evenly loaded |\n|---|---|---|---|")
    for name in names:
        _, more, fold = TABLES[name]
        seeds = range(FIRST_SEED, FIRST_SEED + count)
        some = seeds[: count // 5]
        cells = cell(name, seeds, more, 1), cell(name, some, more, fold), cell(name, some, 1, fold)
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 50, sys.argv[2:] or list(TABLES))
