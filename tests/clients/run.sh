#!/usr/bin/env bash
# Checks and builds examples/operator, and runs clients_test with these arguments. It needs Go on PATH.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

unformatted=$(gofmt -l examples/operator)
if [[ -n $unformatted ]]; then
  echo "gofmt would change $unformatted" >&2
  exit 1
fi
go -C examples/operator vet .
go -C examples/operator build -o bin/operator .
go -C examples/operator test -c -o bin/suite .
build/tests/clients/clients_test "$@"
