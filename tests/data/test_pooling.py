"""Pseudobulk, against pandas' groupby."""

import gzip
import tracemalloc

import anndata
import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse
from hypothesis import given, settings
from hypothesis import strategies as st

from palladio_ray import InputError
from palladio_ray.config import load_settings, validate
from palladio_ray.config.data import DataSettings
from palladio_ray.data import from_arrays, load_dataset, read_table
from palladio_ray.data.formats import hdf5
from palladio_ray.data.tables import source
from palladio_ray.experiments.automatic import decide
from palladio_ray.filesystem import Folder
from palladio_ray.session import steps
from palladio_ray.session.use.predict import FinalModel
from tests.support import shared
from tests.support.studies import QUICK_FLAGS

GENES = [f"g{number}" for number in range(30)]


def atlas(n=900, donors=12, seed=0):
    """Counts, and what is known of each cell. The first three genes are higher in cases."""
    rng = np.random.default_rng(seed)
    donor, barcodes = rng.integers(donors, size=n), [f"AC{number}-1" for number in range(n)]
    obs = {
        "donor": [f"D{own:02}" for own in donor],
        "disease": np.where(donor % 2, "case", "control"),
        "cell_type": rng.choice(["B", "NK", "T"], n),
        "age": 30 + donor * 7 % 11,
        "mito": rng.random(n),
    }
    counts = rng.poisson(0.5 + np.outer(donor % 2, np.arange(len(GENES)) < 3))
    return pd.DataFrame(counts, barcodes, GENES), pd.DataFrame(obs, barcodes)


def h5ad(folder, counts, obs, layout=scipy.sparse.csr_matrix, name="cells.h5ad"):
    X = layout(counts.to_numpy(np.float32))
    anndata.AnnData(X, obs.copy(), pd.DataFrame(index=counts.columns)).write_h5ad(folder / name)
    return folder / name


def tenx(folder, counts):
    (folder := folder / "run").mkdir()
    with gzip.open(folder / "matrix.mtx.gz", "wb") as file:
        scipy.io.mmwrite(file, scipy.sparse.coo_array(counts.to_numpy().T))
    (folder / "features.tsv").write_text("".join(f"E{gene}\t{gene}\n" for gene in counts))
    (folder / "barcodes.tsv").write_text("\n".join(counts.index))
    return folder


def csv(folder, name, frame, ids="barcode"):
    frame.rename_axis(ids).to_csv(folder / name)
    return folder / name


def by_donor(folder, obs):
    return csv(folder, "donors.csv", obs.groupby("donor")[["disease"]].first()[::-1], "sample")


def load(path, **keys):
    keys = {key: str(own) if key in ("labels", "metadata") else own for key, own in keys.items()}
    return load_dataset(DataSettings(path=path if isinstance(path, dict) else str(path), **keys))


def assert_pooled(dataset, counts, obs, by=("donor",), how="sum"):
    key = obs[list(by)].agg(" + ".join, axis=1)
    wanted = counts.groupby(key).agg(how)
    assert (dataset.samples, dataset.features.names) == (tuple(wanted.index), tuple(wanted))
    np.testing.assert_allclose(dataset.X[:, : len(GENES)], wanted, rtol=0 if how == "sum" else 1e-6)
    assert np.array(dataset.outcome.classes)[dataset.y].tolist() == obs.disease.groupby(key).first().tolist()


def noted(dataset, words):
    return any(words in note for note in dataset.notes)


