#!/usr/bin/env bash
# Starts the trial's S3 server, with new keys if it has none. Arguments go to kubectl, as in --context NAME.
set -euo pipefail

if ! kubectl "$@" get secret s3-credentials >/dev/null 2>&1; then
  printf 'AWS_ACCESS_KEY_ID=palladio\nAWS_SECRET_ACCESS_KEY=%s\n' "$(od -An -N20 -tx1 /dev/urandom | tr -d ' \n')" |
    kubectl "$@" create secret generic s3-credentials --from-env-file=/dev/stdin
fi
kubectl "$@" apply --filename "$(dirname "$0")/s3.yaml"
kubectl "$@" rollout status deployment/s3
