"""`python -m tests.e2e COMMAND...` runs a command on a new one-node cluster that has KubeRay and the image.

Everything is fetched and built first. The cluster then runs with no route out, and is removed afterwards.
"""

import shutil
import signal
import sys

from tests.e2e import enclosure, images, node
from tests.support import loopback

if lacking := enclosure.lacking() or node.lacking():
    sys.exit(f"{lacking} `make e2e-kind` runs the same checks on kind.")
for ending in signal.SIGTERM, signal.SIGHUP:
    signal.signal(ending, signal.default_int_handler)
folder = loopback.short_folder()
try:
    node.gather_programs(folder / "bin")
    images.gather(folder)
    status = enclosure.run(folder, [sys.executable, "-m", node.__name__, folder, *sys.argv[1:]])
finally:
    shutil.rmtree(folder)
sys.exit(status)
