#include "snapshot/scale.h"

#include <absl/container/flat_hash_set.h>
#include <absl/strings/numbers.h>

#include <algorithm>
#include <array>
#include <tuple>

#include "base/log.h"
#include "cluster/client/batch.h"
#include "kube/names.h"
#include "kube/object.h"
#include "kubelet/ip_address.h"
#include "lang/jq/program.h"
#include "value/json.h"

namespace kstage {

namespace embedded_files {
std::string_view ScalableResources();
}

namespace {

constexpr std::string_view kGroupLabel = "kwok.x-k8s.io/kwokctl-scale";
constexpr int64_t kMostReplicas = 1'000'000;
constexpr int64_t kLongestSerial = 20;

enum Function : size_t { kName, kNamespace, kIndex, kAddIp, kAddCidr };

std::array<gotemplate::HostFunction, 5> Functions() {
  return {{{"Name"}, {"Namespace"}, {"Index"}, {"AddIP", 2, 2}, {"AddCIDR", 2, 2}}};
}

// The address `steps` blocks of `size` further on.
Result<std::string> Advance(kubelet::IpAddress start, kubelet::IpAddress size, const Value& steps) {
  int64_t count = steps.integer();
  if (!steps.is_int() && !absl::SimpleAtoi(steps.str(), &count))
    return Fail("{} is not a whole number", ToJson(steps));
  const kubelet::IpAddress result = start + size * static_cast<kubelet::IpAddress>(count);
  if (kubelet::IsIpv4(result) != kubelet::IsIpv4(start))
    return Fail("there is no address {} steps after {}", count, kubelet::FormatIp(start));
  return kubelet::FormatIp(result);
}

class MemberHost final : public gotemplate::Host {
 public:
  MemberHost(std::string_view name, std::string_view ns, int64_t index) : facts_{name, ns, index} {}

  Time Now() override { return now_; }
  Time StartTime() override { return now_; }
  Random& random() override { return random_; }

  Result<Value> Call(size_t function, std::span<const Value> args) override {
    if (function <= kIndex) return facts_.at(function);
    const std::string_view text = args[0].str();
    if (function == kAddIp) {
      const auto address = kubelet::ParseIp(text);
      if (!address) return Fail("{} is not an IP address", ToJson(args[0]));
      return Advance(*address, 1, args[1]);
    }
    KSTAGE_ASSIGN(const kubelet::Cidr block, kubelet::Cidr::Parse(text));
    KSTAGE_ASSIGN(std::string first, Advance(block.first, block.last - block.first + 1, args[1]));
    return first.append(text.substr(text.find('/')));
  }

