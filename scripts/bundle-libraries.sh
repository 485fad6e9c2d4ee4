#!/usr/bin/env bash
# Copies the libraries that BINARY takes from ENVIRONMENT to PREFIX/lib/kstage, with their licences.
# Usage: bundle-libraries.sh BINARY ENVIRONMENT PREFIX
set -euo pipefail

readonly binary=$1 environment=$2 prefix=$3
mkdir -p "$prefix/lib/kstage"
# These are compiled in.
records=("$environment"/conda-meta/{libboost-headers,cli11}-[0-9]*.json)
while read -r name _ path _; do
  [[ $path == "$environment"/* ]] || continue
  # A new file, as a running kstage may have the old one mapped.
  rm -f "$prefix/lib/kstage/$name"
  "$environment/bin/x86_64-conda-linux-gnu-strip" --strip-unneeded -o "$prefix/lib/kstage/$name" "$path"
  mapfile -t -O "${#records[@]}" records < <(grep -lF "\"lib/$name\"" "$environment"/conda-meta/*.json)
done < <(ldd "$binary")

"$(dirname "${BASH_SOURCE[0]}")/copy-licences.sh" "$environment" "$prefix" "${records[@]}"
