#!/usr/bin/env bash
# Prints src/cluster/embedded/server/default_roles.json, one object to a line, from an API server
# that has just started, with RBAC and without a controller manager:
#   scripts/with-environment.sh scripts/generate-default-roles.sh KUBECONFIG
set -euo pipefail

kubectl --kubeconfig "${1:?usage: generate-default-roles.sh KUBECONFIG}" get --all-namespaces \
  clusterroles,clusterrolebindings,roles,rolebindings --output json |
  jq --compact-output '.items[] | del(.metadata | .creationTimestamp, .resourceVersion, .uid)'
