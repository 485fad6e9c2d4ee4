#!/usr/bin/env bash
# Runs a command at low priority with a JDK and Maven on PATH. Maven keeps its downloads in kstage's cache.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
tools=$("$root/scripts/environment.sh" "$root/tests/jvm/environment.yml")
export PATH=$tools/bin:$PATH JAVA_HOME=$tools/lib/jvm
options="-Dmaven.repo.local=${tools%/*}/maven -XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
# This JDK brings its own list of certificate authorities, which lacks any that the machine has added.
[[ ! -e /etc/ssl/certs/java/cacerts ]] || options+=" -Djavax.net.ssl.trustStore=/etc/ssl/certs/java/cacerts"
export MAVEN_OPTS="$options ${MAVEN_OPTS-}"
exec nice "$@"