FORMS = {
    "CSR": lambda f, c, o: {"path": h5ad(f, c, o), "target": "disease"},
    "CSC": lambda f, c, o: {"path": h5ad(f, c, o, scipy.sparse.csc_matrix), "target": "disease"},
    "no outcome named": lambda f, c, o: {"path": h5ad(f, c, o.drop(columns="age"))},
    "groups named": lambda f, c, o: {
        "path": h5ad(f, c, o.rename(columns={"donor": "who"})),
        "target": "disease",
        "groups": "who",
    },
    "Seurat's name": lambda f, c, o: {
        "path": h5ad(f, c, o.rename(columns={"donor": "orig.ident"})),
        "target": "disease",
    },
    "labels by donor": lambda f, c, o: {
        "path": h5ad(f, c, o[["cell_type", "donor"]].rename(columns={"donor": "tube"})),
        "labels": by_donor(f, o),
    },
    "10x, labels by cell": lambda f, c, o: {
        "path": tenx(f, c),
        "labels": csv(f, "cells.csv", o[["donor", "disease"]][::-1]),
    },
    "10x, labels by donor": lambda f, c, o: {
        "path": tenx(f, c),
        "metadata": csv(f, "cells.csv", o[["donor", "cell_type"]][::-1]),
        "labels": by_donor(f, o),
    },
    "dense h5ad": lambda f, c, o: {"path": h5ad(f, c, o, np.array), "target": "disease", "pool": "donor"},
    "CSV": lambda f, c, o: {
        "path": csv(f, "all.csv", o[["donor", "disease", "cell_type"]].join(c)),
        "target": "disease",
        "pool": "donor",
    },
    "CSV, labels by donor": lambda f, c, o: {
        "path": csv(f, "all.csv", o[["donor", "cell_type"]].join(c)),
        "labels": by_donor(f, o),
        "ignore": "cell_type",
        "pool": "donor",
    },
    "CSV, cells in columns": lambda f, c, o: {
        "path": csv(f, "genes.csv", c.T, "gene"),
        "labels": csv(f, "cells.csv", o[["donor", "disease"]]),
        "id_column": "gene",
        "labels_id_column": "barcode",
        "samples_on": "columns",
        "pool": "donor",
    },
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_donors_sums(form, tmp_path, monkeypatch):
    monkeypatch.setattr(hdf5, "AT_ONCE", 1000)
    monkeypatch.setattr(source, "BLOCK_BYTES", 2**14)
    counts, obs = atlas()
    keys = FORMS[form](tmp_path, counts, obs)
    assert_pooled(dataset := load(**keys), counts, obs)
    assert noted(dataset, "Pooled 900 cells") and noted(dataset, "into 12 samples")
    again = load(**keys | {"pool": dataset.decided.get("data.pool", "donor")})
    assert again.fingerprint == dataset.fingerprint


@settings(max_examples=20)
@given(st.integers(0, 99), st.integers(1, 40), st.floats(0, 1), st.sampled_from(["csr", "csc"]))
def test_a_sparse_matrix_reads_alike_however_it_is_cut(tmp_path_factory, seed, step, density, layout):
    rng = np.random.default_rng(seed)
    matrix = scipy.sparse.random(*rng.integers(1, 12, 2), density, layout, random_state=rng)
    anndata.AnnData(matrix).write_h5ad(path := tmp_path_factory.mktemp("cut") / "x.h5ad")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(hdf5, "AT_ONCE", step)
        np.testing.assert_array_equal(read_table(str(path)).values, matrix.toarray())


def test_a_matrix_market_file_may_have_empty_lines_but_not_lack_entries(tmp_path):
    counts = atlas(50)[0]
    lines = gzip.decompress((path := tenx(tmp_path, counts) / "matrix.mtx.gz").read_bytes()).splitlines()
    path.write_bytes(b"\r\n".join([*lines[:9], b"", b" ", *lines[9:], b"", b""]))
    np.testing.assert_array_equal(read_table(str(path)).values, counts)
    path.write_bytes(b"\n".join(lines[:-1]))
    with pytest.raises(InputError, match="entries, and has"):
        read_table(str(path))


def test_frames_pool_by_a_column():
    counts, obs = atlas()
    X, own = counts.join(obs[["donor", "age"]]), DataSettings(pool="donor", covariates="age", curves="none")
    for y in (obs.disease[::-1], obs.disease.to_numpy()):
        assert_pooled(dataset := from_arrays(X, y, settings=own), counts, obs)
        assert dataset.X[:, -1].tolist() == obs.age.groupby(obs.donor).first().tolist()
    with pytest.raises(InputError, match="column of X"):
        from_arrays(X, obs.disease, strata=obs.age.to_numpy(), settings=own)


def test_a_pool_for_each_donor_and_cell_type_keeps_donors_together(tmp_path):
    counts, obs = atlas()
    sizes = obs.groupby(["donor", "cell_type"]).age.transform("size")
    for name in ("donor", "tag"):
        path = h5ad(tmp_path, counts, obs.rename(columns={"donor": name}))
        dataset = load(path, target="disease", pool=[name, "cell_type"], min_cells=22)
        assert_pooled(dataset, counts[sizes >= 22], obs[sizes >= 22], ("donor", "cell_type"))
        assert (
            dataset.groups.tolist()
            == pd.factorize(np.array([own[:3] for own in dataset.samples]))[0].tolist()
        )
        assert noted(dataset, "of fewer than 22 cells")


def test_samples_picks_cells_and_then_pools(tmp_path):
    counts, obs = atlas()
    dataset = load(
        h5ad(tmp_path, counts, obs), target="disease", samples=["cell_type=T", "cell_type=NK", "D0*"]
    )
    kept = (obs.cell_type != "B") & (obs.donor < "D10")
    assert_pooled(dataset, counts[kept], obs[kept])


def test_cells_without_a_donor_or_a_label_are_left_out(tmp_path):
    counts, obs = atlas()
    sheet = obs[["donor", "disease"]].assign(donor=obs.donor.where(np.arange(900) >= 50))[:-30]
    dataset = load(tenx(tmp_path, counts), labels=csv(tmp_path, "cells.csv", sheet))
    assert_pooled(dataset, counts[50:-30], obs[50:-30])
    assert noted(dataset, "Left out 80 cell(s)")


def test_the_number_of_cells_is_no_signal(tmp_path):
    counts, obs = atlas(3000)
    kept = (obs.disease == "case") | (np.arange(3000) % 3 == 0)
    counts, obs = counts[kept], obs[kept]
    summed = load(h5ad(tmp_path, counts, obs), target="disease")
    assert decide(summed, validate({}))[1].preprocess.transform == "rarefy"
    assert summed.others["n_cells"].tolist() == obs.groupby("donor").size().tolist()
    logs = np.log1p(counts)
    assert_pooled(load(h5ad(tmp_path, logs, obs), target="disease"), logs, obs, how="mean")
    logs[::7] = np.nan
    frame = logs.join(obs.donor)
    assert_pooled(from_arrays(frame, obs.disease, settings=DataSettings(pool="donor")), logs, obs, how="mean")


def test_a_donor_in_two_batches_has_a_pool_in_each(tmp_path):
    counts, obs = atlas()
    obs["batch"] = np.where((obs.donor < "D05") | ((obs.donor == "D05") & (obs.mito < 0.5)), "a", "b")
    path = h5ad(tmp_path, counts, obs)
    for keys in ({"target": "disease"}, {"labels": by_donor(tmp_path, obs)}):
        assert_pooled(dataset := load(path, **keys), counts, obs, ("donor", "batch"))
        assert (dataset.strata_names, len(set(dataset.groups))) == (("a", "b"), 12)


def test_a_donor_with_two_conditions_is_pooled_by_sample(tmp_path):
    counts, obs = atlas()
    obs["disease"] = np.where(obs.mito < 0.5, "case", "control")
    obs["sample_id"] = obs.donor + obs.disease
    assert_pooled(dataset := load(h5ad(tmp_path, counts, obs), target="disease"), counts, obs, ["sample_id"])
    assert len(set(dataset.groups)) == 12


@pytest.mark.parametrize(
    ("n", "keys"),
    [
        (900, {"target": "cell_type"}),
        (900, {"target": "disease", "pool": "none"}),
        (90, {"target": "disease"}),
    ],
    ids=["an outcome for each cell", "told so", "visits"],
)
def test_rows_stay_samples(n, keys, tmp_path):
    counts, obs = atlas(n)
    dataset = load(h5ad(tmp_path, counts, obs), **keys)
    assert dataset.X.tolist() == counts.to_numpy().tolist()
    assert dataset.decided.get("data.pool", "none") == "none"


def test_cells_join_a_block_that_has_a_row_for_each_donor(tmp_path):
    counts, obs = atlas()
    serum = pd.DataFrame(np.random.default_rng(0).normal(size=(12, 3)), sorted(set(obs.donor)), list("abc"))
    path = {"serum": str(csv(tmp_path, "s.csv", serum[::-1], "id")), "rna": str(h5ad(tmp_path, counts, obs))}
    for pool in ("auto", "donor"):
        dataset = load(path, labels=by_donor(tmp_path, obs), pool=pool)
        wanted = serum.join(counts.groupby(obs.donor).sum()).loc[list(dataset.samples)]
        np.testing.assert_allclose(dataset.X, wanted)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"pool": "doner"}, "no column 'doner'. Did you mean 'donor'"),
        ({"pool": "donor", "target": "cell_type"}, r"differ in 'cell_type'.*donor \+ cell_type"),
        ({"covariates": "mito"}, "differ in 'mito'"),
        ({"min_cells": 500}, "No pool of cells.h5ad has 500"),
        ({"samples": "cell_type=t"}, "nothing in 'cell_type' is named 't'"),
    ],
)
def test_a_mistake_is_named(keys, message, tmp_path):
    with pytest.raises(InputError, match=message):
        load(h5ad(tmp_path, *atlas()), **{"target": "disease"} | keys)


