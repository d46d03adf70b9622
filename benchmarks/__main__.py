"""Every timing, as one table: python -m benchmarks [MODULE...]"""

import subprocess
import sys

MODULES = (
    *("solver", "cox", "commands", "models", "loading", "long_table", "cells"),
    *("partitioning", "evaluation", "cluster", "latency", "sweep_cost", "sweep_cluster"),
)

# Each in its own process, so that none is helped or hindered by what another has loaded.
for module in sys.argv[1:] or MODULES:
    print(f"\n### {module}\n", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{module}"], check=True)
