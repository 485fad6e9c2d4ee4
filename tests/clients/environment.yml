# For `make test-clients` and `make lint`.
channels: [conda-forge, nodefaults]
dependencies:
  - go-nocgo=1.26
