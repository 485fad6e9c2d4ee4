#include "controllers/stand_ins/endpoint_slices.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

#include "controllers/stand_ins/slice_packing.h"
#include "controllers/stand_ins/workload.h"

namespace kstage::stand_ins {
namespace {

const KindRef kEndpointSlice{"discovery.k8s.io/v1", "EndpointSlice"};
constexpr std::string_view kManagedBy = "endpointslice.kubernetes.io/managed-by";
constexpr std::string_view kSliceManager = "endpointslice-controller.k8s.io";

class ServiceView : public ObjectView {
 public:
  using ObjectView::ObjectView;

  const Value& selector() const { return spec()["selector"]; }
  bool is_alias() const { return spec()["type"].str() == "ExternalName"; }
  bool headless() const { return spec()["clusterIP"].str() == "None"; }
  bool publishes_unready() const { return spec()["publishNotReadyAddresses"].boolean(); }
  std::span<const Value> ports() const { return spec()["ports"].items(); }
  // "IPv4", "IPv6", or both.
  Value families() const {
    return spec()["ipFamilies"].empty() ? Value::Array({"IPv4"}) : spec()["ipFamilies"];
  }
};

// What a Service reads of a pod. Its endpoints are made once, and not at each turn of a Service.
class Backend {
 public:
  // Null for a pod that is in no slice. `zone` is null if the pod has no node, or that is gone.
  static Value Pack(PodView pod, const Value& zone) {
    if (pod.ended() || pod.ip().empty()) return {};
    Value endpoints;
    const auto add = [&](std::string_view ip) {
      endpoints = endpoints.With(ip.contains(':') ? "IPv6" : "IPv4", EndpointOf(pod, ip, zone));
    };
    add(pod.ip());
    for (const Value& address : pod.status()["podIPs"].items()) add(address["ip"].str());
    return Value::Object(
        {{"metadata", Value::Object({{"namespace", pod.ns()}, {"labels", pod.labels()}})},
         {"facts", Value::Array({endpoints, NamedPorts(pod.pod_spec()), !zone.is_null(),
                                 pod.spec()["hostname"], pod.spec()["subdomain"]})}});
  }

  explicit Backend(const Value& packed) : facts_(packed["facts"]) {}

  const Value& named_ports() const { return facts_.at(1); }

  // Null if it has none.
  Value EndpointFor(ServiceView service, std::string_view family) const {
    Value endpoint = facts_.at(0)[family];
    if (endpoint.is_null() || (!has_node() && !service.publishes_unready())) return {};
    if (service.publishes_unready()) endpoint = endpoint.WithPath({"conditions", "ready"}, true);
    const bool named = !hostname().is_null() && subdomain() == service.name();
    return named ? endpoint.With("hostname", hostname()) : endpoint;
  }

 private:
  static Value EndpointOf(PodView pod, std::string_view ip, const Value& zone) {
    Value endpoint =
        Value::Object({{"addresses", Value::Array({ip})},
                       {"conditions", Value::Object({{"ready", pod.ready() && !pod.terminating()},
                                                     {"serving", pod.ready()},
                                                     {"terminating", pod.terminating()}})},
                       {"targetRef", Value::Object({{"kind", kPod.kind},
                                                    {"namespace", pod.ns()},
                                                    {"name", pod.name()},
                                                    {"uid", pod.uid()}})}});
    if (pod.bound()) endpoint = endpoint.With("nodeName", pod.node_name());
    return zone.str().empty() ? endpoint : endpoint.With("zone", zone);
  }

  // The numbers of the ports of its containers and sidecars, by protocol and name.
  static Value NamedPorts(PodSpecView spec) {
    Value numbers;
    const auto add = [&](const Value& container) {
      for (const Value& port : container["ports"].items()) {
        const std::string_view protocol = port["protocol"].str();
        if (!port.has("name") || numbers[protocol].has(port["name"].str())) continue;
        numbers = numbers.WithPath({protocol, port["name"].str()}, port["containerPort"]);
      }
    };
    std::ranges::for_each(spec.containers().items(), add);
    for (const Value& container : spec.init_containers().items()) {
      if (ContainerView(container).is_sidecar()) add(container);
    }
    return numbers;
  }

  bool has_node() const { return facts_.at(2).boolean(); }
  const Value& hostname() const { return facts_.at(3); }
  std::string_view subdomain() const { return facts_.at(4).str(); }

