# The scraper of the endpoint's tests.
channels: [conda-forge, nodefaults]
dependencies:
  - prometheus=2.34
