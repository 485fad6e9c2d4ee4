# For `make test-jvm` and scripts/generate-camel-catalog.sh.
channels: [conda-forge, nodefaults]
dependencies:
  - bubblewrap
  - curl
  - maven=3.9
  - openjdk=21
