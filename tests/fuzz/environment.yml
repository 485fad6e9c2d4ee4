# Clang with libFuzzer and the sanitizers, for `make fuzz` and `make test-sanitize`.
channels: [conda-forge, nodefaults]
dependencies:
  - clangxx=22.1
  - compiler-rt=22.1
