"""How often the verdict is "significant": on noise (its false-positive rate), and on a planted signal.

The samples are independent here; `benchmarks.designs` has the other designs.

python -m benchmarks.verdict [DATA_SETS [DESIGN...]]
"""

import sys

import numpy as np
from joblib import Parallel, delayed
from sklearn.model_selection import StratifiedKFold, StratifiedShuffleSplit

from benchmarks.glmnet_peer import peer_experiment
from benchmarks.simulation import mean_and_error, session_summary

N, P, PLANTED = 40, 1000, 20


def plain(rng, signal, cases=N // 2, shift=0.7):
    y = (np.arange(N) < cases).astype(int)
    X = rng.normal(size=(N, P))
    X[:, :PLANTED] += signal * shift * y[:, None]
    return X, y, {}


def unbalanced(rng, signal):
    return plain(rng, signal, cases=10)


def dobscv(rng, signal):
    X, y, _ = plain(rng, signal)
    return X, y, {"experiments": {"method": "dobscv"}, "cv": {"method": "dobscv"}}


def filtered(rng, signal):
    X, y, _ = plain(rng, signal)
    return X, y, {"preprocess": {"filter": "univariate", "keep": 50}}


DESIGNS = {f.__name__: f for f in (plain, unbalanced, dobscv, filtered)}
WITH_KS = ("plain", "unbalanced")


def ours(name, signal, seed):
    X, y, options = DESIGNS[name](np.random.default_rng([seed, signal]), signal)
    experiments = {"permutation": 100 * (name in WITH_KS), **options.pop("experiments", {})}
    summary = session_summary(X, y, seed=seed, experiments=experiments, significance={"decoys": 0}, **options)
    return summary["significant"], name in WITH_KS and summary["ks_p_value"] < 0.05, summary["score"]


def glmnet_loop(seed):
    """The same test on the same planted data, with scikit-learn's splitters and python-glmnet."""
    X, y, _ = plain(np.random.default_rng([seed, True]), True)
    state = np.random.RandomState(seed)

    def mean_score(splitter, y):
        scores = []
        for train, test in splitter.split(X, y):
            folds = np.empty(len(train), dtype=int)
            for fold, (_, held) in enumerate(
                StratifiedKFold(5, shuffle=True, random_state=state).split(train, y[train])
            ):
                folds[held] = fold
            right = peer_experiment(X, train, y[train], folds, test).predicted == y[test]
            scores.append((right[y[test] == 0].mean() + right[y[test] == 1].mean()) / 2)
        return np.mean(scores)

    observed, as_good = mean_score(StratifiedShuffleSplit(100, test_size=0.25, random_state=state), y), 0
    for _ in range(99):
        null = mean_score(StratifiedKFold(4, shuffle=True, random_state=state), state.permutation(y))
        as_good += null >= observed - 1e-12
        if (1 + as_good) / 100 > 0.05:
            return False
    return True


def main(count, names):
    print("| design | false positives | power | score on noise | KS p < 0.05: on noise | on signal |")
    print("|---|---|---|---|---|---|")
    with Parallel(n_jobs=-1) as parallel:
        for name in names:
            if name == "glmnet":
                power = parallel(delayed(glmnet_loop)(seed) for seed in range(count))
                print(f"| plain, in a glmnet loop | | {mean_and_error(power)} | | | |", flush=True)
                continue
            # Power needs the full count only where it is compared with the glmnet loop's.
            noise, signal = (
                np.transpose(parallel(delayed(ours)(name, signal, seed) for seed in range(sets)))
                for signal, sets in ((False, count), (True, count if name == "plain" else count // 4))
            )
            ks = [mean_and_error(column[1]) if name in WITH_KS else "" for column in (noise, signal)]
            cells = mean_and_error(noise[0]), mean_and_error(signal[0]), f"{noise[2].mean():.3f}", *ks
            print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200, sys.argv[2:] or [*DESIGNS, "glmnet"])
