"""`guard.py COMMAND...` runs a command, and kills all that it started once standard input closes.

The pipe closes however its owner ends, so even a SIGKILL to pytest leaves no server running.
"""

import ctypes
import os
import subprocess
import sys
import threading
import time
from contextlib import suppress

import psutil

PR_SET_CHILD_SUBREAPER = 36


def each(action, processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            action(process)


def kill_descendants(pid):
    with suppress(psutil.NoSuchProcess):
        while processes := psutil.Process(pid).children(recursive=True):
            # All stop before any dies, so that none sees another's end and says goodbye.
            each(psutil.Process.suspend, processes)
            each(psutil.Process.kill, processes)
            time.sleep(0.02)


def main():
    if sys.platform == "linux":
        # Orphans become this process's children, and so can still be found.
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    subprocess.Popen(sys.argv[1:], stdin=subprocess.DEVNULL)

    def watch():
        os.read(0, 1)
        kill_descendants(os.getpid())

    threading.Thread(target=watch, daemon=True).start()
    with suppress(ChildProcessError):
        while True:
            os.wait()


if __name__ == "__main__":
    main()
