#include "controllers/integration/dependencies.h"

#include <absl/strings/str_join.h>
#include <re2/re2.h>

#include <algorithm>

#include "controllers/integration/catalog.h"

namespace kstage::camel {
namespace {

// Camel K spells the runtime and the loaders this way, and all else as "camel:EXTENSION".
std::string Coordinates(std::string_view extension) {
  return fmt::format("mvn:org.apache.camel.quarkus:camel-quarkus-{}", extension);
}

std::vector<Value> OfRuntime(const CamelRuntime& runtime) {
  if (!runtime.plain()) return {"mvn:org.apache.camel.k:camel-k-runtime"};
  return {Coordinates("core"), Coordinates("observability-services")};
}

// Empty for what is not Camel's, or has a version of its own.
std::string ExtensionNamedBy(std::string_view dependency) {
  static const RE2 kForms(
      R"((?:camel(?:-quarkus)?[:-](?:camel-quarkus-)?|mvn:org\.apache\.camel\.quarkus:camel-quarkus-)([^:]+))");
  std::string extension;
  if (!dependency.starts_with("camel-k-")) RE2::FullMatch(dependency, kForms, &extension);
  return extension;
}

}  // namespace

Value Dependencies(const Blueprint& blueprint, Strategy strategy, const CamelRuntime& runtime) {
  std::vector<Value> all = OfRuntime(runtime);
  all.append_range(blueprint.spec().dependencies());
  for (const SourceFile& source : blueprint.sources()) {
    if (const auto loader = source.LoaderExtension(); !loader.empty())
      all.emplace_back(Coordinates(loader));
  }
  const auto need = [&](std::string_view extension) {
    all.emplace_back(fmt::format("camel:{}", extension));
  };
  std::ranges::for_each(blueprint.routes().extensions(), need);

  const TraitsView traits = blueprint.traits();
  if (strategy == Strategy::kCronJob) {
    need("timer");
    if (!runtime.plain()) all.emplace_back("mvn:org.apache.camel.k:camel-k-cron");
  } else if (blueprint.routes().Consume("cron") || traits.cron().fallback()) {
    // The component "cron" only hands its schedule to a scheduler.
    need("quartz");
  }
  const bool probed =
      traits.health(ProbeKind::kReadiness).switched_on() || traits.container().probes_enabled();
  if (probed && !runtime.plain()) need("microprofile-health");
  return SortedSet(Value::Array(all));
}

std::vector<std::string> UnknownAmong(const Value& dependencies, const CamelRuntime& runtime) {
  std::vector<std::string> unknown;
  for (const Value& dependency : dependencies.items()) {
    const std::string extension = ExtensionNamedBy(dependency.str());
    if (!extension.empty() && !HasExtension(runtime, extension))
      unknown.emplace_back(dependency.str());
  }
  return unknown;
}

Result<> CheckBuildable(const Blueprint& blueprint, Strategy strategy,
                        const CamelRuntime& runtime) {
  if (!blueprint.NeedsBuild()) return {};
  const Value modes = blueprint.BuildModes();
  for (const SourceFile& source : blueprint.sources()) {
    if (std::ranges::contains(modes.items(), Value("native")) &&
        IsAmong(source.language, {"js", "jsh"})) {
      return Fail("source {} cannot be compiled to a native image; use quarkus.buildMode jvm",
                  source.name);
    }
  }
  const std::vector<std::string> unknown =
      UnknownAmong(Dependencies(blueprint, strategy, runtime), runtime);
  if (unknown.empty() || !HasCatalog(runtime)) return {};
  return Fail("the catalog of runtime {} {} lacks the dependency {}", runtime.provider.str(),
              runtime.version.str(), absl::StrJoin(unknown, ", "));
}

bool ListsRuntime(StatusView status) {
  return std::ranges::all_of(OfRuntime(status.runtime()), [&](const Value& dependency) {
    return std::ranges::contains(status.dependencies().items(), dependency);
  });
}

}  // namespace kstage::camel
