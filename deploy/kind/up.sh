#!/usr/bin/env bash
# Makes the kind cluster "palladio", with the KubeRay operator, an S3 server and the chart.
# Needs docker, kind, kubectl and Helm. `kind delete cluster --name palladio` removes it all.
# With --operator-only it stops before the S3 server and the chart.
set -euo pipefail
cd "$(dirname "$0")/../.."

image=localhost/palladio-ray:dev
context=kind-palladio
# Whatever the current context is, nothing here touches another cluster.
kubectl() { command kubectl --context "$context" "$@"; }

docker build --file deploy/Dockerfile --tag "$image" .
kind get kubeconfig --name palladio >/dev/null 2>&1 || kind create cluster --name palladio
kind load docker-image --name palladio "$image"

kubectl apply --server-side --kustomize "github.com/ray-project/kuberay/ray-operator/config/default?ref=v${KUBERAY:-1.7.0}"
kubectl rollout status deployment/kuberay-operator
if [[ ${1:-} == --operator-only ]]; then exit; fi

deploy/kind/store.sh --context "$context"

force=--force-conflicts
if [[ $(helm version --short) == v3* ]]; then force=; fi
helm --kube-context "$context" upgrade --install $force palladio helm/palladio-ray --values deploy/values/kind.yaml

cat <<'END'

Those commands, and these, are for this cluster: run `kubectl config use-context kind-palladio` first.
For the store, forward its port too, set these in the terminal that submits, and use the bucket "palladio":

  kubectl port-forward service/s3 8333
  export AWS_ENDPOINT_URL=http://127.0.0.1:8333 AWS_ACCESS_KEY_ID=palladio
  export AWS_SECRET_ACCESS_KEY=$(kubectl get secret s3-credentials --output 'go-template={{.data.AWS_SECRET_ACCESS_KEY | base64decode}}')
END
