#include "workload.h"

#include <ctime>
#include <stdexcept>

#include "support/files.h"
#include "support/values.h"

namespace kstage::bench {
namespace {

constexpr int kTemplates = 100;

Value Template(int i) {
  return testing::Yaml(fmt::format(R"(
    apiVersion: v1
    kind: Pod
    metadata:
      namespace: default
      generateName: service-{0}-7d9f8c6b5d-
      labels: {{app.kubernetes.io/name: service-{0}, app.kubernetes.io/part-of: shop,
               app.kubernetes.io/version: 1.{0}.0, pod-template-hash: 7d9f8c6b5d}}
      annotations: {{prometheus.io/scrape: 'true', prometheus.io/port: '9090'}}
    spec:
      containers:
      - name: service-{0}
        image: registry.example.com/shop/service-{0}:1.{0}.0
        args: [--listen=:8080, --config=/etc/service-{0}/config.yaml]
        env:
        - {{name: SERVICE_NAME, value: service-{0}}}
        - {{name: POD_NAME, valueFrom: {{fieldRef: {{fieldPath: metadata.name}}}}}}
        ports: [{{name: http, containerPort: 8080}}, {{name: metrics, containerPort: 9090}}]
        resources: {{requests: {{cpu: {1}m, memory: {1}Mi}}, limits: {{memory: 1Gi}}}}
        readinessProbe: {{httpGet: {{path: /ready, port: http}}}})",
                                   i, 100 + i));
}

}  // namespace

Workload::Workload(int nodes, int pods) : nodes_(nodes), pods_(pods) {
  for (int i = 0; i < kTemplates; ++i) templates_.push_back(Template(i));
}

Value Workload::Node(int i) const {
  return Value::Object({{"apiVersion", "v1"}, {"kind", "Node"}})
      .WithPath({"metadata", "name"}, fmt::format("node-{}", i))
      .WithPath({"spec", "podCIDR"}, fmt::format("10.{}.{}.0/24", 64 + i / 256, i % 256));
}

Value Workload::Pod(int i) const {
  // Stepping through the nodes at another pace gives each node a mix of templates.
  const int node = (i + i / nodes_) % nodes_;
  return templates_[i % kTemplates]
      .WithPath({"metadata", "name"},
                fmt::format("service-{}-7d9f8c6b5d-{:05x}", i % kTemplates, i))
      .WithPath({"spec", "nodeName"}, fmt::format("node-{}", node));
}

std::vector<Value> Workload::Deployments() const {
  std::vector<Value> deployments;
  for (int i = 0; i < kTemplates; ++i) {
    const Value& pod = templates_[i];
    const Value labels = pod["metadata"]["labels"].Without("pod-template-hash");
    deployments.push_back(Value::Object({{"apiVersion", "apps/v1"}, {"kind", "Deployment"}})
                              .WithPath({"metadata", "name"}, fmt::format("service-{}", i))
                              .WithPath({"spec", "replicas"}, (pods_ + i) / kTemplates)
                              .WithPath({"spec", "selector", "matchLabels"}, labels)
                              .WithPath({"spec", "template", "metadata", "labels"}, labels)
                              .WithPath({"spec", "template", "metadata", "annotations"},
                                        pod["metadata"]["annotations"])
                              .WithPath({"spec", "template", "spec"}, pod["spec"]));
  }
  return deployments;
}

double CpuSeconds(pid_t pid) {
  clockid_t clock = 0;
  timespec used{};
  if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &used) != 0) {
    throw std::runtime_error(fmt::format("process {} is gone", pid));
  }
  return static_cast<double>(used.tv_sec) + static_cast<double>(used.tv_nsec) / 1e9;
}

double MemoryKib(pid_t pid, const std::string& field) {
  const std::string status = testing::Contents(fmt::format("/proc/{}/status", pid));
  return std::stod(status.substr(status.find(field + ":") + field.size() + 1));
}

}  // namespace kstage::bench
