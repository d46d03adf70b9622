"""Write a small simulated study, with planted features, for the demo and the examples.

    python examples/make_data.py FOLDER

expression.csv      60 samples x 1,000 genes; `planted_1` to `planted_10` are higher in cases
labels.csv          status: case or control
panel.csv           30 proteins x 54 of those samples; `planted_1` to `planted_3` are higher in cases
subtypes.csv        subtype: three classes, marked by `marker_1` to `marker_12`
cohort.csv          40 new samples of the same study, with cohort_labels.csv
responses.csv       drug_1 to drug_12, of which the first three follow the status
follow_up.csv       OS_MONTHS, OS_STATUS and age, which `planted_1` to `planted_5` of tumours.csv foretell
visits.csv          30 patients x 3 visits x 300 proteins, with visit_outcomes.csv (score, patient, age)
clinic.csv          150 patients with numeric and nominal columns, some missing; outcome: diagnosis
probabilities.csv   a classifier's output: actual, p_A, p_B, p_C, in sequences of 4 rows
"""

import csv
import sys
from pathlib import Path

import numpy as np

rng = np.random.default_rng(2016)
folder = Path(sys.argv[1])
folder.mkdir(parents=True, exist_ok=True)


def write(name, **columns):
    with (folder / name).open("w", newline="") as file:
        csv.writer(file).writerows([columns, *zip(*columns.values(), strict=True)])


def names(prefix, count):
    return [f"{prefix}{number}" for number in range(1, count + 1)]


def study(data_file, labels_file, samples):
    case = np.arange(len(samples)) % 2
    subtype = np.arange(len(samples)) % 3
    values = rng.normal(8, 1, (1000, len(samples)))
    values[:10] += 1.3 * case
    values[10:22] += 1.6 * (np.arange(12)[:, None] % 3 == subtype)
    genes = [*names("planted_", 10), *names("marker_", 12), *names("gene_", 978)]
    write(data_file, sample=samples, **dict(zip(genes, values.round(3), strict=True)))
    write(labels_file, sample=samples, status=np.array(["control", "case"])[case])
    return np.array(["basal", "luminal", "mixed"])[subtype]


write("subtypes.csv", sample=names("S", 60), subtype=study("expression.csv", "labels.csv", names("S", 60)))
study("cohort.csv", "cohort_labels.csv", names("N", 40))

patient = np.repeat(np.arange(30), 3)
proteins = rng.normal(size=(300, 30))[:, patient] + rng.normal(size=(300, 90))
age = rng.integers(40, 80, 30)[patient]
score = 0.05 * age + proteins[:4].sum(axis=0) + rng.normal(size=90)
named = zip([*names("planted_", 4), *names("protein_", 296)], proteins.round(3), strict=True)
write("visits.csv", sample=names("V", 90), **dict(named))
patients = np.array(names("P", 30))[patient]
write("visit_outcomes.csv", sample=names("V", 90), score=score.round(2), patient=patients, age=age)

ill = rng.random(150) < 0.35
write(
    "clinic.csv",
    sample=names("C", 150),
    age=rng.normal(55 + 8 * ill, 10).round(),
    glucose=np.where(rng.random(150) < 0.05, "", rng.normal(5.5 + ill, 0.8).round(1).astype(str)),
    smoking=np.where(rng.random(150) < 0.2 + 0.3 * ill, "current", rng.choice(["never", "former"], 150)),
    diagnosis=np.where(ill, "disease", "healthy"),
)

state = np.repeat(rng.integers(3, size=60), 4)
odds = np.exp(rng.normal(size=(3, 240)) + 1.5 * (np.arange(3)[:, None] == state))
write(
    "probabilities.csv",
    sequence=np.repeat(names("Q", 60), 4),
    actual=np.array(["A", "B", "C"])[state],
    **dict(zip(["p_A", "p_B", "p_C"], (odds / odds.sum(axis=0)).round(4), strict=True)),
)

panel = rng.normal(5, 1, (54, 30))
panel[:, :3] += 1.5 * (np.arange(54)[:, None] % 2)
measured = dict(zip(names("S", 54), panel.round(3), strict=True))
write("panel.csv", protein=[*names("planted_", 3), *names("protein_", 27)], **measured)

tumours, age = rng.normal(size=(500, 150)), rng.integers(40, 80, 150)
log_hazard = np.array([0.7, 0.7, 0.7, -0.7, -0.7]) @ tumours[:5] + 0.03 * (age - 60)
death, last_seen = rng.exponential(40 * np.exp(-log_hazard)), rng.uniform(24, 120, 150)
named = zip([*names("planted_", 5), *names("gene_", 495)], tumours.round(3), strict=True)
write("tumours.csv", sample=names("T", 150), **dict(named))
write(
    "follow_up.csv",
    sample=names("T", 150),
    OS_MONTHS=np.minimum(death, last_seen).round(1),
    OS_STATUS=np.where(death < last_seen, "1:DECEASED", "0:LIVING"),
    age=age,
)

responses = rng.normal(size=(12, 60)) + 3 * np.outer(np.arange(12) < 3, np.arange(60) % 2)
write(
    "responses.csv", sample=names("S", 60), **dict(zip(names("drug_", 12), responses.round(2), strict=True))
)
