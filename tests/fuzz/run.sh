#!/usr/bin/env bash
# Builds with ASan and UBSan, and runs the unit tests or the fuzzers.
# Usage: run.sh test | run.sh fuzz SECONDS [TARGET...]
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

readonly tree=build/sanitize
readonly unit_tests=(base value schema patch lang embedded replay)

KSTAGE_CLANG=$(scripts/environment.sh tests/fuzz/environment.yml)
# Abseil's headers poison free slots, which its library, built without ASan, does not undo.
export ASAN_OPTIONS=allow_user_poisoning=0:allow_addr2line=1
# Recording a long stack for each allocation would slow deep recursion several times.
ASAN_OPTIONS+=:malloc_context_size=8
export KSTAGE_CLANG UBSAN_OPTIONS=print_stacktrace=1

build() { # TARGET...
  cmake --preset sanitize --log-level=WARNING >/dev/null
  cmake --build "$tree" --parallel "${JOBS:-$(nproc)}" --target "$@"
}

fuzz() { # SECONDS TARGET
  local corpus=$tree/corpus/$2 log=$tree/findings/$2.log
  mkdir -p "$corpus" "$tree/findings"
  if KSTAGE_FUZZ_TARGET=$2 KSTAGE_FUZZ_CORPUS=$corpus "$tree/tests/fuzz/fuzzer" "$corpus" \
    -max_total_time="$1" -max_len=2048 -timeout=120 -artifact_prefix="$tree/findings/$2-" 2>"$log"; then
    echo "$2: $(tail -n 1 "$log")"
  else
    tail -n 60 "$log"
    echo "$2: FAILED; the whole log is $log"
    return 1
  fi
}

if [[ $1 == test ]]; then
  build "${unit_tests[@]/%/_test}"
  IFS='|'
  exec ctest --test-dir "$tree" --output-on-failure --tests-regex "^(${unit_tests[*]})$"
fi

build fuzzer
targets=("${@:3}")
((${#targets[@]} > 0)) || mapfile -t targets < <("$tree/tests/fuzz/fuzzer")
status=0
for target in "${targets[@]}"; do fuzz "$2" "$target" || status=1; done
exit "$status"
