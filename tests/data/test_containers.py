"""Files that hold or point to other things: folders, archives, HDF5 and R's."""

import zipfile

import pandas as pd
import pytest

from palladio_ray.config import load_settings
from palladio_ray.errors import InputError
from palladio_ray.execution.packing import Command
from palladio_ray.filesystem import Folder
from palladio_ray.partition.options import names_of
from palladio_ray.session.inputs import default_out
from tests.data.forms import FORMS, load, small_study, write


@pytest.mark.parametrize("end", ["", "/matrix"])
def test_a_10x_folder_travels_with_a_job(tmp_path, end):
    files = FORMS["10x"](small_study(), tmp_path)
    url = str(next(files["path"].glob("matrix.*"))) if end == "/matrix" else str(files["path"])
    command = Command(Folder(str(tmp_path / "out")), "partition")
    sent, job = command.reachable(url), tmp_path / "job"
    for name, content in command.files.items():
        (job / name).parent.mkdir(parents=True, exist_ok=True)
        write(job / name, content)
    assert load(job / sent, files["labels"]).fingerprint == load(**files).fingerprint
    assert names_of([sent]) == names_of([url]) == [end[1:] or files["path"].name]


def test_a_session_is_named_after_a_folder():
    assert default_out(load_settings(data="memory://runs/pbmc/"), None) == "pbmc-session"


def test_the_sequences_of_an_r_file_share_one_limit(tmp_path, monkeypatch):
    import rdata

    monkeypatch.setattr("palladio_ray.data.tables.limits.MOST_WORKBOOK_CELLS", 1500)
    rdata.write_rds(path := tmp_path / "x.rds", [pd.RangeIndex(1, 1001), pd.RangeIndex(2, 1002)])
    with pytest.raises(InputError, match="too large"):
        load(path)


@pytest.mark.parametrize("way", ["link", "storage", "virtual"])
def test_hdf5_reads_no_other_file(tmp_path, way):
    import h5py

    path, other = FORMS["h5ad"](small_study(), tmp_path)["path"], str(tmp_path / "other.h5")
    with h5py.File(other, "w") as file:
        file["X"] = small_study().X
    with h5py.File(path, "a") as file:
        del file["X"]
        if way == "link":
            file["X"] = h5py.ExternalLink(other, "X")
        elif way == "storage":
            file.create_dataset("X", (12, 9), "u1", external=[(other, 0, 108)])
        else:
            layout = h5py.VirtualLayout((12, 9), float)
            layout[:] = h5py.VirtualSource(other, "X", (12, 9))
            file.create_virtual_dataset("X", layout)
    with pytest.raises(InputError, match="'X' in another file"):
        load(path)


def test_a_table_whose_name_starts_like_paperwork_is_a_table(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "x.zip", "w") as archive:
        for name in ("read_means.csv", "labels.csv"):
            archive.writestr(name, "id,a\ns1,1\n")
    with pytest.raises(InputError, match="holds 2 files"):
        load(path)
