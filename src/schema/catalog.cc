#include "schema/catalog.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <charconv>
#include <tuple>
#include <utility>

#include "schema/builtin_table.h"
#include "schema/crd_types.h"

namespace kstage::schema {
namespace {

int TakeNumber(std::string_view& text) {
  int number = 0;
  text = {std::from_chars(text.begin(), text.end(), number).ptr, text.end()};
  return number;
}

// Sorts by group; then stable before beta before alpha before any other name; then newest first.
auto PreferenceOf(std::string_view api_version) {
  const std::string_view group = GroupOf(api_version);
  std::string_view rest = api_version.substr(group.empty() ? 0 : group.size() + 1);
  if (!rest.starts_with('v')) return std::tuple(group, 3, 0, 0, api_version);
  rest.remove_prefix(1);
  const int major = TakeNumber(rest);
  const int stage = rest.starts_with("beta") ? 1 : rest.starts_with("alpha") ? 2 : 0;
  if (stage != 0) rest.remove_prefix(stage == 1 ? 4 : 5);
  const int minor = TakeNumber(rest);
  if (major == 0 || !rest.empty()) return std::tuple(group, 3, 0, 0, api_version);
  return std::tuple(group, stage, -major, -minor, api_version);
}

Result<> CheckCrd(const Value& spec) {
  if (spec["group"].str().empty()) return Fail("spec.group: is required");
  if (spec["names"]["kind"].str().empty()) return Fail("spec.names.kind: is required");
  if (spec["names"]["plural"].str().empty()) return Fail("spec.names.plural: is required");
  if (spec["scope"].str() != "Namespaced" && spec["scope"].str() != "Cluster") {
    return Fail("spec.scope: must be Namespaced or Cluster");
  }
  if (spec["versions"].items().empty()) return Fail("spec.versions: needs at least one version");
  for (const Value& version : spec["versions"].items()) {
    if (version["name"].str().empty()) return Fail("spec.versions: each needs a name");
  }
  return {};
}

Resource ResourceOf(const Value& spec, const Value& version) {
  Resource resource{.api_version = fmt::format("{}/{}", spec["group"].str(), version["name"].str()),
                    .kind = std::string(spec["names"]["kind"].str()),
                    .plural = std::string(spec["names"]["plural"].str()),
                    .namespaced = spec["scope"].str() == "Namespaced",
                    .has_status = version["subresources"]["status"].is_object(),
                    .has_scale = version["subresources"]["scale"].is_object()};
  for (const Value& name : spec["names"]["shortNames"].items()) {
    resource.short_names.emplace_back(name.str());
  }
  return resource;
}

// Shared, so that the types of a CRD that is added again and again do not pile up.
const Type* TypeFor(const Value& schema, std::vector<std::shared_ptr<const CrdTypes>>& known) {
  for (const auto& types : known) {
    if (types->schema() == schema) return types->root();
  }
  return known.emplace_back(std::make_shared<CrdTypes>(schema))->root();
}

}  // namespace

const Catalog& Catalog::Builtin() {
  static const Catalog* const builtin = [] {
    auto* catalog = new Catalog();
    for (const KindInfo& kind : BuiltinTable::Get().kinds()) {
      catalog->kinds_.emplace(kind.resource.ref(), kind);
    }
    return catalog;
  }();
  return *builtin;
}

const KindInfo* Catalog::Find(const KindRef& kind) const {
  const auto found = kinds_.find(kind);
  return found != kinds_.end() ? &found->second : nullptr;
}

const Type* Catalog::FindType(const KindRef& kind) const {
  const KindInfo* info = Find(kind);
  return info != nullptr ? info->type : nullptr;
}

const Resource* Catalog::FindResource(const KindRef& kind) const {
  const KindInfo* info = Find(kind);
  return info != nullptr ? &info->resource : nullptr;
}

std::vector<std::string> Catalog::ApiVersions() const {
  std::vector<std::string> versions;
  for (const auto& [kind, info] : kinds_) {
    if (versions.empty() || versions.back() != kind.api_version) {
      versions.push_back(kind.api_version);
    }
  }
  std::ranges::sort(versions, {}, PreferenceOf);
  return versions;
}

std::vector<Resource> Catalog::ResourcesOf(std::string_view api_version) const {
  std::vector<Resource> resources;
  for (const auto& [kind, info] : kinds_) {
    if (kind.api_version == api_version) resources.push_back(info.resource);
  }
  return resources;
}

Result<> Catalog::AddCrd(const Value& crd) {
  const Value& spec = crd["spec"];
  KSTAGE_TRY(CheckCrd(spec));
  for (const auto& [kind, info] : kinds_) {
    if (info.builtin && kind.kind == spec["names"]["kind"].str() &&
        GroupOf(kind.api_version) == spec["group"].str()) {
      return Fail("spec.names.kind: {} is built in", kind.ToString());
    }
  }
  RemoveCrd(crd);
  for (const Value& version : spec["versions"].items()) {
    if (!version["served"].boolean()) continue;
    const Resource resource = ResourceOf(spec, version);
    KindInfo& info =
        kinds_[resource.ref()] = {.resource = resource,
                                  .type = TypeFor(version["schema"]["openAPIV3Schema"], crd_types_),
                                  .scale_paths = version["subresources"]["scale"],
                                  .definition = spec,
                                  .version = version};
    for (const Value& name : spec["names"]["categories"].items())
      info.categories.emplace_back(name.str());
  }
  return {};
}

void Catalog::RemoveCrd(const Value& crd) {
  std::erase_if(kinds_, [&spec = crd["spec"]](const auto& entry) {
    return !entry.second.builtin && entry.first.kind == spec["names"]["kind"].str() &&
           GroupOf(entry.first.api_version) == spec["group"].str();
  });
}

void Catalog::AddSchemaless(Resource resource) {
  const KindRef kind = resource.ref();
  kinds_.try_emplace(kind,
                     KindInfo{.resource = std::move(resource), .type = TypeFor({}, crd_types_)});
}

std::string GuessPlural(std::string_view kind) {
  const std::string word = absl::AsciiStrToLower(kind);
  if (word.size() > 1 && word.ends_with('y') &&
      !std::string_view("aeiou").contains(word[word.size() - 2])) {
    return word.substr(0, word.size() - 1) + "ies";
  }
  const bool hisses =
      word.ends_with('s') || word.ends_with('x') || word.ends_with("ch") || word.ends_with("sh");
  return word + (hisses ? "es" : "s");
}

}  // namespace kstage::schema
