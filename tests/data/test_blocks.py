"""Several files of features, joined by sample id."""

import json
import tomllib

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from palladio_ray.config import load_settings
from palladio_ray.config.data import DataSettings
from palladio_ray.data import from_arrays, load_dataset, load_study
from palladio_ray.data.template import config_text
from palladio_ray.errors import InputError
from palladio_ray.filesystem import Folder
from palladio_ray.session.cluster.job import Submission, session_command
from palladio_ray.session.inputs import copy_inputs
from palladio_ray.session.steps import RunOptions
from palladio_ray.store.snapshot import Snapshot, write_snapshot

IDS = pd.Index([f"S{i:02}" for i in range(16)], name="sample")
RNG = np.random.default_rng(0)
RNA = pd.DataFrame(RNG.normal(size=(16, 4)).round(3), IDS, ["TP53", "EGFR", "MYC", "KRAS"])
PROTEIN = pd.DataFrame(RNG.normal(size=(16, 3)).round(3), IDS, ["CRP", "TP53", "IL6"])
Y = pd.Series(["case", "control"] * 8, IDS, name="status")
NAMES = ("rna:TP53", "EGFR", "MYC", "KRAS", "CRP", "protein:TP53", "IL6")


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    RNA.to_csv("rna.csv")
    PROTEIN.to_csv("protein.csv")
    Y.to_csv("labels.csv")


def load(*data, labels="labels.csv", given=()):
    data = data or ("rna.csv", "protein.csv")
    return load_dataset(load_settings(data=data, labels=labels, assignments=given).data)


def assert_holds(dataset, *frames):
    expected = pd.concat(frames, axis=1).loc[list(dataset.samples)]
    np.testing.assert_array_equal(dataset.X, expected)
    assert [dataset.outcome.classes[code] for code in dataset.y] == Y[list(dataset.samples)].tolist()


