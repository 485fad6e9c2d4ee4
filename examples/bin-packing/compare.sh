#!/usr/bin/env bash
# Records a batch load, replays it under the real scheduler with two scoring strategies, and compares them.
# Usage: compare.sh FOLDER    It makes the folder, for three recordings and report.html. It needs kstage and kubectl on PATH.
set -euo pipefail

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
mkdir "${1:?name a new folder for the results}"
cd "$1"

kstage serve -f "$here/nodes.yaml" --pack kubelet --record load.run -- "$here/load.sh" >&2

# The clusters are kept apart from any of your own.
KSTAGE_HOME=$(mktemp -d)
export KSTAGE_HOME
trap 'kstage delete cluster --all --kubeconfig ""; rm -rf "$KSTAGE_HOME"' EXIT

replay() { # STRATEGY
  local name=${1,,}
  cat >"$KSTAGE_HOME/$name.yaml" <<END
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
profiles:
- pluginConfig:
  - {name: NodeResourcesFit, args: {scoringStrategy: {type: $1}}}
END
  local cluster=(--kubeconfig "$KSTAGE_HOME/$name.kubeconfig")
  kstage create cluster --name "$name" "${cluster[@]}" --runtime embedded --pack kubelet \
    --enable kube-scheduler --kube-scheduler-config "$KSTAGE_HOME/$name.yaml"
  kstage record --path "$1.run" "${cluster[@]}" -- kstage replay load.run "${cluster[@]}" --with-nodes --for 12s
}

replay LeastAllocated >&2 &
least=$!
replay MostAllocated >&2
wait "$least"

kstage report LeastAllocated.run MostAllocated.run -o html >report.html
kstage report LeastAllocated.run MostAllocated.run
