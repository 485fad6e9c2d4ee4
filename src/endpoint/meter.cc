#include "endpoint/meter.h"

#include "kube/pod.h"
#include "kubelet/kubelet.h"

namespace kstage::endpoint {
namespace {

// An expression may compute the name of a resource.
constexpr size_t kMostIntegrals = 1024;

const Value& NodeOf(const Value& pod) { return PodView(pod).node_name(); }
int64_t CountContainers(const Value& pod) {
  return std::ssize(PodView(pod).pod_spec().containers().items());
}

// A bound pod is filed under its node, and under `true` with all others.
std::vector<Value> KeysOf(const Value& pod, const Index& /*index*/) {
  if (NodeOf(pod).str().empty()) return {};
  return {NodeOf(pod), true};
}

}  // namespace

Meter::Meter(Runtime& runtime, kubelet::Kubelet& kubelet, const kubelet::UsageConfig& usage)
    : runtime_(runtime),
      kubelet_(kubelet),
      rules_(runtime, usage, [] {}),
      random_(runtime.random().Fork("meter")),
      nodes_(runtime.cache().Open(kNode, {.ours_only = true}),
             {.on_change = std::bind_front(&Meter::OnChange, this)}),
      pods_(runtime.cache().Open(kPod, {.ours_only = true}),
            {.on_change = std::bind_front(&Meter::OnChange, this)}),
      index_(runtime.cache().Open(kPod, {.ours_only = true}), {.keys = KeysOf}) {
  kubelet.Prepare(kNode);
}

void Meter::OnChange(const ObjectKey& key, const Value& before, const Value& after) {
  const bool same = ObjectView(after).uid() == ObjectView(before).uid();
  if (!same) accounts_.erase(key);
  if (after.is_null() || (same && NodeOf(after) == NodeOf(before))) return;
  const auto node = accounts_.find(ObjectKey("", NodeOf(after).str()));
  if (node == accounts_.end()) return;
  if (auto& started = node->second.started_containers) *started += CountContainers(after);
}

bool Meter::syncing() const {
  using enum Collection::State;
  return rules_.syncing() || nodes_->state() == kSyncing || pods_->state() == kSyncing;
}

Result<> Meter::Refresh() {
  for (const Collection* needed : {&*nodes_, &*pods_}) {
    if (needed->synced()) continue;
    return Fail("{}: {}", needed->kind().ToString(),
                needed->problem().empty() ? "not listed yet" : needed->problem());
  }
  if (rules_.syncing()) return Fail("the usage rules are not listed yet");
  rules_.Refresh();
  return {};
}

const Value& Meter::Node(const Value& name) {
  PassingReader reader;
  return kubelet_.ManagesNodeNamed(name, reader) ? nodes_->Find({"", name.str()}) : Value::Null();
}

std::vector<Value> Meter::Nodes() {
  std::vector<Value> nodes;
  for (const ObjectKey& key : nodes_->Keys()) {
    if (const Value& node = Node(key.name); !node.is_null()) nodes.push_back(node);
  }
  return nodes;
}

const Index::Bucket& Meter::PodsOn(const Value& node) {
  PassingReader reader;
  return index_.Lookup(ObjectKey::Of(node).name, reader);
}

const Index::Bucket& Meter::Pods() {
  PassingReader reader;
  return index_.Lookup(true, reader);
}

Quantity Meter::Usage(const Scope& scope, std::string_view resource) {
  if (!scope.container.is_null()) {
    return rules_.Of({scope.node, scope.pod, scope.container, Now(), Random(random_.Next())},
                     resource);
  }
  Quantity sum;
  if (scope.pod.is_null()) {
    for (const auto& [key, pod] : PodsOn(scope.node))
      sum = sum + Usage({scope.node, pod}, resource);
  }
  for (const Value& container : PodView(scope.pod).pod_spec().containers().items()) {
    sum = sum + Usage({scope.node, scope.pod, container}, resource);
  }
  return sum;
}

double Meter::CumulativeUsage(const Scope& scope, std::string_view resource) {
  auto& integrals =
      accounts_[ObjectKey::Of(scope.pod.is_null() ? scope.node : scope.pod)].integrals;
  const std::pair<std::string, std::string> key(scope.container["name"].str(), resource);
  if (integrals.size() >= kMostIntegrals && !integrals.contains(key)) return 0;
  const Time now = Now();
  Integral& integral = integrals.try_emplace(key, Integral{.until = now}).first->second;
  const std::chrono::duration<double> passed = now - std::exchange(integral.until, now);
  return integral.total += Usage(scope, resource).ToDouble() * std::max(passed.count(), 0.0);
}

int64_t Meter::StartedContainers(const Value& node) {
  if (node.is_null()) return 0;
  std::optional<int64_t>& started = accounts_[ObjectKey::Of(node)].started_containers;
  if (started) return *started;
  int64_t count = 0;
  for (const auto& [key, pod] : PodsOn(node)) count += CountContainers(pod);
  return started.emplace(count);
}

}  // namespace kstage::endpoint
