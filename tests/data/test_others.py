"""Unused columns about the samples, and the columns that label features."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from palladio_ray.config.data import DataSettings
from palladio_ray.data import load_dataset
from palladio_ray.data.others import associations
from palladio_ray.dataset import Dataset, Variables
from palladio_ray.errors import InputError
from palladio_ray.outcomes import Regression, classified
from tests.support import cli, cli_json


def measured(outcome, groups=None, **others):
    study = Dataset(np.empty((len(outcome), 0)), outcome, (), Variables(), groups=groups, others=others)
    return {row["name"]: row for row in associations(study)}


def test_categories_against_classes_give_the_chi_squared_test():
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=300)
    stage = np.where(rng.random(300) < 0.2, y, rng.integers(4, size=300))
    chi2, _, freedom, _ = stats.chi2_contingency(pd.crosstab(y, stage))
    found = measured(classified(y, tuple("abc")), stage=stage)["stage"]
    assert found["p_value"] == pytest.approx(stats.chi2.sf(chi2 * 299 / 300, freedom))
    assert found["strength"] == pytest.approx(((chi2 / 300 - 6 / 299) / (2 - 6 / 299)) ** 0.5)


def test_numbers_count_by_rank_and_may_bend():
    rng = np.random.default_rng(0)
    age = rng.normal(size=200)
    y, gaps = age**2 + rng.normal(size=200), np.where(np.arange(200) < 50, np.nan, rng.normal(size=200))
    found = measured(Regression(y), age=age, skewed=np.exp(5 * age), gaps=gaps, same=np.ones(200))
    rank = stats.rankdata(age)
    r2 = np.corrcoef(np.polyval(np.polyfit(rank, y, 2), rank), y)[0, 1] ** 2
    assert (
        found["age"]["strength"]
        == found["skewed"]["strength"]
        == pytest.approx((1 - (1 - r2) * 199 / 197) ** 0.5)
    )
    assert [(name, row["linked"], row["n_samples"]) for name, row in found.items()][1:] == [
        ("skewed", True, 200),
        ("gaps", False, 150),
    ]


def test_a_subject_counts_once():
    y, age = np.arange(20) % 2, np.random.default_rng(0).normal(size=20)
    once, rows = measured(classified(y, ("a", "b")), age=age)["age"], np.repeat(np.arange(20), 4)
    repeated = measured(classified(y[rows], ("a", "b")), rows, age=age[rows])["age"]
    assert repeated["p_value"] == pytest.approx(once["p_value"])
    paired = measured(classified(np.arange(80) % 2, ("a", "b")), rows, age=age[rows])["age"]
    assert (paired["strength"], paired["p_value"]) == (0, 1)


def test_check_shows_the_unused_columns_of_every_file(tmp_path):
    rng, y = np.random.default_rng(0), np.arange(40) % 2
    ids = pd.Index([f"S{n}" for n in range(40)], name="sample")
    pd.DataFrame(rng.normal(size=(40, 6)), ids, [*"abcde", "rin"]).to_csv(tmp_path / "data.csv")
    age = [">90", *(50 + 20 * y + rng.integers(10, size=40))[1:]]
    labels = {"status": y, "age": age, "weight": rng.random(40), "remark": [f"seen {n}" for n in range(40)]}
    pd.DataFrame(labels, ids).to_csv(tmp_path / "labels.csv")
    taken = [f"{2001 + own}-01-{1 + n // 2:02}" for n, own in enumerate(y)]
    pd.DataFrame({"sex": rng.choice(["M", "F"], 40), "taken": taken}, ids).to_csv(tmp_path / "more.csv")
    sets = "target=status", "ignore=rin", "covariates=weight", "metadata=more.csv"
    command = "check", "--data", "data.csv", "--labels", "labels.csv", *(f"--set=data.{own}" for own in sets)
    found = {row["name"]: row["linked"] for row in cli_json(*command, cwd=tmp_path)["other_columns"]}
    assert found == {"age": True, "taken": True, "sex": False, "rin": False}
    text = cli(*command, cwd=tmp_path).stdout
    assert "sex" in text.partition("Other columns")[2].partition("Linked to the outcome")[0]


def test_a_second_column_labels_the_features(tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(3, 12))).rename(columns="S{}".format)
    about = {
        "Accession": ["P04637", "P38398", "Q00001"],
        "Gene names": ["TP53", "BRCA1", ""],
        "Kind": [*"xyz"],
    }
    pd.DataFrame(about).join(table).to_csv(tmp_path / "data.csv", index=False)
    pd.DataFrame({"sample": table.columns, "status": [0, 1] * 6}).to_csv(tmp_path / "labels.csv", index=False)

    def features(**keys):
        files = {"path": str(tmp_path / "data.csv"), "labels": str(tmp_path / "labels.csv")}
        return load_dataset(DataSettings(**files, **keys)).features

    assert features().names == tuple(about["Accession"])
    assert features().labels == {"P04637": "TP53", "P38398": "BRCA1"}
    assert features(feature_label="Kind", ignore="P04637").labels == {"P38398": "y", "Q00001": "z"}
    assert features(feature_label="none").labels == {}
    with pytest.raises(InputError, match="Did you mean 'Kind'"):
        features(feature_label="kin")
    path = tmp_path / "data.csv"
    path.write_text(path.read_text().replace("Gene names", "metabolite_identification"))
    assert features().labels == {"P04637": "TP53", "P38398": "BRCA1"}
