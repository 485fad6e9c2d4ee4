#include "kubelet/node_addresses.h"

#include <utility>

#include "base/log.h"
#include "base/random.h"
#include "kube/node.h"

namespace kstage::kubelet {
namespace {

const Value& InternalIpOf(const Value& node) {
  return FindBy(NodeView(node).status()["addresses"].items(), "type", "InternalIP")["address"];
}

}  // namespace

NodeAddresses::NodeAddresses(std::shared_ptr<Collection> nodes, const Options& options)
    : options_(options),
      nodes_(std::move(nodes), {.on_change = std::bind_front(&NodeAddresses::OnChange, this)}) {
  for (const ObjectKey& key : nodes_->Keys()) OnChange(key, {}, nodes_->Find(key));
}

Result<std::string> NodeAddresses::For(const Value& node, bool reserve) {
  if (!options_.node_cidr || node.is_null()) return options_.node_ip;
  if (const Value& own = InternalIpOf(node); !own.str().empty()) return std::string(own.str());
  const Value name = ObjectKey::Of(node).name;
  if (const auto kept = promised_.find(name); kept != promised_.end())
    return FormatIp(kept->second);

  const Cidr& range = *options_.node_cidr;
  const IpAddress size = range.last_host() - range.first;
  const IpAddress start = Random(0).Fork(name.str()).Next();
  for (IpAddress tried = 0; tried < size; ++tried) {
    const IpAddress address = range.first + 1 + (start + tried) % size;
    if (holders_.contains(address)) continue;
    if (reserve) ++holders_[promised_[name] = address];
    return FormatIp(address);
  }
  return Fail("--node-cidr has no free address");
}

void NodeAddresses::OnChange(const ObjectKey& key, const Value& before, const Value& after) {
  if (!after.is_null() && InternalIpOf(before) == InternalIpOf(after)) return;
  if (const auto promised = promised_.extract(key.name)) Release(promised.mapped());
  if (const auto old = ParseIp(InternalIpOf(before).str())) Release(*old);
  const std::optional<IpAddress> address = ParseIp(InternalIpOf(after).str());
  if (address && ++holders_[*address] > 1 && options_.Selects(after)) WarnOfSharing(key, *address);
}

void NodeAddresses::Release(IpAddress address) {
  if (--holders_[address] == 0) holders_.erase(address);
}

void NodeAddresses::WarnOfSharing(const ObjectKey& key, IpAddress address) {
  const std::optional<Cidr>& range = options_.node_cidr;
  const bool ours = ParseIp(options_.node_ip) == address || (range && range->Contains(address));
  if (!ours || std::exchange(warned_, true)) return;
  Log(LogLevel::kWarning,
      "node \"{}\" shares the address {} with another, and so do their pods' hostIPs; {}",
      key.name.str(), FormatIp(address),
      range ? "create it again to give it one of its own"
            : "--node-cidr gives each new node its own");
}

}  // namespace kstage::kubelet
