"""The docs are held to the product: their commands run, their links lead somewhere, their tables are true."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

from palladio_ray.analysis.sweep import RECURRING, SWEEP
from palladio_ray.cli.app import app
from palladio_ray.config import Settings
from palladio_ray.store.schemas import analysis_schemas
from palladio_ray.store.summary import Summary
from tests.support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
TYPES = {
    "string": "text",
    "int64": "integer",
    "double": "float",
    "bool": "boolean",
    "map<string, double>": "map",
    "list<item: string>": "list of text",
}


def blocks(page, language):
    return "\n".join(re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE))


@pytest.fixture
def run(tmp_path):
    """Runs a command as in a checkout where the demo's data has been made."""

    def run(*command):
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        done = subprocess.run(
            command, cwd=tmp_path, env={**os.environ, "PATH": path}, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    run("python", "examples/make_data.py", "demo")
    return run


@pytest.mark.parametrize(
    "page", [p for p in PAGES if blocks(p, "sh") or blocks(p, "python")], ids=lambda p: p.name
)
def test_the_commands_shown_run(page, run):
    run("bash", "-euo", "pipefail", "-c", blocks(page, "sh"))
    run("python", "-c", blocks(page, "python"))


@pytest.mark.parametrize("name", ["partition.sh", "evaluate.sh", "queries.sh"])
def test_example_scripts_run(name, run):
    assert run("bash", f"examples/{name}")


@pytest.mark.parametrize(
    ("name", "planted"),
    [
        ("binary", "planted"),
        ("multiclass", "marker"),
        ("regression_with_groups", "planted"),
        ("several_omics", "planted"),
        ("survival", "planted"),
    ],
)
def test_example_studies_find_what_was_planted(name, planted, run):
    summary = json.loads(run("palladio-ray", "run", f"examples/{name}.toml", "--no-report", "--json"))
    assert summary["significant"]
    assert sum(planted in feature for feature in summary["confirmed"]) > len(summary["confirmed"]) / 2


@pytest.mark.parametrize(
    "page", [*PAGES, ROOT / "CHANGELOG.md", ROOT / "CONTRIBUTING.md"], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]


def test_nothing_says_to_install_it_by_name():
    """It is in no registry, where its name could be anyone's."""
    files = [*PAGES, ROOT / "CHANGELOG.md", *(ROOT / "palladio_ray").rglob("*.py")]
    assert [file.name for file in files if re.search(r"pip install\W+palladio", file.read_text())] == []


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text()] == []


def columns_section(name):
    """A table's part of docs/results.md, from the schemas of all the tasks."""
    schemas = {
        task: analysis_schemas(task)[name] for task in ("multiclass", "binary", "regression", "survival")
    }
    lines = [f"### {name}", "", f"A row for each {schemas['binary'].metadata[b'row'].decode()}.", ""]
    lines += ["| column | type | meaning |", "|---|---|---|"]
    for column in dict.fromkeys(column for schema in schemas.values() for column in schema.names):
        fields = {task: schema.field(column) for task, schema in schemas.items() if column in schema.names}
        types = "; without classes: ".join(dict.fromkeys(TYPES[str(field.type)] for field in fields.values()))
        only = {4: "", 3: " (not for regression)", 2: " (classification only)"}.get(
            len(fields), f" ({next(iter(fields))} only)"
        )
        meaning = ". ".join(
            dict.fromkeys(field.metadata[b"description"].decode() for field in fields.values())
        )
        lines.append(f"| `{column}` | {types} | {meaning}{only} |")
    return "\n".join(lines) + "\n\n"


@pytest.mark.parametrize("name", analysis_schemas("binary"))
def test_every_column_is_documented(name):
    assert columns_section(name) in (ROOT / "docs/results.md").read_text()


def sweep_section(name, schema):
    lines = [f"### {name}", "", f"A row for each {schema.metadata[b'row'].decode()}.", ""]
    lines += ["| column | type | meaning |", "|---|---|---|"]
    lines += [
        f"| `{f.name}` | {TYPES[str(f.type)]} | {f.metadata[b'description'].decode()} |" for f in schema
    ]
    return "\n".join(lines) + "\n\n"


def test_every_column_of_a_sweep_is_documented():
    page = (ROOT / "docs/sweeps.md").read_text()
    assert sweep_section("sweep", SWEEP) + sweep_section("recurring", RECURRING) in page


def test_every_key_of_the_summary_is_documented():
    page = (ROOT / "docs/results.md").read_text().partition("## summary.json")[2]
    assert [key for key in Summary.__annotations__ if f"`{key}`" not in page] == []


def test_every_setting_is_documented_with_its_default():
    pages = {"data": "inputs.md", "model": "models.md", "preprocess": "preprocessing.md"}
    for section, keys in Settings().model_dump(exclude={"seed"}).items():
        text = (ROOT / "docs" / pages.get(section, "settings.md")).read_text()
        for key, default in keys.items():
            assert re.search(rf"`({section}\.)?{key}`", text), key
            if section not in pages and default is not None:
                assert f"| `{section}.{key}` | `{json.dumps(default)}` |" in text


def test_the_list_of_commands_cuts_no_summary_short():
    shown = CliRunner().invoke(app, "--help", terminal_width=78).output  # as in a terminal of 80 columns
    assert "..." not in shown.partition("Commands:")[2]


def test_every_command_has_an_example_in_its_help():
    for name, command in typer.main.get_command(app).commands.items():
        assert f"palladio-ray {name}" in command.help.partition("Example")[2], name
