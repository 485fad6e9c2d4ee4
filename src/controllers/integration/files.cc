#include "controllers/integration/files.h"

#include <algorithm>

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

std::string SourcePath(const SourceFile& source) { return "/etc/camel/sources/" + source.name; }

Mount SourceMount(const Blueprint& blueprint, size_t index, Strategy strategy) {
  const SourceFile& source = blueprint.sources()[index];
  const Value text = strategy == Strategy::kCronJob ? FiringOnce(source) : source.text;
  if (!source.config_map.is_null() && text == source.text) {
    return {.path = SourcePath(source), .name = source.config_map, .key = source.key};
  }
  return OwnFile(SourcePath(source), fmt::format("{}-source-{:03}", blueprint.name(), index),
                 "content", text);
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

Mount UserMount(std::string_view text, std::string_view folder) {
  const MountRef ref = MountRef::Parse(text).value_or(MountRef());
  std::string path = fmt::format("{}/_{}s/{}", folder, ref.type, ref.name);
  if (!ref.key.empty()) path += "/" + ref.key;
  return {.path = ref.path.empty() ? path : ref.path,
          .name = ref.name,
          .key = FirstOf({ref.key}),
          .secret = ref.type == "secret"};
}

std::string ApplicationProperties(const Blueprint& blueprint, Strategy strategy,
                                  const CamelRuntime& runtime) {
  std::string text = strategy == Strategy::kCronJob ? "camel.main.durationMaxMessages=1\n" : "";
  if (runtime.plain()) {
    return text + "camel.main.routes-include-pattern=file:/etc/camel/sources/**\n";
  }
  for (size_t i = 0; i < blueprint.sources().size(); ++i) {
    const SourceFile& source = blueprint.sources()[i];
    const auto add = [&](std::string_view key, std::string_view value) {
      if (!value.empty()) text += fmt::format("camel.k.sources[{}].{}={}\n", i, key, value);
    };
    add("location", "file:" + SourcePath(source));
    add("name", source.name.substr(0, source.name.rfind('.')));
    add("language", source.language);
    add("loader", source.loader.str());
  }
  return text;
}

std::string UserProperties(const Blueprint& blueprint) {
  std::vector<Value> lines = blueprint.Configured("property");
  lines.append_range(blueprint.traits().camel().properties());
  std::string text;
  for (const Value& line : lines) text.append(line.str()).push_back('\n');
  return text;
}

}  // namespace

std::vector<Mount> Mounts(const Blueprint& blueprint, Strategy strategy,
                          const CamelRuntime& runtime) {
  std::vector<Mount> mounts;
  const auto add = [&](const Mount& mount) {
    if (!std::ranges::contains(mounts, mount.path, &Mount::path)) mounts.push_back(mount);
  };
  for (size_t i = 0; i < blueprint.sources().size(); ++i) add(SourceMount(blueprint, i, strategy));
  add(OwnFile(kApplicationProperties, fmt::format("{}-application-properties", blueprint.name()),
              "application.properties", ApplicationProperties(blueprint, strategy, runtime)));
  add(OwnFile(kUserProperties, fmt::format("{}-user-properties", blueprint.name()),
              "application.properties", UserProperties(blueprint)));
  for (size_t i = 0; i < blueprint.spec().resources().size(); ++i) add(ResourceMount(blueprint, i));
  for (const std::string_view type : {"configmap", "secret"}) {
    for (const Value& name : blueprint.Configured(type)) {
      add(UserMount(fmt::format("{}:{}", type, name.str()), "/etc/camel/conf.d"));
    }
  }
  const MountTrait trait = blueprint.traits().mount();
  for (const Value& item : trait.configs()) add(UserMount(item.str(), "/etc/camel/conf.d"));
  for (const Value& item : trait.resources()) {
    add(UserMount(item.str(), "/etc/camel/resources.d"));
  }
  return mounts;
}

}  // namespace kstage::camel
