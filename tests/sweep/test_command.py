"""A sweep from the command line: its exit status, its page, cancelling, and single cells."""

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import palladio_ray
from tests.support import cli, cli_json
from tests.support.browser import AWKWARD, chromium, downloaded, opened, table_rows
from tests.support.gated import Study
from tests.support.sweeps import SMALL_FLAGS, screen, write_screen


@pytest.fixture(scope="module")
def screened(tmp_path_factory):
    folder, (X, Y) = tmp_path_factory.mktemp("screen"), screen(null=2)
    Y.columns = AWKWARD
    Y["rare"] = ["case"] + ["control"] * 47
    flags = [
        *write_screen(folder, X.rename(columns={"g0": "<b>g0"}), Y),
        *SMALL_FLAGS,
        "--set=sweep.targets=*",
    ]
    return flags, folder / "out", cli("run", *flags, "--out", folder / "out", "--workers", 1, status=3)


def test_run_tells_the_answer_and_what_could_not_run(screened):
    _, out, done = screened
    assert "There is a signal in 2 of 4 outcomes" in done.stdout
    assert "Could not run:\n  rare: " in done.stdout
    assert "1 session(s) of the sweep could not run" in done.stderr
    assert "finished: 5 of 5 sessions done" in cli("status", out).stdout


def test_reports_are_drawn_where_significant_or_on_request(screened):
    sweep = palladio_ray.open_sweep(out := screened[1])
    assert {path.parts[-3] for path in out.glob("*/analysis/report.html")} == set(
        sweep.summary["significant"]
    )
    row = sweep.table().to_pylist()[3]
    cli("analyze", out / row["session"])
    page = (out / row["session"] / "analysis/report.html").read_text()
    assert "2 of them predicted as well as the real data, so chance could explain" in page
    assert f"p = b / {row['relabellings']}," in page


def test_check_lists_the_sessions(screened):
    checked = cli_json("check", *screened[0])
    assert [own["target"] for own in checked["sessions"]] == [*AWKWARD, "rare"]
    assert (checked["n_failed"], checked["sessions"][0]["task"]) == (1, "binary")
    assert checked["seconds"] > 0


def test_the_page(screened):
    with chromium() as browser, opened(browser, screened[1] / "report.html", width=390) as page:
        assert page.inner_text("h1") == "A signal in 2 of 4 outcomes"
        assert sorted(page.locator(".forest .found .name").all_inner_texts()) == sorted(AWKWARD[:2])
        for link in page.locator(".forest a").all():
            assert (screened[1] / link.get_attribute("href")).exists()
        assert table_rows(page.locator("#features"))[0][:2] == ["<b>g0", "2"]
        assert "'=1+1" in [row["target"] for row in downloaded(page, page.locator("#sessions"))]
        assert table_rows(page.locator("#failed"))[0][0] == "rare"
        assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_cancel_and_resume(tmp_path):
    study, out = Study(tmp_path), tmp_path / "out"
    flags = ["--set=sweep.targets=status", "--workers", 1, "--no-report"]
    with study.held("run", study.config, "--out", out, *flags, workers=1) as (command, _):
        assert cli_json("list", out)["sessions"][0]["state"] == "running"
        assert cli_json("cancel", out)["state"] == "cancelled"
        command.ends(1)
    assert "has not finished" in cli("analyze", out, status=1).stderr
    assert cli_json("resume", out, "--config", study.config, *flags)["significant"] == ["status"]


@pytest.mark.parametrize("sheet", [False, True], ids=["outcome by cell", "outcome by donor"])
def test_each_type_of_cell_is_a_study_of_donors(sheet, tmp_path):
    rng, sizes = np.random.default_rng(0), {"T cell": 25, "B cell": 15, "mast": 3}
    cells = [
        (f"d{donor:02}", kind) for donor in range(24) for kind, size in sizes.items() for _ in range(size)
    ]
    obs = pd.DataFrame(cells[:-15], columns=["donor", "cell_type"]).rename(index="c{}".format)
    obs["disease"] = np.where(obs["donor"].str[1:].astype(int) % 2, "case", "control")
    raised = np.outer((obs["disease"] == "case") & (obs["cell_type"] == "T cell"), np.arange(60) < 3)
    counts = sparse.csr_matrix(rng.poisson(0.5 + raised).astype(np.float32))
    flags = ["--data", atlas := tmp_path / "atlas.h5ad", "--set=data.target=disease"]
    if sheet:
        obs[["donor", "disease"]].drop_duplicates().to_csv(tmp_path / "donors.csv", index=False)
        obs, flags = obs.drop(columns="disease"), [*flags, "--labels", tmp_path / "donors.csv"]
    anndata.AnnData(counts, obs).write_h5ad(atlas)
    run = ["run", *flags, *SMALL_FLAGS, "--no-report", "--workers", 1, "--out"]
    assert cli_json(*run, tmp_path / "out", "--set=sweep.by=cell_type", status=3)["significant"] == ["T_cell"]
    sweep = palladio_ray.open_sweep(tmp_path / "out")
    assert sweep.table().select(["level", "n_samples"]).to_pydict() == {
        "level": ["T cell", "B cell", "mast"],
        "n_samples": [24, 23, None],
    }
    assert "No donor has 10 cells" in sweep.summary["failed"]["mast"]
    assert not list(tmp_path.glob("out/**/*.h5ad"))
    cli(*run, tmp_path / "alone", "--set=data.samples=cell_type=T cell", "--set=significance.relabellings=39")
    for name, table in palladio_ray.open_session(tmp_path / "alone").tables.items():
        assert sweep.session("T_cell").table(name).equals(table), name
    predicted = [tmp_path / "of_sweep.csv", tmp_path / "of_alone.csv"]
    for session, file in zip(("out/T_cell", "alone"), predicted, strict=True):
        cli("predict", tmp_path / session, "--data", atlas, "--out", file)
    assert predicted[0].read_text() == predicted[1].read_text()
