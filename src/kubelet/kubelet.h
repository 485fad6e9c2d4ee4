#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "kubelet/leases.h"
#include "kubelet/lost_nodes.h"
#include "kubelet/node_addresses.h"
#include "kubelet/options.h"
#include "kubelet/pod_ips.h"
#include "kubelet/usage_sampler.h"
#include "lang/gotemplate/template.h"
#include "runtime/election.h"
#include "runtime/runtime.h"
#include "stage/host.h"

namespace kstage::kubelet {

// The template functions that a Kubelet gives the Stages of a kind.
std::vector<gotemplate::HostFunction> TemplateFunctions(const KindRef& kind);

// The part of a simulated kubelet that is not Stages. A node is managed while it is selected and
// not down and, with leases, while we hold its Lease; a pod is managed with its node, and any other
// kind by its leader. A pod whose node is gone is managed while it is being deleted. It follows no
// kind until something needs it.
class Kubelet final : public stage::Host {
 public:
  Kubelet(Runtime& runtime, Options options, UsageConfig usage);

  void Prepare(const KindRef& kind) override;
  bool Manages(const KindRef& kind, const Value& object, Reader& reader) override;
  bool HoldsLeaseFor(const KindRef& kind, const Value& object) override;
  Result<Value> Call(std::string_view function, const Value& target,
                     std::span<const Value> args) override;

  // If not, the reader is woken when it may be. Requires that nodes or pods were prepared.
  bool ManagesNodeNamed(const Value& name, Reader& reader);
  const Options& options() const { return options_; }

  // What Call would give now. It reserves no address.
  Result<Value> Preview(std::string_view function, const Value& target,
                        std::span<const Value> args);

  // Why an object is not staged; empty if it is.
  std::string WhyUnmanaged(const KindRef& kind, const Value& object) const;

  void ReleaseLeases();

 private:
  void FollowNodes();
  void StandFor(const KindRef& kind);
  bool Leads(const KindRef& kind, Reader& reader);
  bool ManagesPod(const Value& pod, Reader& reader);
  bool IsLeftBehind(const Value& pod) const;
  std::unique_ptr<AddressBlocks> NewAddressBlocks();
  void OnNodesState();
  bool CanHaveAddress(const Value& pod, Reader& reader);
  void OnNodeChange(const ObjectKey& key, const Value& before, const Value& after);
  const Value& FindNode(const Value& name) const { return (*nodes_)->Find({"", name.str()}); }
  bool ManagesNode(const Value& node) const;
  Result<Value> NodeIp(const Value& target);
  Result<Value> NodeIps(const Value& node_name);
  Result<Value> PodIpsOn(const Value& node_name, bool host_network, const Value& pod, size_t most);

  Runtime& runtime_;
  Options options_;
  UsageConfig usage_;
  // By node name: the readers of objects that wait for it to be managed. Under null: those that
  // wait for nodes to be listed.
  WaitList unmanaged_;
  std::optional<Collection::Listener> nodes_;
  std::optional<Leases> leases_;
  std::optional<NodeAddresses> node_addresses_;
  std::optional<PodIps> pod_ips_;
  std::optional<LostNodes> lost_nodes_;
  bool previewing_ = false;
  // Whether a template has called PodIP, which takes from --cidr whatever the node.
  bool all_use_fallback_ = false;
  std::map<KindRef, Election> elections_;
  WaitList unled_;
  std::weak_ptr<UsageSampler> sampler_;
};

}  // namespace kstage::kubelet
