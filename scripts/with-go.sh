#!/usr/bin/env bash
# Runs a command with Go on PATH. Go keeps its downloads and builds in kstage's cache, unless it is told otherwise.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
tools=$("$root/scripts/environment.sh" "$root/tests/clients/environment.yml")
export PATH=$tools/bin:$PATH GOROOT=$tools/go CGO_ENABLED=0 GOTOOLCHAIN=local GOFLAGS="-modcacherw ${GOFLAGS-}"
export GOPATH=${GOPATH:-${tools%/*}/go} GOCACHE=${GOCACHE:-${tools%/*}/go-build}
exec "$@"
