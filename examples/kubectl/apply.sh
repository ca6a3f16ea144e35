#!/usr/bin/env bash
# Installs, upgrades and prunes one app with kubectl:  apply.sh APP NAMESPACE < rendered.yaml
set -euo pipefail
app=$1 namespace=$2 label=example.com/app

fixed=$(manifest-fixups -n "$namespace" --create-namespaces --hooks install --order install \
  --instance "$app" --instance-label "$label")
half() { manifest-fixups --order keep --stage "$1" <<<"$fixed"; }
definitions=$(half definitions)
rest=$(half rest)

# Namespaces and CRDs are outside the set that is pruned, so they are never deleted.
if [ -n "$definitions" ]; then
  kubectl apply --server-side -f - <<<"$definitions"
  if grep -q '^kind: CustomResourceDefinition' <<<"$definitions"; then
    kubectl wait --for=condition=Established crd --all
  fi
fi

# A Job cannot be updated, so the earlier ones make room.
kubectl delete jobs --all-namespaces --selector "$label=$app" --cascade=background

# With --order install, a webhook is configured after the objects that it would refuse.
KUBECTL_APPLYSET=true kubectl apply --server-side --prune --applyset "$app" -n "$namespace" -f - <<<"$rest"