def test_a_matrix_too_large_for_memory_is_pooled_in_little(tmp_path):
    n, obs = 50_000, atlas(50_000)[1]
    matrix = scipy.sparse.eye(n, format="csr")
    anndata.AnnData(matrix, obs).write_h5ad(path := tmp_path / "x.h5ad")
    load(h5ad(tmp_path, *atlas()), target="disease")  # imports, and compiles
    tracemalloc.start()
    dataset, peak = load(path, target="disease"), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (dataset.X.shape, dataset.X.sum(), peak < 2e8) == ((12, n), n, True)
    with pytest.raises(InputError, match=r"too large.*data\.pool"):
        load(path, target="cell_type")


def test_the_real_atlas_is_57_donors():
    folder = shared("data/omics/ipf_single_cell")
    for keys in ({"labels": folder / "labels.csv"}, {}, {"target": "disease", "groups": "subject"}):
        dataset = load(folder / "data.h5ad", **keys)
        assert (dataset.X.shape, dataset.X.sum()) == ((57, 20), 192009)
        assert dataset.outcome.class_counts == {"Control": 26, "IPF": 31}


def test_a_session_stores_its_pooling_and_predicts_for_donors(tmp_path):
    path, folder = str(h5ad(tmp_path, *atlas(3000, 24))), Folder(tmp_path / "session")
    typed = ["data.target=disease", "data.samples=cell_type=T", *(flag[6:] for flag in QUICK_FLAGS)]
    for count in (12, 14):  # the second time, "auto" meets what it became
        own = load_settings(data=path, assignments=[*typed, f"experiments.regular={count}"])
        session = steps.run_files(folder, own, None, steps.RunOptions(workers=1, report=False))
        assert (session.summary["n_samples"], session.summary["experiments"]["regular"]) == (24, count)
    assert folder.read_json("session.json")["settings"]["data"]["pool"] == "donor"
    counts, obs = atlas(600, 6, seed=1)
    cohort = DataSettings(path=str(h5ad(tmp_path, counts, obs, name="new.h5ad")))
    found = FinalModel(folder).predict_files(cohort).table
    assert found["predicted"].to_pylist() == ["control", "case"] * 3
    summed = counts[obs.cell_type == "T"].groupby(obs.donor).sum()
    for X in (summed, counts.join(obs[["donor", "cell_type"]])):
        assert session.predict(X).to_pylist() == found.to_pylist()


def test_predict_reads_the_layer_that_was_trained_on(tmp_path):
    anndata = pytest.importorskip("anndata")
    plain, layered = str(h5ad(tmp_path, *atlas(3000, 24))), str(tmp_path / "layered.h5ad")
    cells = anndata.read_h5ad(plain)
    cells.layers["counts"], cells.X = cells.X, cells.X.sqrt()
    cells.write_h5ad(layered)
    typed = ["data.target=disease", "data.layer=counts", *(flag[6:] for flag in QUICK_FLAGS)]
    settings, folder = load_settings(data=layered, assignments=typed), Folder(tmp_path / "session")
    steps.run_files(folder, settings, None, steps.RunOptions(workers=1, report=False))
    assert not (folder / "input").sizes()
    predict = FinalModel(folder).predict_files
    assert predict(DataSettings(path=layered)).table == predict(DataSettings(path=plain, layer="X")).table
    with pytest.raises(InputError, match="no layer 'counts'"):
        predict(DataSettings(path=plain))
