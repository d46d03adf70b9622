#!/usr/bin/env bash
# A session on a Ray cluster: submit it, watch it, extend it and query it.
#   examples/cluster.sh http://localhost:8265 s3://BUCKET/demo
# Set RAY_AUTH_TOKEN and the AWS variables first; see docs/clusters.md.
set -euo pipefail
address=$1 session=$2
python examples/make_data.py demo
palladio-ray submit --data demo/expression.csv --labels demo/labels.csv --set significance.relabellings=19 \
  --address "$address" --out "$session" --no-wait
while status=$(palladio-ray status "$session") && [[ $status =~ ^(pending|running) ]]; do
  echo "$status"
  sleep 3
done
palladio-ray logs "$session"
# Only the 80 new relabellings are computed.
palladio-ray resume "$session" --set significance.relabellings=99
palladio-ray query "$session" "SELECT feature, regular_frequency, q_value FROM frequencies WHERE in_signature"
