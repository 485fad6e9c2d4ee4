# kstage simulate -f examples/camel/integrations.yaml --nodes 2 \
#   --controller integration --pack fast --pack camel-builder
#
# A route that runs all the time becomes a Deployment.
apiVersion: camel.apache.org/v1
kind: Integration
metadata: {name: ticker}
spec:
  replicas: 2
  flows:
  - from: {uri: "timer:tick?period=1000", steps: [{to: "log:info"}]}
---
# One that fires every ten minutes becomes a CronJob. It needs the same components, so it shares the kit.
apiVersion: camel.apache.org/v1
kind: Integration
metadata: {name: report}
spec:
  flows:
  - from: {uri: "timer:report?period=600000", steps: [{to: "log:report"}]}
---
# The pack camel-builder fails this one's kit.
apiVersion: camel.apache.org/v1
kind: Integration
metadata: {name: broken}
spec:
  dependencies: ["mvn:org.example:missing:1"]
  flows:
  - from: {uri: "platform-http:/hello", steps: [{to: "log:info"}]}
