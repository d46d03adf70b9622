"""How often pooled cells show a signal: python -m benchmarks.pooled_errors [STUDIES]

40 donors, each with an expression level of their own for each of 300 genes, and sparse cells. In a real
study, ten genes are twice as high in cases.
"""

import sys

import numpy as np
import pandas as pd

from benchmarks.simulation import mean_and_error, session_summary

DONORS, GENES = 40, 300
# The median number of cells of a control and of a case, and the spread of its logarithm among donors.
DESIGNS = {
    "50 cells each": (50, 50, 0.0),
    "about 7 to 370 cells, whatever the outcome": (50, 50, 1.0),
    "cases have 3 times as many": (30, 90, 0.5),
    "cases have 10 times as many": (15, 150, 0.5),
}
ONLY_THE_VERDICT = {
    "experiments": {"regular": 20, "permutation": 0, "panels": [], "learning": []},
    "significance": {"relabellings": 19, "decoys": 0},
}


def significant(design: tuple[int, int, float], fold: float, seed: int) -> bool:
    rng, case = np.random.default_rng(seed), np.arange(DONORS) % 2
    sizes = np.ceil(np.take(design, case) * rng.lognormal(0, design[2], DONORS)).astype(int)
    usual = rng.lognormal(-1.5, 1.5, GENES)
    rates = usual * rng.lognormal(0, 0.3, (DONORS, GENES)) * fold ** np.outer(case, np.arange(GENES) < 10)
    donor = np.arange(DONORS).repeat(sizes)
    counts = rng.poisson(rates[donor] * rng.lognormal(0, 0.4, (len(donor), 1)))
    cells = (
        pd.DataFrame(counts).add_prefix("g").assign(donor=[f"d{own}" for own in donor], status=case[donor])
    )
    return session_summary(cells, "status", data={"pool": "donor"}, **ONLY_THE_VERDICT)["significant"]


def main(studies: int = 100) -> None:
    print("| cells of a donor | noise called significant | power |\n|---|---|---|")
    for name, design in DESIGNS.items():
        noise = [significant(design, 1, seed) for seed in range(studies)]
        signal = [significant(design, 2, seed) for seed in range(studies // 5)]
        print(f"| {name} | {mean_and_error(noise)} | {mean_and_error(signal)} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
