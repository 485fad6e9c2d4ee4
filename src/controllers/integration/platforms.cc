#include "controllers/integration/platforms.h"

#include "base/version.h"
#include "controllers/integration/status.h"

namespace kstage::camel {
namespace {

Value Summary(const Value& platform) {
  const ObjectView view(platform);
  return Fields({{"name", view.name()},
                 {"namespace", view.ns()},
                 {"ready", StatusView(view.status()).phase() == "Ready"},
                 {"spec", view.spec()}});
}

}  // namespace

Platforms::Platforms(Runtime& runtime, const Settings& settings)
    : runtime_(runtime),
      settings_(settings),
      platforms_(runtime.cache().Open(kPlatform)),
      index_(platforms_, {.keys =
                              [&settings](const Value& platform, const Index&) {
                                const ObjectKey key = ObjectKey::Of(platform);
                                std::vector keys{Value::Array({key.ns, key.name})};
                                if (settings.Handles(platform))
                                  keys.push_back(Value::Array({key.ns, Value()}));
                                return keys;
                              },
                          .projection = Summary}),
      controller_(runtime, "IntegrationPlatforms", Priority::kNormal,
                  std::bind_front(&Platforms::Reconcile, this)),
      trigger_(controller_, platforms_) {}

PlatformView Platforms::Named(const Value& object, const Value& name, Reader& reader) {
  return name.is_null() ? PlatformView() : Search(object, name, reader);
}

PlatformView Platforms::For(const Value& object, Reader& reader) {
  const ObjectView view(object);
  return Search(object,
                FirstOf({view.annotation("camel.apache.org/platform.id"),
                         StatusView(view.status()).platform()}),
                reader);
}

// Of several, the first that is ready.
PlatformView Platforms::Search(const Value& object, const Value& name, Reader& reader) {
  for (const Value& ns : {ObjectKey::Of(object).ns, settings_.operator_namespace}) {
    const Index::Bucket& found = index_.Lookup(Value::Array({ns, name}), reader);
    for (const auto& [key, summary] : found) {
      if (PlatformView(summary).ready()) return PlatformView(summary);
    }
    if (!found.empty()) return PlatformView(found.begin()->second);
  }
  return PlatformView();
}

Plan Platforms::Reconcile(const Visit& visit) {
  const Value& platform = platforms_->Find(visit.key);
  if (platform.is_null() || !settings_.Handles(platform)) return {};
  const ObjectView view(platform);
  const PlatformSpecView spec(view.spec());
  const CamelRuntime runtime = settings_.RuntimeFrom({spec.runtime()});
  Status status(platform, runtime_.executor().Now());
  for (const char* field : {"cluster", "configuration", "kamelet", "profile", "traits"}) {
    status.Set(field, view.spec()[field]);
  }
  status.Set("build", spec.build()
                          .With("runtimeVersion", runtime.version)
                          .With("runtimeProvider", runtime.provider));
  status.Set("version", Version());
  status.Set("observedGeneration", view.generation());
  status.Set("phase", status.phase().empty() ? "Creating" : "Ready");
  if (status.phase() == "Ready") {
    const Value registry = spec.registry();
    status.SetCondition({"Created", true, "IntegrationPlatformCreated", {}});
    status.SetCondition({"RegistryAvailable", !registry.is_null(),
                         "IntegrationPlatformRegistryAvailable",
                         FirstOf({registry, "spec.build.registry.address is not set"})});
  }
  return {.writes = status.Patch()};
}

}  // namespace kstage::camel
