#include "cluster/embedded/server/service_addresses.h"

#include <algorithm>
#include <vector>

#include "cluster/embedded/editing.h"
#include "cluster/embedded/refusal.h"

namespace kstage::embedded {
namespace {

constexpr int kFirstNodePort = 30000;
constexpr int kNodePorts = 2768;
constexpr std::string_view kServicePrefix = "10.96.";

std::vector<Value> HeldBy(const Value& spec) {
  std::vector<Value> held{spec["clusterIP"], spec["healthCheckNodePort"]};
  for (const Value& port : spec["ports"].items()) held.push_back(port["nodePort"]);
  std::erase_if(held, [](const Value& one) { return one.is_null() || one.str() == "None"; });
  return held;
}

// The first of `count` choices that is free, from a random one on; null if none is.
Value FirstFree(int count, Random& random, absl::FunctionRef<Value(int)> choice,
                absl::FunctionRef<bool(const Value&)> is_free) {
  const auto start = static_cast<int>(random.Below(count));
  for (int i = 0; i < count; ++i) {
    if (Value chosen = choice((start + i) % count); is_free(chosen)) return chosen;
  }
  return {};
}

Refusal Unavailable(const Value& service, std::string path, const Value& wanted,
                    std::string_view why) {
  return Invalid(kService, ObjectView(service).name(), std::move(path), wanted,
                 [&](const validation::Field& field) { field.Invalid(why); });
}

bool HasNodePorts(const Value& spec) {
  return spec["type"] == "NodePort" || spec["type"] == "LoadBalancer";
}

// What the old type needed goes with it, unless the client has changed that too.
Value WithoutLeftovers(const Value& old, Value spec) {
  const auto drop = [&](std::initializer_list<const char*> keys) {
    for (const char* key : keys) {
      if (spec[key] == old[key]) spec = spec.Without(key);
    }
  };
  if (spec["type"] == old["type"] || old.is_null()) return spec;
  if (spec["type"] == "ExternalName")
    drop({"clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy", "internalTrafficPolicy"});
  if (spec["type"] != "LoadBalancer")
    drop({"allocateLoadBalancerNodePorts", "healthCheckNodePort", "loadBalancerClass"});
  if (HasNodePorts(spec) || !HasNodePorts(old)) return spec;
  if (spec["externalIPs"].empty()) drop({"externalTrafficPolicy"});
  const std::vector<Value> held = HeldBy(old);
  return EditItems(spec, "ports", [&](const Value& port) {
    return std::ranges::contains(held, port["nodePort"]) ? port.Without("nodePort") : port;
  });
}

}  // namespace

ServiceAddresses::ServiceAddresses(Store& store) {
  store.Listen([this, services = &store.TableOf("", "Service")](
                   const Table& table, const ObjectKey&, const Change& change) {
    if (&table != services) return;
    for (const Value& one : HeldBy(change.before.object["spec"])) taken_.erase(one);
    for (const Value& one : HeldBy(change.after.object["spec"])) taken_.insert(one);
  });
}

ApiResult<Value> ServiceAddresses::Assign(const Value& before, const Value& service,
                                          Random& random) const {
  const Value& old = before["spec"];
  const Value trimmed = service.With("spec", WithoutLeftovers(old, service["spec"]));
  KSTAGE_ASSIGN(const Value addressed, WithClusterIp(old, trimmed, random));
  return WithNodePorts(old, addressed, random);
}

ApiResult<Value> ServiceAddresses::WithClusterIp(const Value& old, const Value& service,
                                                 Random& random) const {
  Value spec = service["spec"];
  if (spec["type"] == "ExternalName") {
    return spec.has("clusterIP")
               ? service.WithPath({"spec", "clusterIPs"}, Value::Array({spec["clusterIP"]}))
               : service;
  }
  spec = WithDefaults(spec, {{"clusterIP", old["clusterIP"]},
                             {"ipFamilies", old["ipFamilies"]},
                             {"ipFamilyPolicy", old["ipFamilyPolicy"]}});
  Value address = spec["clusterIP"];
  const bool bare = address == "None" && spec["selector"].empty();
  spec = WithDefaults(spec, {{"ipFamilyPolicy", bare ? "RequireDualStack" : "SingleStack"}});
  const bool dual = bare && spec["ipFamilyPolicy"] != "SingleStack";
  spec = WithDefaults(
      spec, {{"ipFamilies", dual ? Value::Array({"IPv4", "IPv6"}) : Value::Array({"IPv4"})}});
  if (!bare && spec["ipFamilyPolicy"] == "RequireDualStack")
    return Unavailable(service, "spec.ipFamilyPolicy", spec["ipFamilyPolicy"],
                       "this cluster has only IPv4");
  if (!bare && spec["ipFamilies"].at(0) != "IPv4")
    return Unavailable(service, "spec.ipFamilies[0]", spec["ipFamilies"].at(0),
                       "this cluster has only IPv4");
  const auto is_free = [&](const Value& ip) { return !taken_.contains(ip); };
  if (address.is_null()) {
    // The first 256 are left to those who ask for them.
    const auto nth = [](int n) {
      return Value(fmt::format("{}{}.{}", kServicePrefix, 1 + n / 254, 1 + n % 254));
    };
    address = FirstFree(255 * 254, random, nth, is_free);
    if (address.is_null()) return ServerError("failed to allocate a cluster IP: range is full");
  } else if (!old.has("clusterIP") && validation::kIpAddress.holds(address.str())) {
    if (!address.str().starts_with(kServicePrefix))
      return Unavailable(service, "spec.clusterIPs", address,
                         fmt::format("it is not in the valid range, {}", kServiceCidr));
    if (!is_free(address))
      return Unavailable(service, "spec.clusterIPs", address, "provided IP is already allocated");
  }
  return service.With("spec",
                      spec.With("clusterIP", address).With("clusterIPs", Value::Array({address})));
}

ApiResult<Value> ServiceAddresses::WithNodePorts(const Value& old, const Value& service,
                                                 Random& random) const {
  Value spec = service["spec"];
  if (!HasNodePorts(spec)) return service;
  const std::vector<Value> own = HeldBy(old);
  std::vector<Value> named = HeldBy(spec);
  const auto settle = [&](const Value& given, const Value& earlier,
                          std::string path) -> ApiResult<Value> {
    const auto is_free = [&](const Value& port) {
      return !taken_.contains(port) && !std::ranges::contains(named, port);
    };
    if (given.is_null()) {
      const bool keeps = !earlier.is_null() && !std::ranges::contains(named, earlier);
      named.push_back(keeps ? earlier
                            : FirstFree(
                                  kNodePorts, random,
                                  [](int n) { return Value(kFirstNodePort + n); }, is_free));
      if (named.back().is_null())
        return ServerError("failed to allocate a nodePort: range is full");
      return named.back();
    }
    if (given.integer() < kFirstNodePort || given.integer() >= kFirstNodePort + kNodePorts)
      return Unavailable(service, std::move(path), given,
                         "provided port is not in the valid range, 30000-32767");
    if (taken_.contains(given) && !std::ranges::contains(own, given))
      return Unavailable(service, std::move(path), given, "provided port is already allocated");
    return given;
  };
  std::vector<Value> ports(std::from_range, spec["ports"].items());
  for (size_t i = 0; i < ports.size(); ++i) {
    if (spec["allocateLoadBalancerNodePorts"] == false && !ports[i].has("nodePort")) continue;
    KSTAGE_ASSIGN(const Value number,
                  settle(ports[i]["nodePort"],
                         FindBy(old["ports"].items(), "name", ports[i]["name"])["nodePort"],
                         fmt::format("spec.ports[{}].nodePort", i)));
    ports[i] = ports[i].With("nodePort", number);
  }
  if (!ports.empty()) spec = spec.With("ports", Value::Array(ports));
  if (spec["type"] == "LoadBalancer" && spec["externalTrafficPolicy"] == "Local") {
    KSTAGE_ASSIGN(const Value number,
                  settle(spec["healthCheckNodePort"], old["healthCheckNodePort"],
                         "spec.healthCheckNodePort"));
    spec = spec.With("healthCheckNodePort", number);
  }
  return service.With("spec", spec);
}

}  // namespace kstage::embedded
