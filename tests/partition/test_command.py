import os

import pytest

from palladio_ray.config.data import DataSettings
from palladio_ray.errors import InputError
from palladio_ray.execution import packing
from palladio_ray.filesystem import Folder
from palladio_ray.partition import job
from palladio_ray.partition.options import PartitionOptions
from tests.partition.files import clinic, contents
from tests.support import cli, cli_json
from tests.support.ray_cluster import RayCluster

OPTIONS = ["--method", "dobscv", "--folds", 3, "--repeats", 3, "--seed", 1, "--set", "data.ignore=dose"]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    return [clinic(folder, "north"), clinic(folder, "south east")]


@pytest.fixture(scope="module")
def on_one_core(files, tmp_path_factory):
    out = tmp_path_factory.mktemp("out")
    return cli_json("partition", *files, *OPTIONS, "--out", out), out


@pytest.fixture(scope="module")
def cluster(s3):
    with RayCluster(workers=1, cpus=2, env=s3.env) as cluster:
        yield cluster


def test_several_data_sets_get_a_folder_each(on_one_core):
    summary, out = on_one_core
    assert (summary["method"], summary["folds"], summary["repeats"]) == ("dobscv", 3, 3)
    assert [(own["name"], own["out"], own["n_features"]) for own in summary["data_sets"]] == [
        ("north", str(out / "north"), 2),
        ("south east", str(out / "south east"), 2),
    ]
    assert len(contents(out / "north")) == 3 + 3 * 3 * 2


def test_two_processes_write_the_same_bytes(files, on_one_core, tmp_path):
    cli("partition", *files, *OPTIONS, "--out", tmp_path, "--workers", 2)
    assert contents(tmp_path) == contents(on_one_core[1])


@pytest.mark.xdist_group("services")
def test_ray_tasks_write_the_same_bytes(files, on_one_core, cluster, tmp_path):
    cli(
        "partition",
        *files,
        *OPTIONS,
        "--out",
        tmp_path,
        "--ray",
        cluster.gcs_address,
        env=os.environ | cluster.env,
    )
    assert contents(tmp_path) == contents(on_one_core[1])
    assert [job["type"] for job in cluster.get("/api/jobs/")].count("DRIVER") >= 1


@pytest.mark.xdist_group("services")
def test_a_job_reads_one_file_from_the_store_and_is_sent_the_other(files, on_one_core, cluster, s3, s3_url):
    s3.filesystem.put_file(str(files[0]), f"{s3_url}/north.csv")
    arguments = [f"{s3_url}/north.csv", files[1], *OPTIONS, "--out", f"{s3_url}/out"]
    summary = cli_json("partition", *arguments, "--address", cluster.address, env=os.environ | cluster.env)
    stored = {
        path.partition("/out/")[2]: s3.filesystem.cat_file(path)
        for path in s3.filesystem.find(f"{s3_url}/out")
    }
    assert stored == contents(on_one_core[1])
    assert [own["shift"] for own in summary["data_sets"]] == [
        own["shift"] for own in on_one_core[0]["data_sets"]
    ]


def test_a_job_that_does_not_share_the_folder_writes_nothing(files, tmp_path):
    done = cli("partition", files[0], "--out", tmp_path, "--witness", "elsewhere", status=2)
    assert "not the same place" in done.stderr and not contents(tmp_path)


def test_files_too_large_to_send_are_refused(files, tmp_path, monkeypatch):
    monkeypatch.setattr(packing, "MOST_SHIPPED_BYTES", files[0].stat().st_size + 1)
    with pytest.raises(InputError, match=r"south east\.csv, the files to send .* give their URLs"):
        job.submit_partition(
            list(map(str, files)), DataSettings(), PartitionOptions("scv", 5), Folder(tmp_path), ""
        )


def test_the_comparison_is_printed(files, tmp_path):
    done = cli(
        "partition", files[0], "--target", "smoking", "--compare", "--format", "none", "--out", tmp_path
    )
    rows = [line.split() for line in done.stdout.splitlines() if line.startswith("north")]
    assert [row[1] for row in rows] == ["SCV", "DB-SCV", "DOB-SCV", "MS-SCV"]
    assert float(rows[1][4]) == pytest.approx(float(rows[1][3]) / float(rows[0][3]), rel=0.02)
    assert "smoking: current" in done.stderr


def test_a_session_setting_is_refused_rather_than_ignored(files, tmp_path):
    done = cli("partition", files[0], "--set", "cv.folds=3", "--out", tmp_path, status=2)
    assert "does not use the setting 'cv'" in done.stderr
