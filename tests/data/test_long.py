"""Tables with a row for each measurement, against pandas' pivot."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from palladio_ray.config import load_settings
from palladio_ray.config.data import DataSettings
from palladio_ray.data import from_arrays, load_dataset, read_table
from palladio_ray.errors import InputError
from tests.data.forms import lines, load, write
from tests.data.test_meaning import LABELS, X, noted

LONG = "sample,gene,value / s1,a,1.5 / s1,b,2 / s2,a,3 / s2,b,4 / s3,a,5 / s3,b,6.5 / s4,a,7 / s4,b,8"
COLUMNS = {"sample": "who", "feature": "what", "value": "x"}


def frame(n_samples, n_features, seed=0):
    rng = np.random.default_rng(seed)
    sample, feature = np.divmod(np.arange(n_samples * n_features), n_features)
    return pd.DataFrame(
        {
            "who": [f"s{n}" for n in sample],
            "what": [f"g{n}" for n in feature],
            "x": rng.normal(size=len(sample)).round(4),
            "status": np.where(sample % 2, "case", "control"),
        }
    )


@given(
    st.integers(2, 12), st.integers(2, 12), st.integers(0, 99), st.sampled_from(["csv", "parquet", "xlsx"])
)
@settings(max_examples=40)
def test_any_order_gaps_and_replicates_give_what_pandas_gives(tmp_path, monkeypatch, n, p, seed, form):
    monkeypatch.setattr("palladio_ray.data.tables.source.BLOCK_BYTES", 23)
    monkeypatch.setattr("palladio_ray.data.formats.parquet.FIRST_ROWS", 2)
    rows = pd.concat([frame(n, p, seed), frame(n, p, seed + 1)]).sample(frac=0.6, random_state=seed)
    rows.iloc[1::7, 2] = np.nan
    path = tmp_path / f"x.{form}"
    {"csv": rows.to_csv, "parquet": rows.to_parquet, "xlsx": rows.to_excel}[form](path, index=False)
    table = read_table(str(path), DataSettings(long=COLUMNS | {"repeats": "mean"}))
    assert (list(table.row_names), list(table.names)) == (list(rows.who.unique()), list(rows.what.unique()))
    expected = rows.groupby(["who", "what"]).x.mean().unstack().loc[rows.who.unique(), rows.what.unique()]
    np.testing.assert_allclose(table.values, expected, rtol=1e-12)
    assert table.annotations.strings(0) == list(rows.drop_duplicates("who").status)


@pytest.mark.parametrize(
    ("data", "more"),
    [
        (LONG, {}),
        (LONG.replace("sample,gene,value", "Patient ID,Analyte,Concentration"), {}),
        (LONG.replace(",", ";").replace(".", ","), {}),
        (LONG.replace("sample,gene,value", "who,what,x"), {"long": COLUMNS}),
        (LONG.partition(" / ")[2], {"long": {"sample": "V1", "feature": "V2", "value": "V3"}}),
        (f"{LONG} / s1,a,1.5 / s2,b,NA", {}),
        (f"{LONG.replace('s4,b,8', 's4,b,7')} / s4,b,9", {"long": {"repeats": "mean"}}),
        (f"{LONG} / QC_1,a,1 / QC_1,a,2", {}),
    ],
)
def test_a_long_table_is_its_wide_one(study, data, more):
    dataset = study(data, LABELS, **more)
    assert (dataset.X.tolist(), dataset.features.names, dataset.y.tolist()) == (X, ("a", "b"), [0, 1, 0, 1])
    assert noted(dataset, "is a long table")


@pytest.mark.parametrize(
    ("data", "more", "message"),
    [
        (f"{LONG} / s1,a,9", {}, r"'s1' and 'a'.*data\.long\.repeats"),
        (f"{LONG} / ,a,9", {}, "without a 'sample'"),
        (LONG.replace("6.5", "<LOD"), {}, r"'b' for 's3' is '<LOD'.*data\.missing"),
        (LONG, {"long": {"value": "values"}}, "Did you mean 'value'"),
        (LONG, {"long": {"feature": "sample"}}, "one column twice"),
        (LONG, {"long": "none"}, "repeated sample ids"),
        (LONG.replace(" / ", ",1 / ").replace("value,1", "tpm,count") + ",1", {}, '"tpm" or "count"'),
    ],
)
def test_what_is_in_doubt_is_asked(study, data, more, message):
    with pytest.raises(InputError, match=message):
        study(data, LABELS, **more)


def test_counts_that_leave_out_their_zeros(study):
    counts = "sample,taxon,count / s1,a,1 / s1,b,2 / s2,a,3 / s2,b,1 / s3,a,5 / s3,b,2 / s4,b,8"
    with pytest.raises(InputError, match=r"data\.long\.absent"):
        study(counts, LABELS)
    assert study(counts, LABELS, long={"absent": "zero"}).X[3].tolist() == [0, 8]
    assert np.isnan(study(counts, LABELS, long={"absent": "missing"}).X[3, 0])


def test_unknown_names_are_asked_for_and_never_read_as_many_samples(tmp_path):
    frame(12, 30).to_csv(path := tmp_path / "x.csv", index=False)
    with pytest.raises(InputError, match='sample = "who", feature = "what", value = "x"'):
        load(path)
    typed = [f"data.long.{key}={name}" for key, name in COLUMNS.items()]
    assert load_dataset(load_settings(data=str(path), assignments=typed).data).X.shape == (12, 30)


@pytest.mark.parametrize("names", [("who", "what"), ("patient", "name"), ("Mouse", "Target")])
def test_so_is_a_panel_of_few_assays(tmp_path, names):
    rows = frame(12, 4).rename(columns=dict(zip(("who", "what"), names, strict=True)))
    rows.assign(age=np.repeat(range(40, 52), 4)).to_csv(path := tmp_path / "x.csv", index=False)
    with pytest.raises(InputError, match='sample = "{}", feature = "{}", value = "x" '.format(*names)):
        load(path, target="status")


def test_visits_at_which_several_things_are_measured_are_samples(tmp_path):
    rows = frame(12, 4).set_axis(["patient", "visit", "x", "status"], axis=1)
    rows.assign(z=rows.x[::-1].to_numpy()).to_csv(path := tmp_path / "x.csv", index=False)
    assert len(load(path).samples) == 48


def test_a_qpcr_export(tmp_path):
    rows = frame(12, 4).set_axis(["Sample Name", "Target Name", "CT", "status"], axis=1)
    assert load(write(tmp_path / "x.csv", rows.to_csv(index=False))).X.shape == (12, 4)


@pytest.mark.parametrize("block", [200, 2**20])
def test_a_control_on_every_plate_leaves_the_others_their_plates(tmp_path, monkeypatch, block):
    monkeypatch.setattr("palladio_ray.data.tables.source.BLOCK_BYTES", block)
    rows = frame(14, 4).assign(PlateID=np.repeat([*"AAAAAAABBBBBBB"], 4))
    rows.loc[rows.who.isin(["s0", "s13"]), ["who", "status"]] = "CONTROL_SAMPLE", ""
    dataset = load(write(tmp_path / "x.csv", rows.to_csv(index=False)), long=COLUMNS, strata="PlateID")
    assert dataset.strata.tolist() == [0] * 6 + [1] * 6


def test_a_column_that_varies_within_a_sample_is_no_outcome(tmp_path):
    rows = frame(6, 4)
    rows.loc[[1, 2, 3, 4], "status"] = ""  # stated once is enough
    rows.to_csv(path := tmp_path / "x.csv", index=False)
    assert load(path, long=COLUMNS).y.tolist() == [0, 1] * 3
    rows.loc[7, "status"] = "control"
    rows.to_csv(path, index=False)
    with pytest.raises(InputError, match="'status' differs among the rows of 's1'"):
        load(path, long=COLUMNS, target="status")


def test_a_protein_on_several_panels_is_several_features(study):
    rows = [
        (f"s{n}", *own, f"{n}.5")
        for n in range(1, 5)
        for own in (("O1", "IL6"), ("O2", "IL6"), ("O3", "TNF"))
    ]
    data = lines([("SampleID", "OlinkID", "Assay", "NPX"), *rows])
    for more in ({}, {"long": {"sample": "SampleID", "feature": "Assay", "value": "NPX"}}):
        assert study(data, LABELS, **more).features.names == ("IL6 (O1)", "IL6 (O2)", "TNF")


def test_a_first_block_that_holds_one_feature_only(tmp_path, monkeypatch):
    monkeypatch.setattr("palladio_ray.data.tables.source.BLOCK_BYTES", 6000)
    rows = frame(400, 3).sort_values("what", kind="stable").set_axis(["sample", "gene", "value", "y"], axis=1)
    assert load(write(tmp_path / "x.csv", rows.to_csv(index=False))).X.shape == (400, 3)


def test_wide_tables_with_such_names_stay_wide(study):
    data = "sample,gene,count / s1,KRAS,1 / s2,TP53,2 / s3,KRAS,3 / s4,TP53,7"
    assert study(data, LABELS).features.names == ("gene", "count")


def test_a_long_data_frame():
    rows = frame(6, 4)
    dataset = from_arrays(rows, "status", settings=DataSettings(long=COLUMNS))
    assert (dataset.X.ravel().tolist(), dataset.y.tolist()) == (rows.x.tolist(), [0, 1] * 3)


def test_the_limit_on_cells_holds_for_the_wide_table(tmp_path):
    path = write(tmp_path / "x.csv", "who,what,x\n" + "".join(f"s{n},g{n},1\n" for n in range(50_000)))
    with pytest.raises(InputError, match="2,000,000,000 cells"):
        load(path, long=COLUMNS)
