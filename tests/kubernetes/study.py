"""One small session as a RayJob's values, for the tests that take the operator's place."""

import subprocess
import sys

from tests.support import ROOT
from tests.support.kubernetes import expand

CONFIG = """\
seed = 20270102

[data]
path = "{data}"
labels = "labels.csv"

[experiments]
regular = 20
permutation = 20
method = "dobscv"

[cv]
method = "dbscv"

[significance]
relabellings = 3
decoys = 2
"""


class Study:
    """The demo's data: its matrix in the store, and its labels beside the config."""

    def __init__(self, s3, folder):
        subprocess.run([sys.executable, ROOT / "examples" / "make_data.py", folder], check=True)
        self.s3, self.folder, root = s3, folder, s3.new_url()
        self.out = f"{root}/Ann's $(HOME) run"
        s3.filesystem.put_file(folder / "expression.csv", f"{root}/expression.csv")
        self.keys = {name: s3.env[name] for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")}
        self.values = {
            "mode": "job",
            "store": {
                "endpoint": s3.env["AWS_ENDPOINT_URL"],
                "region": "us-east-1",
                "existingSecret": "keys",
            },
            "job": {
                "out": self.out,
                "config": CONFIG.format(data=f"{root}/expression.csv"),
                "set": ["experiments.permutation=10"],
                "files": {"labels.csv": (folder / "labels.csv").read_text()},
            },
        }

    def has(self, name):
        return self.s3.filesystem.exists(f"{self.out}/{name}")


def mount(config_map, folder):
    """As the kubelet does it: each name is a link into a hidden folder."""
    (folder / "..data").mkdir(parents=True)
    for name, text in config_map["data"].items():
        (folder / "..data" / name).write_text(text)
        (folder / name).symlink_to(f"..data/{name}")
    return folder


def sizes(group):
    """A group's options of `ray start`, less its ports: these nodes share one network."""
    return {name: value for name, value in group["rayStartParams"].items() if not name.endswith("-port")}


def submitter_script(job, address):
    """The operator pastes the entrypoint into the submitter's shell command."""
    return expand(f"ray job submit --address {address} -- {job['spec']['entrypoint']}", {"HOME": "/expanded"})
