#include "cluster/embedded/server/service_addresses.h"

#include <absl/strings/numbers.h>

#include <algorithm>
#include <vector>

#include "cluster/embedded/editing.h"
#include "cluster/embedded/refusal.h"
#include "net/big_endian.h"
#include "net/url.h"
#include "validation/validation.h"

namespace kstage::embedded {
namespace {

constexpr int kFirstNodePort = 30000;
constexpr int kNodePorts = 2768;
constexpr std::string_view kOnlyIpv4 = "this cluster has only IPv4";

// Nothing unless it is an IPv4 address.
std::optional<uint32_t> NumberOf(std::string_view address) {
  const std::string bytes = ParseIpAddress(std::string(address)).value_or("");
  return bytes.size() == 4 ? std::optional<uint32_t>(FromBigEndian(bytes)) : std::nullopt;
}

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

// The first ones are left to those who ask for them, while there are others.
Value FreeNodePort(Random& random, absl::FunctionRef<bool(const Value&)> is_free) {
  constexpr int kKept = 86;
  Value port = FirstFree(
      kNodePorts - kKept, random, [](int n) { return Value(kFirstNodePort + kKept + n); }, is_free);
  if (!port.is_null()) return port;
  return FirstFree(kKept, random, [](int n) { return Value(kFirstNodePort + n); }, is_free);
}

Refusal Unavailable(const Value& service, std::string path, const Value& wanted,
                    std::string_view why) {
  return Invalid(kService, ObjectView(service).name(), std::move(path), wanted,
                 [&](const validation::Field& field) { field.Invalid(why); });
}

bool HasNodePorts(const Value& spec) {
  return spec["type"] == "NodePort" || spec["type"] == "LoadBalancer";
}

bool HasHealthCheck(const Value& spec) {
  return spec["type"] == "LoadBalancer" && spec["externalTrafficPolicy"] == "Local";
}

bool IsExternal(const Value& spec) {
  return HasNodePorts(spec) || (spec["type"] == "ClusterIP" && !spec["externalIPs"].empty());
}

// What the old type needed goes with it, unless the client has changed that too.
Value WithoutLeftovers(const Value& old, Value spec) {
  const auto drop = [&](std::initializer_list<const char*> keys) {
    for (const char* key : keys) {
      if (spec[key] == old[key]) spec = spec.Without(key);
    }
  };
  if (spec["type"] == "ExternalName") {
    if (spec["internalTrafficPolicy"] == "Cluster" || spec["internalTrafficPolicy"] == "Local")
      spec = spec.Without("internalTrafficPolicy");
    if (old.has("clusterIPs") && spec["clusterIPs"] == old["clusterIPs"])
      spec = spec.Without("clusterIP").Without("clusterIPs");
    drop({"ipFamilies", "ipFamilyPolicy"});
  }
  if (!HasHealthCheck(spec)) drop({"healthCheckNodePort"});
  if (spec["type"] != "LoadBalancer") drop({"allocateLoadBalancerNodePorts", "loadBalancerClass"});
  if (!IsExternal(spec)) drop({"externalTrafficPolicy"});
  const std::vector<Value> held = HeldBy(old);
  const auto is_old = [&](const Value& port) {
    return !port.has("nodePort") || std::ranges::contains(held, port["nodePort"]);
  };
  if (HasNodePorts(spec) || !std::ranges::all_of(spec["ports"].items(), is_old)) return spec;
  return EditItems(spec, "ports", [](const Value& port) { return port.Without("nodePort"); });
}

// A client may know only one of clusterIP and clusterIPs, or leave both to the server.
Value WithBothAddressFields(const Value& old, Value spec) {
  if (spec["type"] != "ExternalName")
    spec = WithDefaults(spec, {{"clusterIP", old["clusterIP"]}, {"clusterIPs", old["clusterIPs"]}});
  if (spec["clusterIP"] == old["clusterIP"])
    return WithDefaults(spec, {{"clusterIPs", old["clusterIPs"]}});
  if (spec["clusterIPs"] != old["clusterIPs"]) return spec;
  return WithOrWithout(spec, "clusterIPs",
                       spec.has("clusterIP") ? Value::Array({spec["clusterIP"]}) : Value());
}

// The cluster has only IPv4, which does not bind a Service that has neither an address nor pods.
ApiResult<Value> WithFamilies(const Value& old, const Value& service) {
  Value spec = WithDefaults(service["spec"], {{"ipFamilyPolicy", old["ipFamilyPolicy"]}});
  const bool bare = spec["clusterIP"] == "None" && spec["selector"].empty();
  spec = WithDefaults(spec, {{"ipFamilyPolicy", bare ? "RequireDualStack" : "SingleStack"}});
  validation::FieldErrors errors = validation::CheckClusterIps(service.With("spec", spec));
  if (!errors.empty()) return Invalid(kService, ObjectView(service).name(), errors);
  const bool single = spec["ipFamilyPolicy"] == "SingleStack";
  if (!spec.has("ipFamilies") || (single && spec["ipFamilies"] == old["ipFamilies"])) {
    const Value& first = spec["ipFamilies"].at(0);
    if (spec["clusterIP"].str().contains(':'))
      return Unavailable(service, "spec.clusterIPs[0]", spec["clusterIP"], kOnlyIpv4);
    spec = spec.With("ipFamilies", Value::Array({first.is_null() ? "IPv4" : first}));
  }
  const validation::Field field(spec, "spec", errors);
  if (single && (spec["ipFamilies"].size() > 1 || spec["clusterIPs"].size() > 1)) {
    field["ipFamilyPolicy"].Invalid("allows only one family");
  } else if (!bare) {
    if (spec["ipFamilyPolicy"] == "RequireDualStack") field["ipFamilyPolicy"].Invalid(kOnlyIpv4);
    for (const validation::Field& family : field["ipFamilies"].items()) {
      if (family.str() != "IPv4") family.Invalid(kOnlyIpv4);
    }
  }
  if (errors.empty() && spec["clusterIPs"].size() > 1)
    field["clusterIPs"].items()[1].Invalid(kOnlyIpv4);
  if (!errors.empty()) return Invalid(kService, ObjectView(service).name(), errors);
  if (const Value families = spec["ipFamilies"]; bare && !single && families.size() == 1)
    spec = spec.With("ipFamilies", families.Appended(families.at(0) == "IPv4" ? "IPv6" : "IPv4"));
  return service.With("spec", spec);
}

}  // namespace

ServiceAddresses::ServiceAddresses(Store& store) {
  UseRange("10.96.0.0/16").value();
  store.Listen([this, services = &store.TableOf("", "Service")](
                   const Table& table, const ObjectKey&, const Change& change) {
    if (&table != services) return;
    for (const Value& one : HeldBy(change.before.object["spec"])) taken_.erase(one);
    for (const Value& one : HeldBy(change.after.object["spec"])) taken_.insert(one);
  });
}

Result<> ServiceAddresses::UseRange(const std::string& cidr) {
  const size_t slash = cidr.find('/');
  const std::optional<uint32_t> address = NumberOf(cidr.substr(0, slash));
  int length = 0;
  if (!address || !absl::SimpleAtoi(cidr.substr(slash + 1), &length) || length < 8 || length > 27)
    return Fail("the range of Services must be of IPv4, from /8 to /27, and not {:?}", cidr);
  range_ = cidr;
  size_ = 1U << (32 - length);
  first_ = *address & ~(size_ - 1);
  return {};
}

Value ServiceAddresses::AddressAt(uint32_t offset) const {
  const uint32_t number = first_ + offset;
  return fmt::format("{}.{}.{}.{}", number >> 24, number >> 16 & 255, number >> 8 & 255,
                     number & 255);
}

ApiResult<Value> ServiceAddresses::Assign(const Value& before, const Value& service, Random& random,
                                          bool dry_run) const {
  const Value& old = before["spec"];
  Value result = service.With("spec", WithBothAddressFields(old, service["spec"]));
  if (result["spec"]["type"] != "ExternalName") {
    KSTAGE_ASSIGN(result, WithFamilies(old, result));
    KSTAGE_ASSIGN(result, WithClusterIp(old, result, random));
  }
  KSTAGE_ASSIGN(result, WithNodePorts(old, result, random, dry_run));
  if (old["type"] == "LoadBalancer" && result["spec"]["type"] != "LoadBalancer")
    result = result.WithPath({"status", "loadBalancer"}, Value::Object());
  return result.With("spec", WithoutLeftovers(old, result["spec"]));
}

ApiResult<Value> ServiceAddresses::WithClusterIp(const Value& old, const Value& service,
                                                 Random& random) const {
  const Value& spec = service["spec"];
  Value address = spec["clusterIP"];
  const auto is_free = [&](const Value& ip) { return !taken_.contains(ip); };
  if (address.is_null()) {
    // The first are left to those who ask for them, and the last is for broadcasts.
    const int left = std::clamp<int>(size_ / 16, 16, 256) + 1;
    address =
        FirstFree(size_ - left - 1, random, [&](int n) { return AddressAt(left + n); }, is_free);
    if (address.is_null()) return ServerError("failed to allocate a cluster IP: range is full");
  } else if (!old.has("clusterIP") && validation::kIpAddress.holds(address.str())) {
    if (NumberOf(address.str()).value_or(first_) - first_ - 1 >= size_ - 2)
      return Unavailable(service, "spec.clusterIPs", address,
                         fmt::format("it is not in the valid range, {}", range_));
    if (!is_free(address))
      return Unavailable(service, "spec.clusterIPs", address, "provided IP is already allocated");
  }
  return service.With("spec",
                      spec.With("clusterIP", address).With("clusterIPs", Value::Array({address})));
}

ApiResult<Value> ServiceAddresses::WithNodePorts(const Value& old, const Value& service,
                                                 Random& random, bool dry_run) const {
  Value spec = service["spec"];
  if (!HasNodePorts(spec)) return service;
  const std::vector<Value> own = HeldBy(old);
  const std::vector<Value> asked = HeldBy(spec);
  std::vector<Value> named = asked;
  const auto settle = [&](const Value& given, const Value& earlier,
                          std::string path) -> ApiResult<Value> {
    const auto is_free = [&](const Value& port) {
      return !taken_.contains(port) && !std::ranges::contains(named, port);
    };
    if (given.is_null()) {
      const bool keeps = !earlier.is_null() && !std::ranges::contains(asked, earlier);
      named.push_back(keeps ? earlier : FreeNodePort(random, is_free));
      if (named.back().is_null())
        return ServerError("failed to allocate a nodePort: range is full");
      return named.back();
    }
    if (!dry_run &&
        (given.integer() < kFirstNodePort || given.integer() >= kFirstNodePort + kNodePorts))
      return Unavailable(service, std::move(path), given,
                         "provided port is not in the valid range, 30000-32767");
    if (taken_.contains(given) && !std::ranges::contains(own, given))
      return Unavailable(service, std::move(path), given, "provided port is already allocated");
    return given;
  };
  std::vector<Value> ports(std::from_range, spec["ports"].items());
  for (size_t i = 0; i < ports.size(); ++i) {
    const Value earlier = FindBy(old["ports"].items(), "name", ports[i]["name"])["nodePort"];
    if (spec["type"] == "LoadBalancer" && spec["allocateLoadBalancerNodePorts"] == false &&
        !ports[i].has("nodePort"))
      continue;
    // One port under two protocols gets one node port.
    const Value twin = FindBy(ports, "port", ports[i]["port"])["nodePort"];
    KSTAGE_ASSIGN(const Value number,
                  settle(old.is_null() && !ports[i].has("nodePort") ? twin : ports[i]["nodePort"],
                         earlier, fmt::format("spec.ports[{}].nodePort", i)));
    ports[i] = ports[i].With("nodePort", number);
    const auto clashes = [&](const Value& other) {
      return other["nodePort"] == number && other["protocol"] == ports[i]["protocol"];
    };
    if (!old.is_null() && std::ranges::any_of(std::span(ports).first(i), clashes))
      return ServerError(fmt::format("duplicate nodePort: {}", number.integer()));
  }
  if (!ports.empty()) spec = spec.With("ports", Value::Array(ports));
  if (HasHealthCheck(spec) && HasHealthCheck(old)) {
    spec = WithDefaults(spec, {{"healthCheckNodePort", old["healthCheckNodePort"]}});
  } else if (HasHealthCheck(spec)) {
    const ApiResult<Value> number =
        settle(spec["healthCheckNodePort"], {}, "spec.healthCheckNodePort");
    if (!number)
      return Because(Refuse(500, "InternalError", number.error().message), "",
                     number.error().message);
    spec = spec.With("healthCheckNodePort", *number);
  }
  return service.With("spec", spec);
}

}  // namespace kstage::embedded
