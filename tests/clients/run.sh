#!/usr/bin/env bash
# Checks and builds examples/operator, and runs clients_test with these arguments. It needs Go on PATH.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

scripts/lint.sh examples/operator/*.go
go -C examples/operator build -o bin/operator .
go -C examples/operator test -c -o bin/suite .
build/tests/clients/clients_test "$@"
