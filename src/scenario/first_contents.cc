#include "scenario/first_contents.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>

#include "engine/configuration.h"
#include "scenario/manifest_check.h"

namespace kstage {
namespace {

std::string FormatIpv4(uint32_t address) {
  return fmt::format("{}.{}.{}.{}", address >> 24, (address >> 16) & 255, (address >> 8) & 255,
                     address & 255);
}

Value NodeManifest(const std::string& name, const std::string& address, const Value& pod_cidr) {
  const Value labels = Value::Object({{"kubernetes.io/arch", "amd64"},
                                      {"kubernetes.io/hostname", name},
                                      {"kubernetes.io/os", "linux"}});
  const Value room = Value::Object({{"cpu", "32"}, {"memory", "256Gi"}, {"pods", "110"}});
  const Value addresses =
      Value::Array({Value::Object({{"type", "InternalIP"}, {"address", address}}),
                    Value::Object({{"type", "Hostname"}, {"address", name}})});
  return Value::Object(
      {{"apiVersion", "v1"},
       {"kind", "Node"},
       {"metadata", Value::Object({{"name", name}, {"labels", labels}})},
       {"spec", Value::Object({{"podCIDR", pod_cidr}, {"podCIDRs", Value::Array({pod_cidr})}})},
       {"status",
        Value::Object({{"addresses", addresses}, {"allocatable", room}, {"capacity", room}})}});
}

// The deepest part of a manifest on a path such as ".spec.containers[0].name: …".
Cursor Follow(const Cursor& at, std::string_view path) {
  const auto after = [&](const std::string& step) {
    const std::string_view rest = path.substr(std::min(step.size(), path.size()));
    return path.starts_with(step) && rest.find_first_of(".[:") == 0 ? rest : std::string_view();
  };
  for (const Value& key : at.value().keys()) {
    const std::string_view rest = after(fmt::format(".{}", key.str()));
    if (!rest.empty()) return Follow(at[key.str()], rest);
  }
  for (size_t i = 0; i < at.value().items().size(); ++i) {
    const std::string_view rest = after(fmt::format("[{}]", i));
    if (!rest.empty()) return Follow(at.items()[i], rest);
  }
  return at;
}

// A refusal names the object, and then the field if there is one.
Cursor PlaceOf(const Cursor& manifest, std::string_view refusal) {
  const size_t colon = refusal.find(": ");
  if (colon == std::string_view::npos) return manifest;
  return Follow(manifest, fmt::format(".{}", refusal.substr(colon + 2)));
}

void WarnOfObjections(const Cursor& manifest, const std::string& objections) {
  if (objections.empty()) return;
  Follow(manifest, "." + objections)
      .Warn(fmt::format("a real server would refuse this: {},", objections));
}

}  // namespace

void LoadManifests(EmbeddedCluster& cluster, std::span<const Document> manifests,
                   Diagnostics& diagnostics) {
  // A large dump tends to repeat one mistake, and placing each takes a pass over its file.
  constexpr size_t kMostReports = 20;
  const size_t limit = diagnostics.size() + kMostReports;
  absl::flat_hash_set<Value> loaded;
  for (const bool crds : {true, false}) {
    for (const Document& manifest : manifests) {
      if ((manifest.kind() == "CustomResourceDefinition") != crds) continue;
      const Cursor root(manifest, diagnostics);
      const size_t earlier = diagnostics.size();
      if (earlier < limit) WarnOfMisspellings(root, cluster.catalog());
      const Result<Value> stored = cluster.Load(manifest.value());
      if (!stored) {
        // A kind that is refused was not "taken as a custom kind".
        if (cluster.catalog().Find(KindRef::Of(root.value())) == nullptr) {
          diagnostics.resize(earlier);
        }
        const std::string& refusal = stored.error().message;
        PlaceOf(root, refusal).Error(refusal + (refusal.ends_with('?') ? "" : ","));
        if (diagnostics.size() >= limit) return;
        continue;
      }
      // A dump is what a real server has taken already.
      if (diagnostics.size() < limit && ObjectView(manifest.value()).uid().is_null())
        WarnOfObjections(root, cluster.Objections(*stored));
      const ObjectKey key = ObjectKey::Of(*stored);
      const Value identity =
          Value::Array({(*stored)["apiVersion"], (*stored)["kind"], key.ns, key.name});
      if (!loaded.insert(identity).second && diagnostics.size() < limit) {
        root["metadata"]["name"].Warn("an earlier manifest of this name is replaced");
      }
    }
  }
}

std::vector<std::string> LoadNodes(EmbeddedCluster& cluster, int count) {
  constexpr uint32_t kFirstAddress = 0xAC10'0001;  // 172.16.0.1
  // 10.128.0.0, far from the default --cidr even when that overflows.
  constexpr uint32_t kFirstPodCidr = 0x0A80'0000;
  absl::flat_hash_set<Value> taken;
  for (const Value& node : cluster.Objects({"v1", "Node"})) {
    taken.insert({node["metadata"]["name"], node["spec"]["podCIDR"]});
  }
  std::vector<std::string> names;
  uint32_t subnet = 0;
  for (uint32_t number = 0; std::ssize(names) < count; ++number) {
    const std::string name = fmt::format("node-{}", number);
    if (taken.contains(Value(name))) continue;
    Value pod_cidr;
    do {
      pod_cidr = FormatIpv4(kFirstPodCidr + (subnet++ << 8)) + "/24";
    } while (taken.contains(pod_cidr));
    cluster.Load(NodeManifest(name, FormatIpv4(kFirstAddress + number), pod_cidr)).value();
    names.push_back(name);
  }
  return names;
}

std::vector<Document> TakeRules(std::vector<Document>& objects) {
  std::vector<Document> rules;
  std::ranges::copy_if(objects, std::back_inserter(rules), IsConfiguration);
  // Stages stay, since other Stages may act on them.
  std::erase_if(objects, [](const Document& document) {
    return IsConfiguration(document) && !document.value()["apiVersion"].str().starts_with("kwok.");
  });
  return rules;
}

void AddMissingCrds(std::span<const Value> crds, std::vector<Document>& objects) {
  for (const Value& crd : crds) {
    const auto replaces = [&](const Document& document) {
      return document.kind() == ObjectView(crd).kind() && document.name() == ObjectView(crd).name();
    };
    if (std::ranges::none_of(objects, replaces)) objects.emplace_back(crd);
  }
}

}  // namespace kstage
