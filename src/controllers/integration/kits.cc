#include "controllers/integration/kits.h"

#include <algorithm>
#include <tuple>

#include "base/version.h"
#include "controllers/integration/status.h"

namespace kstage::camel {
namespace {

std::vector<Value> MatchKeys(const Value& object, const Index& /*index*/) {
  const KitView kit(object);
  const Value key = kit.MatchKey();
  if (key.is_null() || kit.failed() || ObjectView(object).terminating()) return {};
  return {key};
}

// A kit's steps on the way to Ready concern no Integration that only matches it.
Value WhileOfInterest(const Value& kit) {
  const Value steady = kit.WithoutPath({"metadata", "resourceVersion"});
  return KitView(kit).ready() ? steady : steady.Without("status");
}

}  // namespace

Kits::Kits(Runtime& runtime, const Settings& settings, Platforms& platforms,
           Prerequisites& prerequisites)
    : runtime_(runtime),
      settings_(settings),
      platforms_(platforms),
      prerequisites_(prerequisites),
      kits_(runtime.cache().Open(kKit)),
      by_match_key_(kits_, {.keys = MatchKeys, .projection = WhileOfInterest}),
      controller_(runtime, "IntegrationKits", Priority::kNormal,
                  std::bind_front(&Kits::Reconcile, this)),
      trigger_(controller_, kits_) {}

std::vector<KitView> Kits::Matching(const Value& manifest, const Blueprint& blueprint,
                                    Reader& reader) {
  const KitView wanted(manifest);
  std::vector<KitView> matching;
  for (const auto& [key, kit] : by_match_key_.Lookup(wanted.MatchKey(), reader)) {
    if (KitView(kit).FitsSourcesOf(wanted, blueprint)) matching.emplace_back(kit);
  }
  return matching;
}

Value Kits::Named(const Value& manifest, Reader& reader) {
  const KitView wanted(manifest);
  const Value texts = wanted.SourceTexts();
  const std::string stem =
      "kit-" + ShortHash(texts.empty() ? wanted.MatchKey() : wanted.MatchKey().Appended(texts));
  ObjectKey key(ObjectView(manifest).ns(), stem);
  for (int n = 2; Get(key, reader).exists(); ++n) key.name = fmt::format("{}-{}", stem, n);
  return manifest.WithPath({"metadata", "name"}, key.name);
}

// From "Build Submitted" on, a kit is its builder's.
Plan Kits::Reconcile(const Visit& visit) {
  const Value& kit = kits_->Find(visit.key);
  if (kit.is_null() || !settings_.Handles(kit) || !prerequisites_.Met(visit.reader)) return {};
  const KitView view(kit);
  Status status(kit, runtime_.executor().Now());
  const Value image = view.given_image();
  const bool fresh = status.phase().empty() || status.phase() == "Initialization";
  if (!fresh && (image.is_null() || image == status.image())) return {};

  const PlatformView platform = platforms_.For(kit, visit.reader);
  const Value traits = view.traits();
  const CamelRuntime runtime = settings_.RuntimeFrom(
      {view.runtime(), TraitsView(traits).camel().runtime(), platform.spec().runtime()});
  status.Set("runtimeVersion", runtime.version);
  status.Set("runtimeProvider", runtime.provider);
  status.Set("platform", platform.name());
  status.Set("version", Version());
  status.Set("observedGeneration", ObjectView(kit).generation());
  status.Set("image", image);
  const char* next = status.phase().empty() ? "Initialization" : "Build Submitted";
  status.Set("phase", image.is_null() ? next : "Ready");
  return {.writes = status.Patch()};
}

KitView Best(const std::vector<KitView>& kits) {
  if (kits.empty()) return KitView();
  return std::ranges::min(kits, [](const KitView& a, const KitView& b) {
    return std::tuple(b.ready(), b.priority(), a.key().name.str()) <
           std::tuple(a.ready(), a.priority(), b.key().name.str());
  });
}

}  // namespace kstage::camel
