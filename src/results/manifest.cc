#include "results/manifest.h"

#include <absl/strings/str_split.h>

#include <vector>

#include "kube/node.h"
#include "kube/workload.h"
#include "results/entry.h"

namespace kstage::results {
namespace {

using Edit = std::function<Value(const Value&)>;

// Edits what is at a path such as "spec.volumes.*.secret", where `*` is each item of a list.
Value EditedAt(const Value& value, std::string_view path, const Edit& edit) {
  if (value.is_null()) return value;
  if (path.empty()) return edit(value);
  const std::pair<std::string_view, std::string_view> parts =
      absl::StrSplit(path, absl::MaxSplits('.', 1));
  const auto& [key, rest] = parts;
  if (key != "*") return value.has(key) ? value.With(key, EditedAt(value[key], rest, edit)) : value;
  std::vector<Value> items;
  for (const Value& item : value.items()) items.push_back(EditedAt(item, rest, edit));
  return Value::Array(items);
}

Value Only(const Value& object, std::initializer_list<std::string_view> keys) {
  std::vector<Value::Member> kept;
  for (const std::string_view key : keys) {
    if (object.has(key)) kept.emplace_back(key, object[key]);
  }
  return Value::Object(kept);
}

// The server gives a Job a selector of its own UID.
Value WithoutSelector(Value job) {
  if (job["spec"]["manualSelector"].boolean()) return job;
  for (const std::string_view label : {"controller-uid", "batch.kubernetes.io/controller-uid"}) {
    job = job.WithoutPath({"metadata", "labels", label})
              .WithoutPath({"spec", "template", "metadata", "labels", label});
  }
  return job.WithoutPath({"spec", "selector"});
}

Value NodeManifestOf(const Value& manifest, NodeView node) {
  std::vector<Value> taints;
  for (const Value& taint : node.taints().items()) {
    // Those follow from the node's conditions, or wait for a cloud's controller.
    const std::string_view key = TaintView(taint).key();
    if (!key.starts_with("node.kubernetes.io/") && !key.starts_with("node.cloudprovider."))
      taints.push_back(taint);
  }
  const Value spec = Only(node.spec(), {"unschedulable"});
  return manifest.With("spec", taints.empty() ? spec : spec.With("taints", Value::Array(taints)))
      .With("status", Only(node.status(), {"allocatable", "capacity"}))
      .WithPath({"metadata", "annotations", "kwok.x-k8s.io/node"}, "fake");
}

}  // namespace

Value ManifestOf(const Value& object) {
  const ObjectView view(object);
  Value manifest =
      object.Without("status")
          .With("metadata", Only(view.metadata(), {"name", "namespace", "labels", "annotations"}))
          .WithoutPath({"metadata", "annotations", "deployment.kubernetes.io/revision"});
  const auto without = [&](std::string_view first, std::string_view second) {
    return manifest.WithoutPath({"spec", first}).WithoutPath({"spec", second});
  };
  if (IsOfKind(object, kPod)) return without("nodeName", "ephemeralContainers");
  if (IsOfKind(object, kJob)) return WithoutSelector(manifest);
  if (IsOfKind(object, kNode)) return NodeManifestOf(manifest, NodeView(object));
  if (IsOfKind(object, kService) && view.spec()["clusterIP"].str() != "None")
    return without("clusterIP", "clusterIPs");
  if (IsOfKind(object, kPersistentVolumeClaim)) {
    return manifest.WithoutPath({"spec", "volumeName"})
        .WithoutPath({"metadata", "annotations", "pv.kubernetes.io/bind-completed"})
        .WithoutPath({"metadata", "annotations", "volume.kubernetes.io/selected-node"});
  }
  return manifest;
}

Value WithPods(const Value& object, const Edit& edit) {
  if (IsOfKind(object, kPod)) return edit(object);
  if (IsOfKind(object, kCronJob)) return EditedAt(object, "spec.jobTemplate.spec.template", edit);
  if (!WorkloadView(object).pod_template().pod_spec().containers().is_array()) return object;
  return EditedAt(object, "spec.template", edit);
}

Value WithOptionalSources(const Value& pod) {
  const Edit optional = [](const Value& source) {
    return source["name"].str() == "kube-root-ca.crt" ? source : source.With("optional", true);
  };
  Value edited = pod;
  for (const std::string_view source :
       {"configMap", "secret", "projected.sources.*.configMap", "projected.sources.*.secret"})
    edited = EditedAt(edited, fmt::format("spec.volumes.*.{}", source), optional);
  for (const std::string_view list : {"initContainers", "containers"}) {
    for (const std::string_view source :
         {"envFrom.*.configMapRef", "envFrom.*.secretRef", "env.*.valueFrom.configMapKeyRef",
          "env.*.valueFrom.secretKeyRef"})
      edited = EditedAt(edited, fmt::format("spec.{}.*.{}", list, source), optional);
  }
  return edited;
}

}  // namespace kstage::results
