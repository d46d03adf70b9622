#!/usr/bin/env bash
# Makes the kind cluster "palladio", with the KubeRay operator, an S3 server and the chart, or updates it.
# Needs docker, kind, kubectl and Helm 4. `kind delete cluster --name palladio` removes it all.
set -euo pipefail
cd "$(dirname "$0")/../.."

image=localhost/palladio-ray:dev
context=kind-palladio
# Whatever the current context is, nothing here touches another cluster.
kubectl() { command kubectl --context "$context" "$@"; }

docker build --file deploy/Dockerfile --tag "$image" .
kind get kubeconfig --name palladio >/dev/null 2>&1 || kind create cluster --name palladio
kind load docker-image --name palladio "$image"

kubectl apply --server-side --kustomize "github.com/ray-project/kuberay/ray-operator/config/default?ref=v1.7.0"
kubectl rollout status deployment/kuberay-operator

if ! kubectl get secret s3-credentials >/dev/null 2>&1; then
  printf 'AWS_ACCESS_KEY_ID=palladio\nAWS_SECRET_ACCESS_KEY=%s\n' "$(od -An -N20 -tx1 /dev/urandom | tr -d ' \n')" |
    kubectl create secret generic s3-credentials --from-env-file=/dev/stdin
fi
kubectl apply --filename deploy/kind/s3.yaml
kubectl rollout status deployment/s3

helm --kube-context "$context" upgrade --install --force-conflicts palladio helm/palladio-ray --values deploy/values/kind.yaml

cat <<'END'

For the store, forward its port too, set these in the terminal that submits, and use the bucket "palladio":

  kubectl port-forward service/s3 8333
  export AWS_ENDPOINT_URL=http://127.0.0.1:8333 AWS_ACCESS_KEY_ID=palladio
  export AWS_SECRET_ACCESS_KEY=$(kubectl get secret s3-credentials --output 'go-template={{.data.AWS_SECRET_ACCESS_KEY | base64decode}}')
END
