# The traits that are applied, their keys, and the type of each. A list is a choice of words.
builder: {baseImage: text, properties: texts, tasks: texts}
camel: {properties: pairs, runtimeProvider: [quarkus, plain-quarkus], runtimeVersion: label}
container:
  image: text
  imagePullPolicy: [Always, Never, IfNotPresent]
  limitCPU: quantity
  limitMemory: quantity
  name: name
  port: port
  probesEnabled: switch
  requestCPU: quantity
  requestMemory: quantity
  runAsNonRoot: switch
  runAsUser: count
  servicePort: port
cron:
  activeDeadlineSeconds: count
  auto: switch
  backoffLimit: count
  concurrencyPolicy: [Allow, Forbid, Replace]
  enabled: switch
  fallback: switch
  schedule: schedule
  startingDeadlineSeconds: count
  timeZone: text
deployer: {kind: [deployment, cron-job, knative-service]}
deployment:
  progressDeadlineSeconds: positive
  rollingUpdateMaxSurge: share
  rollingUpdateMaxUnavailable: share
  strategy: [Recreate, RollingUpdate]
environment: {vars: pairs}
health:
  enabled: switch
  livenessFailureThreshold: count
  livenessInitialDelay: count
  livenessPeriod: count
  livenessPort: port
  livenessProbe: text
  livenessProbeEnabled: switch
  livenessTimeout: count
  readinessFailureThreshold: count
  readinessInitialDelay: count
  readinessPeriod: count
  readinessPort: port
  readinessProbe: text
  readinessProbeEnabled: switch
  readinessTimeout: count
jvm: {classpath: text, jar: text, options: texts}
knative-service:
  autoscalingMetric: text
  autoscalingTarget: count
  class: [kpa.autoscaling.knative.dev, hpa.autoscaling.knative.dev]
  enabled: switch
  maxScale: count
  minScale: count
mount: {configs: mounts, resources: mounts}
pull-secret: {enabled: switch, secretName: text}
quarkus: {buildMode: modes, packageTypes: modes}
security-context: {runAsNonRoot: switch, runAsUser: count}
service: {auto: switch, enabled: switch}
