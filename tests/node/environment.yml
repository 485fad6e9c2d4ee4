# The kubelet, for `make test-node`.
channels: [conda-forge, nodefaults]
dependencies:
  - kubernetes-node=1.34
