#include "cluster/embedded/server/admission_plugins.h"

#include <algorithm>

#include "cluster/embedded/editing.h"
#include "cluster/embedded/object_intake.h"
#include "cluster/embedded/pod_rules.h"
#include "cluster/embedded/refusal.h"
#include "kube/node.h"
#include "kube/pod.h"
#include "value/json.h"
#include "value/yaml.h"

namespace kstage::embedded {
namespace {

constexpr std::string_view kTokenPrefix = "kube-api-access-";
constexpr std::string_view kTokenFolder = "/var/run/secrets/kubernetes.io/serviceaccount";

constexpr std::string_view kTokenSources = R"(
  defaultMode: 420
  sources:
  - serviceAccountToken: {expirationSeconds: 3607, path: token}
  - configMap: {name: kube-root-ca.crt, items: [{key: ca.crt, path: ca.crt}]}
  - downwardAPI: {items: [{path: namespace, fieldRef: {apiVersion: v1, fieldPath: metadata.namespace}}]}
)";

// The volume is named after the spec, and not by chance, so that a template's pods stay alike.
Value WithToken(const Value& spec) {
  Value name;
  for (const Value& volume : spec["volumes"].items()) {
    if (volume["name"].str().starts_with(kTokenPrefix)) name = volume["name"];
  }
  const bool has_volume = !name.is_null();
  if (!has_volume) {
    Random of_spec = Random(0).Fork(ToJson(spec));
    name = std::string(kTokenPrefix) + NameSuffix(of_spec);
  }
  const auto mount = [&](const Value& container) {
    const Value& mounts = container["volumeMounts"];
    if (!FindBy(mounts.items(), "mountPath", kTokenFolder).is_null()) return container;
    return container.With("volumeMounts",
                          mounts.Appended(Value::Object(
                              {{"mountPath", kTokenFolder}, {"name", name}, {"readOnly", true}})));
  };
  Value mounted = EditItems(EditItems(spec, "initContainers", mount), "containers", mount);
  if (has_volume || mounted == spec) return mounted;
  return mounted.With("volumes",
                      spec["volumes"].Appended(Value::Object(
                          {{"name", name}, {"projected", ParseYaml(kTokenSources).value()}})));
}

Value WithRuntimeClass(Value spec, const Value& runtime_class) {
  const Value& scheduling = runtime_class["scheduling"];
  spec = WithOrWithout(spec, "nodeSelector",
                       Overlay(scheduling["nodeSelector"], spec["nodeSelector"]));
  for (const Value& toleration : scheduling["tolerations"].items()) {
    if (!std::ranges::contains(spec["tolerations"].items(), toleration))
      spec = spec.With("tolerations", spec["tolerations"].Appended(toleration));
  }
  return WithDefaults(spec, {{"overhead", runtime_class["overhead"]["podFixed"]}});
}

constexpr std::string_view kOtherOverhead =
    "pod rejected: its overhead is not that of its RuntimeClass";

bool HasOtherOverhead(const Value& spec, const Value& runtime_class) {
  return spec.has("overhead") && spec["overhead"] != runtime_class["overhead"]["podFixed"];
}

Value NotReady(const Value& node) {
  const Value taint =
      Value::Object({{"effect", "NoSchedule"}, {"key", "node.kubernetes.io/not-ready"}});
  const Value& taints = NodeView(node).taints();
  if (std::ranges::contains(taints.items(), taint)) return node;
  return node.WithPath({"spec", "taints"}, taints.Appended(taint));
}

}  // namespace

AdmissionPlugins::AdmissionPlugins(Store& store)
    : store_(store),
      accounts_(store.TableOf("", "ServiceAccount")),
      runtime_classes_(store.TableOf("node.k8s.io", "RuntimeClass")),
      storage_classes_(store.TableOf("storage.k8s.io", "StorageClass")),
      priority_classes_(store.TableOf("scheduling.k8s.io", "PriorityClass")) {
  store.Listen([this](const Table& table, const ObjectKey&, const Change&) {
    if (&table == &accounts_ || &table == &runtime_classes_ || &table == &priority_classes_)
      specs_.clear();
  });
}

ApiResult<Value> AdmissionPlugins::Admit(const Call& call, const Value& object) {
  const Kind& kind = call.kind;
  if (!call.request.subresource.empty()) return object;
  if (kind.Is("Pod")) return AdmitPod(call, object);
  if (kind.Is("PriorityClass") && object["globalDefault"].boolean()) {
    const Value other = PriorityClassOf(store_, {});
    if (!other.is_null() && ObjectView(other).name() != ObjectView(object).name()) {
      return Forbidden(kind.resource, ObjectView(object).name(),
                       fmt::format("{} is the default already", ObjectView(other).name()));
    }
  }
  if (!call.old.object.is_null()) return object;
  if (kind.Is("Node")) return NotReady(object);
  if (kind.Is("PersistentVolume"))
    return WithFinalizer(object, "kubernetes.io/pv-protection", true);
  if (kind.Is("VolumeAttributesClass"))
    return WithFinalizer(object, "kubernetes.io/vac-protection", true);
  if (kind.Is("PersistentVolumeClaim"))
    return WithFinalizer(WithDefaultClass(object), "kubernetes.io/pvc-protection", true);
  return object;
}

