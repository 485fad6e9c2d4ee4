# What the tests of local clusters drive beside kubectl.
channels: [conda-forge, nodefaults]
dependencies:
  - kubernetes-helm=3.19
