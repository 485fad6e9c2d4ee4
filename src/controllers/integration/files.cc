#include "controllers/integration/files.h"

#include <absl/strings/str_join.h>

#include <algorithm>

#include "controllers/integration/dependencies.h"
#include "controllers/integration/traits.h"

namespace kstage::camel {
namespace {

Mount OwnFile(std::string_view path, const Value& name, std::string_view key, const Value& content,
              std::string_view field = "data") {
  return {.path = std::string(path),
          .name = name,
          .key = key,
          .content = Value().WithPath({field, key}, content)};
}

std::string SourcePath(const SourceFile& source) {
  return "/etc/camel/sources/" + source.FileName();
}

Mount SourceMount(const Blueprint& blueprint, const SourceFile& source, size_t index) {
  if (!source.config_map.is_null()) {
    return {.path = SourcePath(source), .name = source.config_map, .key = source.key};
  }
  return OwnFile(SourcePath(source), fmt::format("{}-source-{:03}", blueprint.name(), index),
                 "content", source.text);
}

Mount ResourceMount(const Blueprint& blueprint, size_t index) {
  const DataView resource(blueprint.spec().resources()[index]);
  const std::string path(
      FirstOf({resource.mount_path(), fmt::format("/etc/camel/resources/{}", resource.name())})
          .str());
  const Value key = resource.key();
  if (!resource.config_map().is_null())
    return {.path = path, .name = resource.config_map(), .key = key};
  const Value name = fmt::format("{}-resource-{:03}", blueprint.name(), index);
  return resource.raw_content().is_null()
             ? OwnFile(path, name, key.str(), resource.content())
             : OwnFile(path, name, key.str(), resource.raw_content(), "binaryData");
}

// With both a key and a path it is a file, and otherwise a folder.
Mount UserMount(std::string_view text, std::string_view folder) {
  const MountRef ref = MountRef::Parse(text).value_or(MountRef());
  Mount mount{.path = ref.path, .name = ref.name, .secret = ref.type == "secret"};
  if (!ref.path.empty()) {
    mount.key = FirstOf({ref.key});
    return mount;
  }
  mount.path = fmt::format("{}/_{}s/{}", folder, ref.type, ref.name);
  if (!ref.key.empty()) mount.only = Value::Array({ref.key});
  return mount;
}

// Those whose keys are properties.
std::vector<Mount> ConfigMounts(const Blueprint& blueprint) {
  std::vector<Mount> mounts;
  for (const std::string_view type : {"configmap", "secret"}) {
    for (const Value& name : blueprint.Configured(type)) {
      mounts.push_back(UserMount(fmt::format("{}:{}", type, name.str()), kConfigFolder));
    }
  }
  for (const Value& item : blueprint.traits().mount().configs()) {
    mounts.push_back(UserMount(item.str(), kConfigFolder));
  }
  return mounts;
}

void AddMount(const Mount& mount, MountList& mounts) {
  const auto first = std::ranges::find(mounts.all, mount.path, &Mount::path);
  if (first == mounts.all.end()) return mounts.all.push_back(mount);
  if (first->name != mount.name || first->secret != mount.secret || first->key != mount.key) {
    return mounts.contested.push_back(mount.path);
  }
  const bool whole = first->only.is_null() || mount.only.is_null();
  first->only = whole ? Value() : SortedSet(first->only.Appended(mount.only.at(0)));
}

struct PlacedSources {
  std::vector<SourceFile> mounted;
  std::vector<SourceFile> compiled;  // Into a native image.
};

PlacedSources PlaceSources(const Blueprint& blueprint, Strategy strategy, StatusView status) {
  const bool native = TraitsView(status.traits()).native() && ListsRuntime(status);
  PlacedSources placed;
  for (const SourceFile& source : blueprint.SourcesUnder(strategy)) {
    (native && source.NeedsCompiling() ? placed.compiled : placed.mounted).push_back(source);
  }
  return placed;
}

// The pattern replaces the image's own, and Camel fails if the folder in it does not exist.
std::string PatternOfRoutes(const PlacedSources& sources) {
  if (sources.mounted.empty()) return "";
  std::string text = "camel.main.routes-include-pattern=";
  for (const SourceFile& source : sources.compiled)
    text += fmt::format("classpath:routes/{},", source.FileName());
  return text + "file:/etc/camel/sources/**\ncamel.main.source-location-enabled=true\n";
}

// For Camel K's own runtime.
std::string ListOfRoutes(const std::vector<SourceFile>& sources) {
  std::string text;
  for (size_t i = 0; i < sources.size(); ++i) {
    const SourceFile& source = sources[i];
    const auto add = [&](std::string_view key, std::string_view value) {
      if (!value.empty()) text += fmt::format("camel.k.sources[{}].{}={}\n", i, key, value);
    };
    add("location", "file:" + SourcePath(source));
    add("name", source.name.substr(0, source.name.find('.')));
    add("language", source.language);
    add("loader", source.loader.str());
    add("type", source.type.str());
    for (size_t p = 0; p < source.property_names.size(); ++p) {
      add(fmt::format("property-names[{}]", p), source.property_names.at(p).str());
    }
  }
  return text;
}

std::string ApplicationProperties(const Blueprint& blueprint, Strategy strategy,
                                  const CamelRuntime& runtime, const PlacedSources& sources) {
  const Routes& routes = blueprint.routes();
  std::string text;
  if (strategy == Strategy::kCronJob) {
    const int64_t firings = std::ranges::count_if(routes.consumers(), &Endpoint::clocked);
    text += fmt::format("camel.main.durationMaxMessages={}\n", std::max<int64_t>(firings, 1));
  }
  if (routes.Consume("rest")) text += "camel.context.rest-configuration.component=platform-http\n";
  std::vector<std::string> places;
  for (const Mount& mount : ConfigMounts(blueprint)) {
    if (!std::ranges::contains(places, mount.path)) places.push_back(mount.path);
  }
  if (!places.empty()) {
    text += fmt::format("camel.main.cloud-properties-location={}\n", absl::StrJoin(places, ","));
  }
  return text + (runtime.plain() ? PatternOfRoutes(sources) : ListOfRoutes(sources.mounted));
}

std::string UserProperties(const Blueprint& blueprint) {
  std::vector<Value> pairs = blueprint.Configured("property");
  pairs.append_range(blueprint.traits().camel().properties());
  std::string text;
  for (const Value& pair : pairs) {
    const auto [name, value] = Assignment::Parse(pair.str());
    text += fmt::format("{}={}\n", name, value);
  }
  return text;
}

}  // namespace

MountList Mounts(const Blueprint& blueprint, Strategy strategy, StatusView status) {
  MountList mounts;
  const auto add = [&](const Mount& mount) { AddMount(mount, mounts); };
  const PlacedSources sources = PlaceSources(blueprint, strategy, status);
  for (size_t i = 0; i < sources.mounted.size(); ++i)
    add(SourceMount(blueprint, sources.mounted[i], i));
  add(OwnFile(kApplicationProperties, fmt::format("{}-application-properties", blueprint.name()),
              "application.properties",
              ApplicationProperties(blueprint, strategy, status.runtime(), sources)));
  add(OwnFile(kUserProperties, fmt::format("{}-user-properties", blueprint.name()),
              "application.properties", UserProperties(blueprint)));
  for (size_t i = 0; i < blueprint.spec().resources().size(); ++i) add(ResourceMount(blueprint, i));
  std::ranges::for_each(ConfigMounts(blueprint), add);
  for (const Value& item : blueprint.traits().mount().resources())
    add(UserMount(item.str(), kResourceFolder));
  return mounts;
}

}  // namespace kstage::camel
