"""Namespaces and cgroups in which a kubelet can neither reach out nor change the machine.

The command has a process namespace of its own, so that the kernel ends all that it started when it ends.
"""

import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

CGROUPS = Path("/sys/fs/cgroup")
# The kubelet starts only if it reads these values. It reads plain files in their place.
KERNEL_SETTINGS = {
    "kernel/keys/root_maxbytes": 25_000_000,
    "kernel/keys/root_maxkeys": 1_000_000,
    "kernel/panic": 10,
    "kernel/panic_on_oops": 1,
    "vm/overcommit_memory": 1,
    "vm/panic_on_oom": 0,
}


def lacking():
    if os.geteuid() or "memory" not in own_cgroups():
        return "The one-node cluster needs root, and cgroup v1."
    return None


def own_cgroups():
    """This process's folder in each hierarchy, by the hierarchy's name."""
    rows = (line.split(":", 2) for line in Path("/proc/self/cgroup").read_text().splitlines())
    paths = {name.removeprefix("name=") or "unified": path.lstrip("/") for _, name, path in rows}
    return {name: CGROUPS / name / path for name, path in paths.items() if (CGROUPS / name).is_dir()}


def run(folder, command):
    """The command's status. Its cgroups lie below ours, so that the limits on us hold for the pods too."""
    groups = {name: path / f"palladio-e2e-{os.getpid()}" for name, path in own_cgroups().items()}

    def join():
        for group in groups.values():
            (group / "cgroup.procs").write_text("0")

    spaces = ["--net", "--mount", "--uts", "--ipc", "--cgroup", "--pid", "--mount-proc"]
    unshare = ["setpriv", "--pdeathsig=KILL", "unshare", *spaces, "--kill-child", "catatonit", "--"]
    env = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    try:
        for name, group in groups.items():
            group.mkdir()
            for setting in ("cpuset.cpus", "cpuset.mems") if name == "cpuset" else ():
                (group / setting).write_text((group.parent / setting).read_text())
        (folder / "cgroups").write_text("".join(f"{name} {group}\n" for name, group in groups.items()))
        inside = [sys.executable, "-m", __name__, folder, *command]
        return subprocess.run([*unshare, *inside], env=env, preexec_fn=join).returncode
    finally:
        for group in groups.values():
            remove(group)


def remove(group):
    """A cgroup stays busy until the last of its processes is gone."""
    deadline = time.monotonic() + 120
    while group.exists():
        assert time.monotonic() < deadline, f"{group} could not be removed."
        with suppress(OSError):
            for path, _, _ in os.walk(group, topdown=False):
                Path(path).rmdir()
        time.sleep(0.1)


def mount(*args):
    subprocess.run(["mount", "--no-mtab", "--mkdir", *args], check=True)


def seal(folder):
    """From the inside: leave only this network's settings, our own cgroups and `folder` to write to."""
    mount("--bind", "/proc/sys", "/proc/sys")
    mount("--bind", "/proc/sys/net", "/proc/sys/net")
    mount("-o", "remount,bind,ro", "/proc/sys")
    for name, value in KERNEL_SETTINGS.items():
        stand_in = folder / name.replace("/", ".")
        stand_in.write_text(f"{value}\n")
        subprocess.run(["mount", "--no-mtab", "--bind", stand_in, f"/proc/sys/{name}"], check=True)

    view = folder / "cgroup"
    mount("-t", "tmpfs", "cgroup", view)
    for line in (folder / "cgroups").read_text().splitlines():
        name, group = line.split(" ", 1)
        mount("--bind", group, view / name)
    subprocess.run(["umount", "--no-mtab", "--recursive", CGROUPS], check=True)
    mount("-o", "remount,bind,ro", "/sys")
    mount("--move", view, CGROUPS)

    mount("-t", "tmpfs", "run", "/run")
    for name in "lib", "log":
        (folder / name).mkdir()
        mount("--bind", folder / name, f"/var/{name}")


if __name__ == "__main__":
    seal(Path(sys.argv[1]))
    os.execv(sys.argv[2], sys.argv[2:])
