#!/usr/bin/env bash
# SQL over one session, then over all the sessions under a root.
set -euo pipefail
python examples/make_data.py demo
palladio-ray run examples/binary.toml --out demo/penalties/elastic-net --no-report
palladio-ray run examples/binary.toml --out demo/penalties/lasso --no-report --set model.l1_ratio=1

palladio-ray query demo/penalties/lasso "
  SELECT sample, actual, avg(score) AS mean_probability
  FROM predictions WHERE batch = 'regular' GROUP BY ALL ORDER BY abs(mean_probability - 0.5) LIMIT 5"

palladio-ray query demo/penalties "
  PIVOT (SELECT session, feature, regular_frequency FROM frequencies WHERE confirmed)
  ON session USING first(regular_frequency) ORDER BY feature"
