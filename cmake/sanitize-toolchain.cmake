# Builds with the Clang in $KSTAGE_CLANG, and the libraries of the usual environment. Everything is
# instrumented for ASan, UBSan and libFuzzer, so that one tree serves the tests and the fuzzers.
include(${CMAKE_CURRENT_LIST_DIR}/toolchain.cmake)
if(NOT DEFINED ENV{KSTAGE_CLANG})
  message(FATAL_ERROR "KSTAGE_CLANG is not set: use make fuzz or make test-sanitize")
endif()
set(CMAKE_CXX_COMPILER "$ENV{KSTAGE_CLANG}/bin/clang++")
unset(CMAKE_CXX_COMPILER_LAUNCHER)
string(JOIN " " CMAKE_CXX_FLAGS_INIT
  --no-default-config --target=x86_64-conda-linux-gnu --gcc-toolchain=${KSTAGE_ENV}
  --sysroot=${KSTAGE_ENV}/x86_64-conda-linux-gnu/sysroot -pthread
  -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all -gline-tables-only
  -D_GLIBCXX_ASSERTIONS
  # Abseil was built without a sanitizer, so its tables must keep that layout.
  -DNDEBUG_SANITIZER
  # Warnings are the business of the usual build and of the lint step.
  -w)
