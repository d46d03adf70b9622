"""Default sessions on the public data sets beside the checkout, against python-glmnet's published scores.

python -m benchmarks.accuracy
"""

import json
import tempfile

from benchmarks.harness import command
from benchmarks.omics import files

# python-glmnet 2.6.1 with the same settings, over 60 random splits.
REFERENCES = {
    "golub": 0.925,
    "alon_colon": 0.817,
    "singh_prostate": 0.938,
    "cervical_mirna_counts": 0.832,
    "alzheimer_csf": 0.809,
    "khan_srbct": 0.997,
    "riboflavin": 0.69,
    "labor_cytof": 0.30,
}
AS_GIVEN = ["--set=preprocess.transform=none", "--set=preprocess.impute=median"]  # as glmnet had them


def inputs(name):
    data, labels = files(name)
    flags = ["--data", data, "--labels", labels]
    if name == "labor_cytof":
        flags += ["--set", f"data.metadata={data.with_name('groups.csv')}", "--set", "data.groups=group"]
    return flags


if __name__ == "__main__":
    print("| data set | metric | score | glmnet | labels shuffled | p | signature | confirmed |")
    print("|---|---|---|---|---|---|---|---|")
    for name, reference in REFERENCES.items():
        with tempfile.TemporaryDirectory() as out:
            s = json.loads(command("run", *inputs(name), *AS_GIVEN, "--out", out, "--no-report", "--json"))
        scores = f"{s['score']:.3f} | {reference} | {s['permutation_score']:.3f} | {s['p_value']}"
        print(
            f"| {name} | {s['metric']} | {scores} | {len(s['signature'])} | {len(s['confirmed'])} |",
            flush=True,
        )
