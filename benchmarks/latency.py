"""Whole commands on 30 sessions in an S3 server that answers each request 75 ms late."""

import resource
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

from benchmarks.harness import COMMAND
from tests.support.s3 import Relay, s3_server
from tests.support.studies import QUICK_FLAGS, planted, write_study

DELAY, SESSIONS = 0.075, 30
FREQUENT = (
    "SELECT feature, avg(regular_frequency) AS f FROM frequencies GROUP BY ALL ORDER BY f DESC LIMIT 10"
)


def timed(relay: Relay, *command: object) -> str:
    relay.requests.clear()
    start, before = time.perf_counter(), resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(list(map(str, command)), check=True, capture_output=True)
    seconds, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    reads = Counter(path for method, path in relay.requests if method in ("GET", "HEAD") and "?" not in path)
    return f"{seconds:.1f} s | {cpu:.1f} s | {len(relay.requests):,} | {len(reads):,} | {max(reads.values())}"


def main() -> None:
    with tempfile.TemporaryDirectory() as name, s3_server(settled=False) as server:
        session, root = Path(name, "session"), server.new_url()
        study = write_study(Path(name), *planted(n=60, p=5000))
        run = [COMMAND, "run", *study, *QUICK_FLAGS, "--out", session, "--no-report"]
        subprocess.run(run, check=True, capture_output=True)
        files = {path.relative_to(session): path.read_bytes() for path in session.rglob("*.*")}
        # Only the session that is analysed again needs its data.
        server.filesystem.pipe(
            {
                f"{root}/{number}/{path}": content
                for number in range(SESSIONS)
                for path, content in files.items()
                if number == 0 or path.parts[0] not in ("input", "dataset")
            }
        )
        commands = {
            "`query` over `frequencies`": ("query", root, FREQUENT),
            "`query`, SHOW TABLES": ("query", root, "SHOW TABLES"),
            "`list`": ("list", root),
            "`analyze --no-report`, one session": ("analyze", f"{root}/0", "--no-report"),
            "`analyze`, one session": ("analyze", f"{root}/0"),
        }
        print("| work | time | CPU | requests | files read | most for one file |\n|---|---|---|---|---|---|")
        with Relay(server, DELAY) as relay, relay.endpoint.in_environment():
            for work, arguments in commands.items():
                print(f"| {work} | {timed(relay, COMMAND, *arguments)} |", flush=True)


if __name__ == "__main__":
    main()