ApiResult<void> AdmissionPlugins::Confirm(const Call& call, const Value& object) const {
  if (!call.kind.Is("Pod") || !call.old.object.is_null()) return {};
  const PodView pod(object);
  if (pod.pod_spec().overhead().is_null()) return {};
  const Value& runtime_class =
      runtime_classes_.Find({"", pod.pod_spec().runtime_class().str()}).object;
  if (HasOtherOverhead(pod.spec(), runtime_class))
    return Forbidden(call.kind.resource, pod.name(), kOtherOverhead);
  return {};
}

ApiResult<Value> AdmissionPlugins::AdmitPod(const Call& call, const Value& pod) {
  constexpr size_t kMostSpecs = 1024;
  const PodView view(pod);
  if (!call.old.object.is_null()) {
    if (view.spec() == PodView(call.old.object).spec()) return pod;
    return pod.With("spec", WithDefaultTolerations(view.spec()));
  }
  const std::pair key(call.key.ns, view.spec().Without("nodeName"));
  auto found = specs_.find(key);
  if (found == specs_.end()) {
    const Result<Value> spec = CompleteSpec(call.key.ns.str(), key.second);
    if (!spec) {
      return Forbidden(call.kind.resource,
                       view.name().empty() ? view.metadata()["generateName"].str() : view.name(),
                       spec.error().message);
    }
    if (specs_.size() == kMostSpecs) specs_.clear();
    found = specs_.emplace(key, *spec).first;
  }
  return pod.With("spec", WithOrWithout(found->second, "nodeName", view.node_name()));
}

Result<Value> AdmissionPlugins::WithAccount(std::string_view ns, const Value& given) const {
  Value spec = WithDefaultAccount(given);
  const std::string_view account_name = spec["serviceAccountName"].str();
  const Value& account = accounts_.Find({ns, account_name}).object;
  if (account.is_null()) {
    return Fail("error looking up service account {}/{}: serviceaccount {:?} not found", ns,
                account_name, account_name);
  }
  constexpr std::string_view kMounts = "automountServiceAccountToken";
  if ((spec.has(kMounts) ? spec : account)[kMounts] != false) spec = WithToken(spec);
  return WithDefaults(spec, {{"imagePullSecrets", account["imagePullSecrets"]}});
}

Result<Value> AdmissionPlugins::CompleteSpec(std::string_view ns, const Value& given) {
  KSTAGE_ASSIGN(Value spec, gives_accounts_ ? WithAccount(ns, given) : given);
  const Value pod = Value::Object({{"spec", spec}});
  const Value priority_class = PriorityClassOf(store_, pod);
  if (priority_class.is_null() && spec.has("priorityClassName"))
    return Fail("no PriorityClass with name {} was found", spec["priorityClassName"].str());
  const Value due = WithPriority(Value::Object(), priority_class)["spec"];
  for (const char* field : {"priority", "preemptionPolicy"}) {
    if (spec.has(field) && spec[field] != due[field])
      return Fail("the pod's {} must be that of its PriorityClass, {}", field, ToJson(due[field]));
  }
  spec = WithDefaultTolerations(WithPriority(pod, priority_class)["spec"]);

  const std::string_view runtime = spec["runtimeClassName"].str();
  const Value& runtime_class = runtime_classes_.Find({"", runtime}).object;
  if (!runtime.empty() && runtime_class.is_null())
    return Fail("pod rejected: RuntimeClass {:?} not found", runtime);
  if (runtime_class.has("overhead") && HasOtherOverhead(spec, runtime_class))
    return Fail("{}", kOtherOverhead);
  return runtime.empty() ? spec : WithRuntimeClass(spec, runtime_class);
}

Value AdmissionPlugins::WithDefaultClass(const Value& claim) const {
  if (claim["spec"].has("storageClassName") ||
      ObjectView(claim).annotations().has("volume.beta.kubernetes.io/storage-class")) {
    return claim;
  }
  Value newest;
  storage_classes_.Scan("", {}, nullptr, [&](const ObjectKey&, const Stored& stored) {
    const ObjectView view(stored.object);
    if (view.annotation("storageclass.kubernetes.io/is-default-class") == "true" &&
        (newest.is_null() || view.created() > ObjectView(newest).created())) {
      newest = stored.object;
    }
    return true;
  });
  return newest.is_null() ? claim
                          : claim.WithPath({"spec", "storageClassName"}, ObjectView(newest).name());
}

}  // namespace kstage::embedded
