#!/usr/bin/env bash
# Installs Firefox and its driver if need be, and runs browser_test with these arguments.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

KSTAGE_BROWSER=$(scripts/environment.sh tests/browser/environment.yml)
export KSTAGE_BROWSER
exec build/tests/browser/browser_test "$@"