 private:
  std::array<Value, 3> facts_;
  Time now_ = std::chrono::system_clock::now();
  Random random_{Random::SeedFromSystem()};
};

Result<Value> Edit(const Value& parameters, const std::string& source) {
  jq::Outputs outputs;
  const Result<> ran = jq::Program::Compile(source).and_then([&](const jq::Program& program) {
    return program.Run(parameters, std::chrono::system_clock::now(), outputs);
  });
  if (!ran) return Fail("--param {}: {}", source, ran.error().message);
  if (outputs.size() != 1)
    return Fail("--param {}: it gives {} results, and must give one", source, outputs.size());
  return outputs[0];
}

Result<> Check(const ScaleRequest& request) {
  if (request.name.empty() || !IsLabelValue(request.name))
    return Fail("\"{}\" cannot name a group, as it is not a valid label value", request.name);
  if (request.replicas > kMostReplicas)
    return Fail("at most {} replicas can be made", kMostReplicas);
  if (request.serial_length > kLongestSerial)
    return Fail("--serial-length must be at most {}", kLongestSerial);
  if (request.serial_length == 0 && request.replicas > 1)
    return Fail("with --serial-length 0 there is only one name, so --replicas must be 0 or 1");
  return {};
}

bool IsOlder(const Value& a, const Value& b) {
  const auto age = [](const Value& object) {
    const ObjectView view(object);
    return std::tuple(view.metadata()["creationTimestamp"].str(), view.name().size(), view.name());
  };
  return age(a) < age(b);
}

}  // namespace

Result<Scaler> Scaler::Prepare(ScaleRequest request, std::span<const Document> documents) {
  KSTAGE_TRY(Check(request));
  Diagnostics none;
  std::vector<Document> all =
      Document::Parse("<built in>", std::string(embedded_files::ScalableResources()), none);
  all.append_range(documents);
  std::erase_if(all, [&](const Document& document) {
    return document.kind() != "KwokctlResource" || document.name() != request.resource;
  });
  if (all.empty()) {
    return Fail("there is no KwokctlResource \"{}\"; node and pod are built in, and -c adds others",
                request.resource);
  }
  const Document& definition = all.back();
  auto form = gotemplate::Template::Compile(definition.value()["template"].str(), Functions());
  if (!form) {
    return Fail(
        "{}: {}",
        definition.Locate({.path = {"template"}, .scalar_offset = form.error().offset}).ToString(),
        form.error().message);
  }
  Value parameters = definition.value()["parameters"];
  for (const std::string& source : request.parameter_edits) {
    KSTAGE_ASSIGN(parameters, Edit(parameters, source));
  }
  return Scaler(std::move(request), *std::move(form), std::move(parameters));
}

std::string Scaler::NameOf(int64_t index) const {
  if (request_.serial_length == 0) return request_.name;
  return fmt::format("{}-{:0{}}", request_.name, index, request_.serial_length);
}

Result<Value> Scaler::Member(int64_t index) const {
  const std::string name = NameOf(index);
  MemberHost host(name, request_.ns, index);
  const Result<Value> object = template_.Render(parameters_, host).and_then(ParseYaml);
  if (!object) return Fail("the template of {}: {}", request_.resource, object.error().message);
  if (ObjectView(*object).kind().empty() || ObjectView(*object).api_version().empty())
    return Fail("the template of {} gives no apiVersion and kind", request_.resource);
  const Value member = object->WithPath({"metadata", "name"}, name)
                           .WithPath({"metadata", "labels", kGroupLabel}, request_.name);
  return request_.ns.empty() ? member : member.WithPath({"metadata", "namespace"}, request_.ns);
}

Result<> Scaler::Run(Session& session) const {
  KSTAGE_ASSIGN(const Value sample, Member(0));
  const ObjectView view(sample);
  const KindRef kind = KindRef::Of(view.object());
  KSTAGE_ASSIGN(const ResourcePtr resource, session.ResolveIfServed(kind));
  if (!resource) return Fail("the cluster does not serve {}", kind.ToString());
  std::string ns;
  if (resource->namespaced) ns = view.ns().empty() ? "default" : view.ns();

  // Those that are being deleted no longer count, but their names are not yet free.
  std::vector<Value> members;
  absl::flat_hash_set<std::string> taken;
  const Query query{resource, ns, fmt::format("{}={}", kGroupLabel, request_.name)};
  KSTAGE_TRY(session.ForEach(query, 500, [&](const Value& object) {
    taken.emplace(ObjectView(object).name());
    if (!ObjectView(object).terminating()) members.push_back(object);
  }));
  std::ranges::sort(members, IsOlder);

  std::vector<Request> requests;
  for (size_t i = request_.replicas; i < members.size(); ++i) {
    const ObjectView surplus(members[i]);
    requests.push_back({.verb = Request::Verb::kDelete,
                        .resource = resource,
                        .ns = ns,
                        .name = std::string(surplus.name()),
                        .body = Value().WithPath({"preconditions", "uid"}, surplus.uid())});
  }
  const int64_t lacking = request_.replicas - std::ssize(members);
  for (int64_t index = 0; std::ssize(requests) < lacking; ++index) {
    if (request_.serial_length > 0 && taken.contains(NameOf(index))) continue;
    KSTAGE_ASSIGN(Value member, Member(index));
    requests.push_back({.verb = Request::Verb::kCreate,
                        .resource = resource,
                        .ns = ns,
                        .body = member.WithoutPath({"metadata", "namespace"})});
  }
  KSTAGE_TRY(SendAll(session, std::move(requests), lacking < 0 ? "deleted" : "created"));
  Log(LogLevel::kInfo, "scaled the {} \"{}\" from {} to {}", resource->plural, request_.name,
      members.size(), request_.replicas);
  return {};
}

}  // namespace kstage
