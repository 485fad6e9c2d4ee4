#!/usr/bin/env bash
# Copies the licences of conda packages to PREFIX/share/doc/kstage. A RECORD is in conda-meta.
# Usage: copy-licences.sh ENVIRONMENT PREFIX RECORD...
set -euo pipefail

readonly environment=$1 prefix=$2
for record in "${@:3}"; do
  folder=$prefix/share/doc/kstage/third-party/$(basename "$record" .json)
  mkdir -p "$folder"
  "$environment/bin/jq" -r .license "$record" >"$folder/SPDX"
  texts=$("$environment/bin/jq" -r .extracted_package_dir "$record")/info/licenses
  [[ ! -d $texts ]] || cp -rT "$texts" "$folder"
done
