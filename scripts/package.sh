#!/usr/bin/env bash
# Leaves a relocatable tarball of the built binary in FOLDER, and prints its path.
# Usage: package.sh FOLDER
set -euo pipefail

name=kstage-$(build/kstage --version | cut -d' ' -f3)-linux-amd64
mkdir -p "$1"
rm -rf "${1:?}/$name"
cmake --install build --prefix "$(realpath "$1")/$name" --strip >/dev/null
tar -czf "$1/$name.tar.gz" --owner=0 --group=0 -C "$1" "$name"
rm -r "${1:?}/$name"
echo "$1/$name.tar.gz"
