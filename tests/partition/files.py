import csv

import numpy as np


def clinic(folder, name="clinic", classes=("ill", "well"), levels=("never", "former", "current")):
    """60 patients, with ids that look like numbers, a nominal column and missing values."""
    rng = np.random.default_rng(len(name))
    with (folder / f"{name}.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "age", "dose", "smoking", "status"])
        for row in range(60):
            dose = "" if row % 9 == 4 else rng.random()
            writer.writerow(
                [
                    f"{99 - row:04}",
                    rng.integers(20, 90),
                    dose,
                    rng.choice(levels),
                    classes[row % len(classes)],
                ]
            )
    return folder / f"{name}.csv"


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