def test_each_file_has_its_own_format_orientation_and_order():
    PROTEIN[::-1].T.rename_axis("protein").to_csv("p.tsv.gz", sep="\t", decimal=",")
    RNA.to_parquet("rna.parquet")
    dataset = load("rna.parquet", "protein=p.tsv.gz")
    assert_holds(dataset, RNA, PROTEIN)
    assert dataset.features.names == NAMES
    assert dataset.features.blocks == {"rna": 4, "protein": 3}
    assert dataset.columns.block.tolist() == [0] * 4 + [1] * 3
    assert dataset.fingerprint == load().fingerprint


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.permutations(range(16)), st.permutations(range(16)), st.integers(10, 16), st.integers(10, 16))
def test_frames_are_joined_as_pandas_joins_them(first, second, n_first, n_second):
    blocks = {"rna": RNA.iloc[first[:n_first]], "protein": PROTEIN.iloc[second[:n_second]]}
    dataset = from_arrays(blocks, Y, groups=pd.Series(np.arange(16) // 2, IDS), settings=DataSettings())
    assert_holds(dataset, *blocks.values())
    assert set(dataset.samples) == {*blocks["rna"].index, *blocks["protein"].index}
    expected = [[sample in block.index for block in blocks.values()] for sample in dataset.samples]
    assert dataset.measured.tolist() == expected
    assert len(set(zip(dataset.groups, IDS.get_indexer(dataset.samples) // 2, strict=True))) == len(
        set(dataset.groups)
    )


def test_arrays_are_paired_by_position_and_a_dict_of_columns_stays_one_table():
    X = {"rna": RNA.to_numpy(), "protein": PROTEIN.to_numpy()}
    dataset = from_arrays(X, Y.to_numpy(), settings=DataSettings())
    np.testing.assert_array_equal(dataset.X, np.hstack([RNA, PROTEIN]))
    assert dataset.features.names[2:5] == ("rna:x2", "x3", "protein:x0")
    assert not from_arrays(RNA.to_dict("list"), Y.to_numpy(), settings=DataSettings()).features.blocks
    with pytest.raises(InputError, match=r"X\['protein'\] has 15 samples"):
        from_arrays(X | {"protein": X["protein"][1:]}, Y.to_numpy(), settings=DataSettings())
    with pytest.raises(InputError, match="different orders"):
        from_arrays({"rna": RNA, "protein": PROTEIN[::-1]}, Y.to_numpy(), settings=DataSettings())


def test_an_empty_row_and_no_row_both_lack_the_block(tmp_path):
    RNA[1:].to_csv("rna.csv")
    PROTEIN[:-2].reindex(IDS[:-1]).to_csv("protein.csv")
    pd.DataFrame({"age": np.arange(16) ** 2 + 0.5}, IDS).to_csv("ages.csv")
    dataset = load(given=["data.metadata=ages.csv", "data.covariates=age", "data.curves=none"])
    assert dataset.lacking == {"rna": ("S00",), "protein": ("S14", "S15")}
    assert_holds(dataset, RNA[1:], PROTEIN[:-2], pd.read_csv("ages.csv", index_col=0))
    assert np.bincount(dataset.patterns).tolist() == [13, 2, 1]
    assert not any("Left out" in note for note in dataset.notes)
    write_snapshot(folder := Folder(tmp_path / "stored"), dataset)
    stored = Snapshot(folder).dataset(dataset.fingerprint)
    assert (stored.lacking, stored.features) == (dataset.lacking, dataset.features)


@pytest.mark.parametrize("holder", ["rna", "protein"])
def test_the_outcome_may_be_in_a_block(holder):
    for name, block in (("rna", RNA), ("protein", PROTEIN)):
        (block.join(Y) if name == holder else block[::-1].T).to_csv(f"{name}.csv")
    dataset = load(labels=None)
    assert_holds(dataset, RNA, PROTEIN)
    assert dataset.features.names == NAMES


@pytest.mark.parametrize("spelled", [Y.str.upper(), (Y == "case") * 1])
def test_blocks_that_both_have_the_outcome_must_agree(spelled):
    RNA.assign(status=Y).to_csv("rna.csv")
    PROTEIN.assign(status=spelled)[:2:-1].to_csv("protein.csv")
    assert load(labels=None).features.names == NAMES
    PROTEIN.assign(status=spelled.mask(IDS == "S04", spelled["S05"]))[:2:-1].to_csv("protein.csv")
    with pytest.raises(InputError, match=r"disagree on 'status' for 'S04': 'S04' is 'case' in rna\.csv"):
        load(labels=None)


def test_ids_that_are_spelled_otherwise_in_one_block_are_joined_through_the_labels():
    for name, frame in (("rna", RNA), ("labels", Y)):
        frame.rename(lambda own: f"1-{own}").to_csv(f"{name}.csv")
    PROTEIN[::-1].rename(lambda own: f"X1.{own}").T.to_csv("protein.csv")
    dataset = load()
    np.testing.assert_array_equal(dataset.X, np.hstack([RNA, PROTEIN]))
    assert any("'X1.S15' is '1-S15'" in note for note in dataset.notes)


def test_a_copy_of_the_outcome_is_left_out_of_any_block():
    PROTEIN.assign(copy=(Y == "case") * 1, sex=list("FFMM") * 4).to_csv("protein.csv")
    dataset = load()
    assert dataset.features.blocks == {"rna": 4, "protein": 4}
    assert dataset.features.levels == {"sex": ("F", "M")}
    assert dataset.features.block_columns == {"rna": slice(0, 4), "protein": slice(4, 9)}


@pytest.mark.parametrize(
    ("setting", "names"),
    [
        ("data.ignore=CRP", "rna:TP53 EGFR MYC KRAS protein:TP53 IL6"),
        ("data.ignore=TP53", "EGFR MYC KRAS CRP IL6"),
        ("data.ignore=rna:TP53", "EGFR MYC KRAS CRP TP53 IL6"),
        ("data.keep=IL*", "TP53 EGFR MYC KRAS IL6"),
        ("data.blocks.rna.keep=MYC", "MYC CRP TP53 IL6"),
    ],
)
def test_a_pattern_holds_for_the_blocks_that_it_is_meant_for(setting, names):
    assert load(given=[setting]).features.names == tuple(names.split())


def test_two_sheets_of_a_workbook_are_two_blocks():
    with pd.ExcelWriter("both.xlsx") as book:
        RNA.to_excel(book, sheet_name="A")
        PROTEIN.to_excel(book, sheet_name="B")
    sheets = ["data.blocks.rna.sheet=A", "data.blocks.protein.sheet=B"]
    assert load("rna=both.xlsx", "protein=both.xlsx", given=sheets).fingerprint == load().fingerprint


@pytest.mark.parametrize(
    ("data", "setting", "message"),
    [
        (("rna.csv", "other/rna.tsv"), "seed=0", "both be the block 'rna'"),
        (("a=rna.csv", "b=rna.csv"), "seed=0", "'a' and 'b' are both rna.csv"),
        (("early.csv", "late.csv"), "seed=0", "shares no sample with the others"),
        (("rna.csv", "typo.csv"), "seed=0", "ids do not match"),
        ((), "data.ignore=TP54", "TP54"),
        ((), "data.blocks.protien.sheet=A", "no block 'protien'"),
        ((), "data.blocks.rna.target=A", "cannot set target"),
        ((), "data.blocks.rna.samples_on=up", "blocks.rna.samples_on"),
    ],
)
def test_a_mistake_is_named(data, setting, message):
    RNA[:8].to_csv("early.csv")
    RNA[8:].to_csv("late.csv")
    PROTEIN.rename({"S03": "T3"}).to_csv("typo.csv")
    with pytest.raises(InputError, match=message):
        load(*data, given=[setting])


def test_a_file_with_an_equals_sign_in_its_name_is_still_a_file():
    RNA.to_csv("day=1.csv")
    assert load("day=1.csv").features.names == tuple(RNA)
    assert load("rna=rna.csv").fingerprint == load("rna.csv").fingerprint


def test_the_config_of_init_reads_the_same_blocks_from_elsewhere(tmp_path, monkeypatch):
    PROTEIN.T.to_csv("protein.csv")
    given = load_settings(data=["rna.csv", "protein.csv"], labels="labels.csv")
    study = load_study(given.data)
    text = config_text(given, study, str(tmp_path))
    assert tomllib.loads(text)["data"]["path"] == {"rna": "rna.csv", "protein": "protein.csv"}
    (tmp_path / "study.toml").write_text(text)
    monkeypatch.chdir("/")
    assert (
        load_dataset(load_settings(str(tmp_path / "study.toml")).data).fingerprint
        == study.dataset.fingerprint
    )


def test_every_block_is_copied_to_the_session_and_sent_with_a_job(tmp_path):
    (tmp_path / "other").mkdir()
    PROTEIN.to_csv("other/rna.csv")
    typed = ["data.path.rna=rna.csv", "data.path.protein=other/rna.csv"]
    given, folder = load_settings(labels="labels.csv", assignments=typed), Folder(tmp_path / "session")
    copy_inputs(folder, given, None)
    assert (folder / "input").sizes().keys() == {"rna.csv", "protein-rna.csv", "labels.csv"}
    command = session_command(folder, Submission(None, typed, RunOptions()), given, None, reads=True)
    assert "other/" not in json.dumps(command.arguments)
    for name, content in command.files.items():
        Folder(tmp_path).write(name, content)
    sent = [
        argument.removeprefix("--set=") for argument in command.arguments if argument.startswith("--set=")
    ]
    assert load_dataset(load_settings(assignments=sent).data).fingerprint == load().fingerprint
