#!/usr/bin/env bash
# Another classifier's probabilities: row by row, then with each sequence of rows as one case.
set -euo pipefail
python examples/make_data.py demo
palladio-ray evaluate demo/probabilities.csv --actual actual --out demo/by-row
palladio-ray evaluate demo/probabilities.csv --actual actual --sequence sequence --out demo/by-sequence
