#!/usr/bin/env bash
# Checks C++ with clang-format and clang-tidy, Go with gofmt and go vet, shell with shellcheck, and
# workflows with actionlint.
# Usage: lint.sh [--format] [FILE...]
#   --format  rewrites the C++ and Go files in the project's format, and checks nothing
#   FILE...   only these; by default, everything. A header is tidied through its .cc files.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
readonly root
tools=$("$root/scripts/environment.sh" "$root/.ci/environment.yml")
readonly tools
# An empty file for each input that passed clang-tidy, named by the input's hash.
readonly passed=${tools%/*}/tidy-passed

# Prints the command that compiles a source file. CMake writes each on a line of its own.
compile_command() { # SOURCE
  grep -F -- "-c $root/$1\"," build/lint/compile_commands.json
}

# Prints a file and the project headers that it includes, directly or not.
included_files() { # SOURCE
  local -A seen=(["$1"]=1)
  local queue=("$1") file name candidate
  while ((${#queue[@]} > 0)); do
    file=${queue[0]}
    queue=("${queue[@]:1}")
    echo "$file"
    while read -r name; do
      for candidate in "${file%/*}/$name" {src,tests,bench}/"$name" "$name"; do
        [[ -f $candidate && -z ${seen[$candidate]-} ]] || continue
        seen[$candidate]=1
        queue+=("$candidate")
      done
    done < <(sed -nE 's/^ *# *include "([^"]+)".*/\1/p' "$file")
  done
}

tidy() { # SOURCE
  local flags key output
  if ! flags=$(compile_command "$1"); then
    echo "$1: not part of the build; run 'make lint'" >&2
    return 1
  fi
  # The flags name the build environment, whose path holds the hash of the libraries' versions.
  key=$({
    echo "$tools ${flags//"$root"/}"
    included_files "$1" | xargs -d '\n' sha256sum .clang-tidy
  } | sha256sum | cut -c1-40)
  [[ ! -e $passed/$key ]] || return 0
  if ! output=$("$tools/bin/clang-tidy" --quiet -p build/lint "$1" "${clang_flags[@]/#/--extra-arg=}" \
    --extra-arg=-include-pch --extra-arg="$root/build/lint/precompiled.pch" 2>&1); then
    grep -vE '^[0-9]+ warnings? (and [0-9]+ errors? )?generated' <<<"$output" >&2
    return 1
  fi
  touch "$passed/$key"
}

tidy_all() { # SOURCE...
  local source libraries clang_flags running=0 status=0
  mkdir -p "$passed"
  libraries=$(scripts/environment.sh environment.yml)
  # Clang must see the standard library that the build's compiler uses.
  clang_flags=(--gcc-toolchain="$libraries" --sysroot="$libraries/x86_64-conda-linux-gnu/sysroot"
    -O2 -pthread -DFMT_SHARED -Wno-error -Wno-unknown-warning-option)
  "$tools/bin/clang++" --no-default-config "${clang_flags[@]}" -std=c++23 -isystem "$libraries/include" \
    -fpch-instantiate-templates -c -x c++-header cmake/precompiled.h -o build/lint/precompiled.pch
  for source; do
    if ((running == ${JOBS:-$(nproc)})); then
      wait -n || status=1
      running=$((running - 1))
    fi
    tidy "$source" &
    running=$((running + 1))
  done
  for (( ; running > 0; running--)); do wait -n || status=1; done
  return "$status"
}

check_go() { # SOURCE...
  scripts/with-go.sh gofmt -d "$@" && scripts/with-go.sh go -C examples/operator vet .
}

list_files() { # FILE...
  if (($# > 0)); then
    realpath --canonicalize-existing --relative-to="$root" -- "$@"
    return
  fi
  cd "$root"
  find . \( -name .git -o -path ./build \) -prune -o -type f -printf '%P\n' | sort
}

format=false
if [[ ${1-} == --format ]]; then
  format=true
  shift
fi
files=$(list_files "$@")
cd "$root"

cpp=() sources=() go=() scripts=() workflows=()
while read -r file; do
  case $file in
    *.cc) cpp+=("$file") sources+=("$file") ;;
    *.h) cpp+=("$file") ;;
    *.go) go+=("$file") ;;
    *.sh | .ci/run) scripts+=("$file") ;;
    .github/workflows/*) workflows+=("$file") ;;
  esac
done <<<"$files"

if $format; then
  ((${#cpp[@]} == 0)) || "$tools/bin/clang-format" -i "${cpp[@]}"
  ((${#go[@]} == 0)) || scripts/with-go.sh gofmt -w "${go[@]}"
  exit
fi

status=0
((${#cpp[@]} == 0)) || "$tools/bin/clang-format" --dry-run --Werror "${cpp[@]}" || status=1
((${#go[@]} == 0)) || check_go "${go[@]}" || status=1
((${#scripts[@]} == 0)) || "$tools/bin/shellcheck" "${scripts[@]}" || status=1
((${#workflows[@]} == 0)) ||
  "$tools/bin/actionlint" -shellcheck "$tools/bin/shellcheck" "${workflows[@]}" || status=1
((${#sources[@]} == 0)) || tidy_all "${sources[@]}" || status=1
exit "$status"
