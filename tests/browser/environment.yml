# For `make test-browser`.
channels: [conda-forge, nodefaults]
dependencies:
  - firefox=157
  - geckodriver=0.37
  # Firefox needs these, and does not say so.
  - alsa-lib
  - dbus
  - gtk3
