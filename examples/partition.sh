#!/usr/bin/env bash
# Five folds with little covariate shift, as training and test files.
set -euo pipefail
python examples/make_data.py demo
palladio-ray partition demo/clinic.csv --target diagnosis --method dobscv --folds 5 --out demo/clinic-folds
