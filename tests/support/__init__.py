"""Helpers for the tests and benchmarks."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SHARED = ROOT.parent / "shared"
COMMAND = [sys.executable, "-m", "palladio_ray"]


def shared(name):
    """A file of the public data kept beside the checkout; the test is skipped without it."""
    if not (SHARED / name).exists():
        pytest.skip(f"../shared/{name} is absent")
    return SHARED / name


def cli(*args, status=0, **options):
    """Run the real command, and hold it to its exit status and to showing no traceback."""
    done = subprocess.run([*COMMAND, *map(str, args)], capture_output=True, text=True, timeout=600, **options)
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return done


def cli_json(*args, **options):
    return json.loads(cli(*args, "--json", **options).stdout)
