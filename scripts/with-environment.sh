#!/usr/bin/env bash
# Runs a command with the pinned compiler, build tools and Kubernetes binaries on PATH.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
KSTAGE_ENV=$("$root/scripts/environment.sh" "$root/environment.yml")
export KSTAGE_ENV PATH=$KSTAGE_ENV/bin:$PATH
# Relative paths let every checkout share one compiler cache.
export CCACHE_DIR=${CCACHE_DIR:-$(dirname "$KSTAGE_ENV")/ccache} CCACHE_BASEDIR=$root
# Without this, nothing that uses a precompiled header is cached.
export CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_ctime,include_file_mtime
exec "$@"
