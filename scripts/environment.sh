#!/usr/bin/env bash
# Prints the folder of the conda environment that FILE describes, and installs it first if needed.
# Usage: environment.sh FILE
#        environment.sh --search PACKAGE    Prints the builds that conda-forge has of it, in JSON.
set -euo pipefail

readonly micromamba_release=2.9.0-0
readonly micromamba_sha256=8761c382127e6363bd9e0a2451aa3ef90d071a79133f736e2f759a3bf13040dd
readonly cache=${KSTAGE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/kstage}

die() {
  echo "environment.sh: $*" >&2
  exit 1
}

fetch_micromamba() {
  local archive=$cache/micromamba.tar.bz2
  local url=https://github.com/mamba-org/micromamba-releases/releases/download
  curl -fsSL --retry 3 -o "$archive" "$url/$micromamba_release/micromamba-linux-64.tar.bz2" ||
    die "cannot download micromamba; put micromamba, mamba or conda on PATH"
  sha256sum --check --status <<<"$micromamba_sha256  $archive" ||
    die "$archive does not have the pinned checksum"
  tar -xjf "$archive" -C "$cache" bin/micromamba
  rm "$archive"
}

install() { # FILE PREFIX
  local tool
  for tool in micromamba mamba conda; do
    if command -v "$tool" >/dev/null; then
      "$tool" env create --yes --quiet --prefix "$2" --file "$1"
      return
    fi
  done
  [[ -x $cache/bin/micromamba ]] || fetch_micromamba
  "$cache/bin/micromamba" --root-prefix "$cache/mamba" create --yes --quiet --prefix "$2" --file "$1"
}

search() { # PACKAGE
  local tool arguments=(search --json --override-channels --channel conda-forge "$1")
  for tool in micromamba mamba conda; do
    if command -v "$tool" >/dev/null; then
      "$tool" "${arguments[@]}"
      return
    fi
  done
  [[ -x $cache/bin/micromamba ]] || fetch_micromamba
  "$cache/bin/micromamba" --root-prefix "$cache/mamba" "${arguments[@]}"
}

[[ $(uname -sm) == "Linux x86_64" ]] || die "the pinned environment is for Linux on x86-64"
mkdir -p "$cache"
if [[ $1 == --search ]]; then
  search "$2"
  exit
fi
prefix=$cache/env-$(sha256sum <"$1" | cut -c1-12)
exec 9>"$prefix.lock"
flock 9
if [[ ! -e $prefix/.complete ]]; then
  echo "Installing the packages of $1 into $prefix" >&2
  rm -rf "$prefix"
  install "$1" "$prefix" >&2
  touch "$prefix/.complete"
fi
echo "$prefix"
