# The linters. They are apart from ../environment.yml so that `make demo` does not download them.
channels: [conda-forge, nodefaults]
dependencies:
  - actionlint=1.7
  - clang-tools=22.1
  - clangxx=22.1
  - shellcheck=0.11
