#include "kubelet/kubelet.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <utility>

#include "base/log.h"
#include "kube/node.h"
#include "kube/pod.h"
#include "kubelet/borrowed_blocks.h"
#include "kubelet/node_blocks.h"
#include "kubelet/outage.h"
#include "value/json.h"

namespace kstage::kubelet {
namespace {

bool IsPod(const KindRef& kind) { return kind == kPod; }
bool IsNode(const KindRef& kind) { return kind == kNode; }

std::shared_ptr<Collection> OpenOurs(Runtime& runtime, const KindRef& kind) {
  return runtime.cache().Open(kind, {.ours_only = true});
}

std::span<const Value> PodCidrs(const Value& node) {
  const Value& spec = NodeView(node).spec();
  if (!spec["podCIDRs"].empty() || spec["podCIDR"].str().empty()) return spec["podCIDRs"].items();
  return {&spec["podCIDR"], 1};
}

void WarnOfUnclearOutage(const Value& before, const Value& after) {
  const Value& written = ObjectView(after).annotations()[kDownAnnotation];
  if (written.is_null() || written.str() == "true" || written.str() == "false") return;
  if (written == ObjectView(before).annotations()[kDownAnnotation]) return;
  Log(LogLevel::kWarning, R"({} stays up: its annotation {} must be "true" or "false", not {})",
      ObjectView(after).Describe(), kDownAnnotation, ToJson(written));
}

}  // namespace

std::vector<gotemplate::HostFunction> TemplateFunctions(const KindRef& kind) {
  if (IsNode(kind)) return {{"NodeIP", 0, 0}, {"NodeName", 0, 0}, {"NodePort", 0, 0}};
  if (!IsPod(kind)) return {};
  return {{"NodeIP", 0, 0}, {"NodeIPWith", 1, 1}, {"NodeIPsWith", 1, 1},
          {"PodIP", 0, 0},  {"PodIPWith", 2, 5},  {"PodIPsWith", 2, 5}};
}

Kubelet::Kubelet(Runtime& runtime, Options options, UsageConfig usage)
    : runtime_(runtime), options_(std::move(options)), usage_(std::move(usage)) {
  if (const Subset node = options_.OwnNode(); !node.all()) {
    runtime.cache().Narrow(kPod, {.field = "spec.nodeName", .value = node.value});
    // Which addresses are free depends on all nodes.
    if (!options_.node_cidr) runtime.cache().Narrow(kNode, node);
  }
  for (const KindRef& kind : {kPodMetrics, kNodeMetrics, kMetricValue}) {
    runtime.cache().Compute(kind, [this](Collection& collection) {
      FollowNodes();
      std::shared_ptr<UsageSampler> sampler = sampler_.lock();
      if (!sampler) {
        sampler_ = sampler = std::make_shared<UsageSampler>(
            runtime_, usage_, std::bind_front(&Kubelet::ManagesNode, this));
      }
      return sampler->Feed(collection);
    });
  }
}

void Kubelet::Prepare(const KindRef& kind) {
  if (!IsNode(kind) && !IsPod(kind)) return StandFor(kind);
  FollowNodes();
  if (!IsPod(kind) || pod_ips_) return;
  const std::shared_ptr<Collection> pods = OpenOurs(runtime_, kPod);
  pod_ips_.emplace(pods, options_.cidr, NewAddressBlocks());
  lost_nodes_.emplace(OpenOurs(runtime_, kNode), pods, options_);
}

std::unique_ptr<AddressBlocks> Kubelet::NewAddressBlocks() {
  if (!leases_ || options_.election_namespace.empty()) return nullptr;
  if (options_.OwnNode().all()) return std::make_unique<BorrowedBlocks>(runtime_, options_);
  return std::make_unique<NodeBlocks>(runtime_, options_, OpenOurs(runtime_, kNode));
}

void Kubelet::StandFor(const KindRef& kind) {
  if (options_.election_namespace.empty()) return;
  const std::string name = "kstage-stages-" + absl::AsciiStrToLower(kind.kind) +
                           (kind.group().empty() ? "" : "." + std::string(kind.group()));
  elections_.try_emplace(kind, runtime_, ObjectKey(options_.election_namespace, name),
                         options_.identity,
                         [this, key = Value(kind.ToString())] { unled_.Wake(key, {}); });
}

bool Kubelet::Leads(const KindRef& kind, Reader& reader) {
  const auto election = elections_.find(kind);
  if (election == elections_.end() || election->second.leading()) return true;
  unled_.Add(kind.ToString(), reader);
  return false;
}

bool Kubelet::CanHaveAddress(const Value& pod, Reader& reader) {
  const PodView view(pod);
  if (options_.election_namespace.empty() || !pod_ips_ || !view.ip().empty()) return true;
  const bool has_other_source =
      view.pod_spec().host_network() || !PodCidrs(FindNode(view.node_name())).empty();
  return (has_other_source && !all_use_fallback_) || pod_ips_->FallbackIsReadyFor(pod, reader);
}

void Kubelet::FollowNodes() {
  if (nodes_) return;
  const std::shared_ptr<Collection> nodes = OpenOurs(runtime_, kNode);
  nodes_.emplace(nodes,
                 Collection::Callbacks{.on_change = std::bind_front(&Kubelet::OnNodeChange, this),
                                       .on_state = [this] { OnNodesState(); }});
  if (!options_.node_ip.empty() || options_.node_cidr) node_addresses_.emplace(nodes, options_);
  if (options_.lease_duration > 0s) {
    leases_.emplace(runtime_, options_, nodes,
                    [this](const Value& node) { unmanaged_.Wake(ObjectKey::Of(node).name, {}); });
  }
}

void Kubelet::OnNodesState() {
  if ((*nodes_)->synced()) unmanaged_.Wake({}, {});
  if ((*nodes_)->state() != Collection::State::kUnavailable) return;
  Log(LogLevel::kError, "no pod is staged until nodes can be read: {}", (*nodes_)->problem());
}

void Kubelet::OnNodeChange(const ObjectKey& key, const Value& before, const Value& after) {
  if (options_.Selects(after)) WarnOfUnclearOutage(before, after);
  if (!unmanaged_.empty() && (after.is_null() || ManagesNode(after))) unmanaged_.Wake(key.name, {});
  if (after.is_null() && pod_ips_) {
    for (const Value& cidr : PodCidrs(before)) pod_ips_->Forget(cidr);
  }
}

bool Kubelet::ManagesNode(const Value& node) const {
  return options_.Selects(node) && !IsDown(node) &&
         (!leases_ || leases_->Holds(ObjectKey::Of(node).name));
}

bool Kubelet::Manages(const KindRef& kind, const Value& object, Reader& reader) {
  if (options_.disregarded.AnyMatches(ObjectView(object))) return false;
  if (IsNode(kind)) return ManagesNodeNamed(ObjectKey::Of(object).name, reader);
  return IsPod(kind) ? ManagesPod(object, reader) : Leads(kind, reader);
}

bool Kubelet::ManagesPod(const Value& pod, Reader& reader) {
  const PodView view(pod);
  if (ManagesNodeNamed(view.node_name(), reader)) return CanHaveAddress(pod, reader);
  if (view.terminating() && !(*nodes_)->synced()) unmanaged_.Add({}, reader);
  return IsLeftBehind(pod);
}

// Nobody else is going to remove the finalizers that our Stages would.
bool Kubelet::IsLeftBehind(const Value& pod) const {
  return PodView(pod).terminating() && lost_nodes_ && lost_nodes_->HadPod(pod);
}

bool Kubelet::ManagesNodeNamed(const Value& name, Reader& reader) {
  if (name.str().empty()) return false;
  if (ManagesNode(FindNode(name))) return true;
  unmanaged_.Add(name, reader);
  return false;
}

bool Kubelet::HoldsLeaseFor(const KindRef& kind, const Value& object) {
  if (!IsNode(kind) && !IsPod(kind)) {
    const auto election = elections_.find(kind);
    return election == elections_.end() || election->second.leading();
  }
  const Value name = IsPod(kind) ? PodView(object).node_name() : ObjectKey::Of(object).name;
  // The Lease of a node that is gone has passed to nobody.
  const Value& node = FindNode(name);
  return node.is_null() || (!IsDown(node) && (!leases_ || leases_->Holds(name)));
}

std::string Kubelet::WhyUnmanaged(const KindRef& kind, const Value& object) const {
  if (options_.disregarded.AnyMatches(ObjectView(object)))
    return "a --disregard-status-… selector matches it";
  if (!nodes_ || (!IsPod(kind) && !IsNode(kind))) return "";
  const Value name = IsPod(kind) ? PodView(object).node_name() : ObjectKey::Of(object).name;
  if (name.str().empty()) return "it is not bound to a node";
  if (!(*nodes_)->synced()) {
    const std::string& problem = (*nodes_)->problem();
    return problem.empty() ? "nodes have not been listed yet" : "nodes cannot be read: " + problem;
  }
  const Value& node = FindNode(name);
  if (IsPod(kind) && IsLeftBehind(object)) return "";
  const bool looked_for = options_.single_node.empty() || options_.single_node == name.str();
  if (node.is_null() && looked_for) return fmt::format("node \"{}\" does not exist", name.str());
  if (!options_.Selects(node))
    return fmt::format("the --manage-… flags leave out node \"{}\"", name.str());
  if (IsDown(node))
    return fmt::format("node \"{}\" has the annotation {}", name.str(), kDownAnnotation);
  return ManagesNode(node) ? "" : fmt::format("the Lease of node \"{}\" is not ours", name.str());
}

Result<Value> Kubelet::Call(std::string_view function, const Value& target,
                            std::span<const Value> args) {
  if (function == "NodeIP") return NodeIp(target);
  if (function == "NodeName") return options_.node_name;
  if (function == "NodePort") return options_.node_port;
  if (function == "PodIP") {
    all_use_fallback_ = true;
    return pod_ips_->FromFallback(target);
  }
  const bool all = function.ends_with("IPsWith");
  KSTAGE_ASSIGN(Value addresses,
                function.starts_with("Node")
                    ? NodeIps(args[0])
                    : PodIpsOn(args[0], args[1].boolean(), target, all ? SIZE_MAX : 1));
  if (all) return addresses;
  return addresses.empty() ? Value("") : addresses.at(0);
}

Result<Value> Kubelet::Preview(std::string_view function, const Value& target,
                               std::span<const Value> args) {
  previewing_ = true;
  if (pod_ips_) pod_ips_->set_previewing(true);
  Result<Value> result = Call(function, target, args);
  if (pod_ips_) pod_ips_->set_previewing(false);
  previewing_ = false;
  return result;
}

Result<Value> Kubelet::NodeIp(const Value& target) {
  if (!node_addresses_) return "";
  const bool is_pod = IsPod(KindRef::Of(target));
  return node_addresses_->For(is_pod ? FindNode(PodView(target).node_name()) : target,
                              !previewing_);
}

// The first address, and the first of the other family.
Result<Value> Kubelet::NodeIps(const Value& node_name) {
  std::vector<Value> found;
  const Value& addresses = NodeView(FindNode(node_name)).status()["addresses"];
  for (const std::string_view type : {"InternalIP", "ExternalIP"}) {
    for (const Value& address : addresses.items()) {
      const std::string_view text = address["address"].str();
      const auto same_family = [&](const Value& ip) {
        return ip.str().contains(':') == text.contains(':');
      };
      if (address["type"].str() == type && !text.empty() &&
          std::ranges::none_of(found, same_family)) {
        found.push_back(address["address"]);
      }
    }
  }
  if (found.empty() && node_addresses_) {
    KSTAGE_ASSIGN(const std::string ours, node_addresses_->For(FindNode(node_name), !previewing_));
    if (!ours.empty()) found.emplace_back(ours);
  }
  return Value::Array(found);
}

Result<Value> Kubelet::PodIpsOn(const Value& node_name, bool host_network, const Value& pod,
                                size_t most) {
  const Value& node = FindNode(node_name);
  if (host_network || node.is_null()) return NodeIps(node_name);
  const std::span<const Value> cidrs = PodCidrs(node);
  if (cidrs.empty()) {
    return pod_ips_->FromFallback(pod).transform([](const auto& ip) { return Value::Array({ip}); });
  }
  std::vector<Value> addresses;
  for (const Value& cidr : cidrs.first(std::min(most, cidrs.size()))) {
    KSTAGE_ASSIGN(const std::string address, pod_ips_->From(cidr, pod));
    addresses.emplace_back(address);
  }
  return Value::Array(addresses);
}

void Kubelet::ReleaseLeases() {
  if (leases_) leases_->ReleaseAll();
  for (auto& [kind, election] : elections_) election.Resign();
}

}  // namespace kstage::kubelet
