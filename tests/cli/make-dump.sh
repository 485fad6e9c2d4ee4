#!/usr/bin/env bash
# Prints what `kubectl get pods -A -o FORMAT` would for a large cluster: 20 pods for each
# Deployment and 30 for each node, each with names, times, addresses and IDs of its own.
# Usage: make-dump.sh json|yaml MEGABYTES
set -euo pipefail

# This only has kubectl print the pod, and needs no cluster.
pod=$(kubectl label --local -f "$(dirname "${BASH_SOURCE[0]}")/dumped_pod.yaml" tier=web -o "$1")
awk -v format="$1" -v size="$2" '
function hex(digits, text) {
  while (length(text) < digits) text = text sprintf("%04x", int(rand() * 65536))
  return text
}
function uid() { return hex(8) "-" hex(4) "-" hex(4) "-" hex(4) "-" hex(12) }
function address(first, n) { return first + int(n / 65536) "." int(n / 256) % 256 "." n % 256 }
function time(s) {
  return sprintf("2024-12-%02dT%02d:%02d:%02dZ", 1 + s / 86400 % 31, s / 3600 % 24, s / 60 % 60, s % 60)
}
{ pod = pod (NR > 1 ? "\n" : "") (format == "json" ? "        " : NR > 1 ? "  " : "- ") $0 }
END {
  json = format == "json"
  quote = json ? "" : "\""
  gsub(/2000-01-01T00:00:00Z/, "_TIME_", pod)
  gsub(/2000-01-01T00:00:03Z/, "_LATER_", pod)
  parts = split(pod, part, "_")
  printf json ? "{\n    \"apiVersion\": \"v1\",\n    \"items\": [" : "apiVersion: v1\nitems:"
  for (n = 0; written < size * 1e6; ++n) {
    if (n % 20 == 0) {
      word["APP"] = "app-" n / 20
      word["APPUID"] = uid()
      word["APPHASH"] = "a" hex(60) "abc"
    }
    node = int(rand() * (1 + n / 30))
    word["NODE"] = "node-" node
    word["HOSTIP"] = "172." address(16, node)
    word["NAMESPACE"] = "team-" int(n / 500)
    word["ID"] = sprintf("%05x", n)
    word["IP"] = "10." address(0, n)
    word["UID"] = uid()
    word["HASH"] = hex(64)
    word["VERSION"] = quote (1000 + n) quote
    word["TIME"] = time(n * 7)
    word["LATER"] = time(n * 7 + 3)
    print (json && n ? "," : "")
    for (i = 1; i <= parts; ++i) {
      text = i % 2 ? part[i] : word[part[i]]
      written += length(text)
      printf "%s", text
    }
  }
  print json ? "\n    ],\n    \"kind\": \"List\"\n}" : "\nkind: List"
}' <<<"$pod"