  const Value& facts_;
};

// A port whose target is a name that the pod lacks is left out.
Value SlicePorts(ServiceView service, const Value& named_ports) {
  std::vector<Value> ports;
  for (const Value& port : service.ports()) {
    const Value& target = port.has("targetPort") ? port["targetPort"] : port["port"];
    const Value& number =
        target.is_string() ? named_ports[port["protocol"].str()][target.str()] : target;
    if (number.is_null()) continue;
    const Value plain = Value::Object(
        {{"name", port["name"].str()}, {"port", number}, {"protocol", port["protocol"]}});
    ports.push_back(port.has("appProtocol") ? plain.With("appProtocol", port["appProtocol"])
                                            : plain);
  }
  return Value::Array(ports);
}

// The endpoints of one family of addresses, by their ports. Without any, one empty group.
std::vector<SliceContents> GroupsOf(ServiceView service, const Value& family,
                                    std::span<const LabelIndex::Entry* const> backends) {
  std::vector<SliceContents> groups;
  absl::flat_hash_map<Value, size_t> by_named_ports;
  for (const LabelIndex::Entry* entry : backends) {
    const Backend backend(entry->second);
    Value endpoint = backend.EndpointFor(service, family.str());
    if (endpoint.is_null()) continue;
    const auto [group, is_new] = by_named_ports.try_emplace(backend.named_ports());
    if (is_new) {
      const Value ports = SlicePorts(service, backend.named_ports());
      group->second = std::ranges::find(groups, ports, &SliceContents::ports) - groups.begin();
      if (group->second == groups.size()) groups.push_back({family, ports});
    }
    groups[group->second].endpoints.push_back(std::move(endpoint));
  }
  if (groups.empty()) groups.push_back({family, Value::Array()});
  return groups;
}

Value SliceLabels(ServiceView service) {
  constexpr std::string_view kHeadless = "service.kubernetes.io/headless";
  const Value labels = service.labels()
                           .With("kubernetes.io/service-name", service.name())
                           .With(kManagedBy, kSliceManager);
  return service.headless() ? labels.With(kHeadless, "") : labels.Without(kHeadless);
}

Value Filled(const Value& slice, const SliceContents& contents) {
  return slice.With("addressType", contents.address_type)
      .With("ports", contents.ports)
      .With("endpoints", Value::Array(contents.endpoints));
}

// New slices come first and deletions last, so that no pod is missing in between.
std::vector<Write> SliceWrites(ServiceView service, std::span<const Value> slices,
                               std::span<const SliceContents> wanted) {
  std::vector<SliceContents> present;
  present.reserve(slices.size());
  for (const Value& slice : slices) present.push_back(SliceContents::Of(slice));
  const std::vector<SliceContents> packed = PackSlices(present, wanted);
  const Value labels = SliceLabels(service);

  std::vector<Write> writes;
  for (size_t i = slices.size(); i < packed.size() && !service.terminating(); ++i) {
    const Value metadata =
        Value::Object({{"generateName", fmt::format("{}-", service.name())}, {"labels", labels}});
    writes.push_back(
        Write::Create(Filled(NewDependent(service.object(), kEndpointSlice, metadata), packed[i])));
  }
  for (size_t i = 0; i < slices.size(); ++i) {
    const Value& old_labels = ObjectView(slices[i]).labels();
    if (packed[i].address_type.is_null() || (packed[i] == present[i] && old_labels == labels))
      continue;
    const Value relabelling =
        Value().WithPath({"metadata", "labels"}, Replacement(old_labels, labels));
    writes.push_back(Write::GuardedPatch(slices[i], Filled(relabelling, packed[i])));
  }
  for (size_t i = 0; i < slices.size(); ++i) {
    if (packed[i].address_type.is_null())
      writes.push_back(Write::To(slices[i], Write::Action::kDelete));
  }
  return writes;
}

Value ZoneOf(const Value& node) {
  return node.is_null() ? Value() : Value(ObjectView(node).label("topology.kubernetes.io/zone"));
}

}  // namespace

bool EndpointSlices::Concerns(const Value& object) {
  const ServiceView service(object);
  return !service.selector().empty() && !service.is_alias();
}

std::vector<KindRef> EndpointSlices::Needs() { return {kPod, kNode, kEndpointSlice}; }

EndpointSlices::EndpointSlices(Runtime& runtime)
    : services_(runtime.cache().Open(kKind)),
      slices_(runtime.cache().Open(kEndpointSlice), ByController()),
      zones_(
          runtime, "node zones", runtime.cache().Open(kNode),
          [](const Value& node, const Visit&) { return Derived::Entry{ZoneOf(node)}; }, ZoneOf),
      backends_(runtime, "service backends", runtime.cache().Open(kPod),
                [this](const Value& object, const Visit& visit) {
                  const PodView pod(object);
                  if (pod.ip().empty()) return Derived::Entry();
                  return Derived::Entry{
                      Backend::Pack(pod, zones_->Get({"", pod.node_name().str()}, visit.reader))};
                }),
      backends_by_label_(backends_.collection()),
      pacer_(runtime.executor()),
      controller_(runtime, kEndpointSlice.kind, Priority::kNormal,
                  std::bind_front(&EndpointSlices::Reconcile, this)),
      trigger_(controller_, services_) {}

Plan EndpointSlices::Reconcile(const Visit& visit) {
  if (const std::optional<Time> until = pacer_.RestOf(visit.key)) return {.revisit = until};
  const ServiceView service(services_->Find(visit.key));
  if (!Concerns(service.object())) return {};
  const Result<LabelSelector> selector = LabelSelector::FromValue(service.selector());
  if (!selector) return {};
  const std::vector<const LabelIndex::Entry*> backends =
      backends_by_label_.Select(visit.key.ns, *selector, visit.reader);
  pacer_.NotePass(visit.key, backends.size());
  std::vector<SliceContents> wanted;
  const Value families = service.families();
  for (const Value& family : families.items())
    wanted.append_range(GroupsOf(service, family, backends));
  std::vector<Value> slices;
  for (const auto& [key, object] : slices_.Lookup(service.uid(), visit.reader)) {
    const ObjectView slice(object);
    if (slice.label(kManagedBy) == kSliceManager && !slice.terminating()) slices.push_back(object);
  }
  return {.writes = SliceWrites(service, slices, wanted)};
}

}  // namespace kstage::stand_ins
