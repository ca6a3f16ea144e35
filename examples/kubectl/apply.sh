#!/usr/bin/env bash
# Installs, upgrades and prunes one app with kubectl:  apply.sh APP NAMESPACE < rendered.yaml
set -euo pipefail
app=$1 namespace=$2

fixed=$(manifest-fixups -n "$namespace" --create-namespaces --hooks install --order install)
definitions=$(manifest-fixups --order keep --stage definitions <<<"$fixed")
rest=$(manifest-fixups --order keep --stage rest <<<"$fixed")

# Namespaces and CRDs come first, and are never pruned.
if [ -n "$definitions" ]; then
  kubectl apply --server-side -f - <<<"$definitions"
  kubectl get crd -o name | xargs -r kubectl wait --for=condition=Established
fi

# A ConfigMap lists what the last run applied, with "Kind.group namespace name" on each line.
record=(configmap "applied-$app" -n "$namespace")
before=$(kubectl get "${record[@]}" --ignore-not-found -o jsonpath='{.data.objects}')
delete() {
  while read -r kind home name; do
    [ -z "$name" ] || kubectl delete --ignore-not-found -n "$home" -- "$kind" "$name"
  done
}

# A Job cannot be updated, so the earlier ones make room.
sed -n '/^Job.batch /p' <<<"$before" | delete

# With --order install, a webhook is configured after the objects that it would refuse.
kubectl apply --server-side -f - <<<"$rest"

columns=V:.apiVersion,K:.kind,H:.metadata.namespace,N:.metadata.name
now=$(kubectl get -f - --no-headers -o "custom-columns=$columns" <<<"$rest" |
  awk '{ group = sub("/.*", "", $1) ? "." $1 : ""; print $2 group, ($3 == "<none>" ? "default" : $3), $4 }' | sort)
comm -23 <(sort <<<"$before") - <<<"$now" | delete
kubectl create "${record[@]}" --from-literal=objects="$now" --dry-run=client -o yaml |
  kubectl apply --server-side -f -
