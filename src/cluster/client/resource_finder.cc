#include "cluster/client/resource_finder.h"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "base/log.h"
#include "base/text.h"

namespace kstage {
namespace {

// Whether the text after a resource's name fits: nothing, a group, or a version and a group.
bool Qualifies(std::string_view qualifier, std::string_view api_version) {
  const std::string_view group = GroupOf(api_version);
  const std::string_view version = api_version.substr(api_version.find('/') + 1);
  return qualifier.empty() || qualifier == group || (group.empty() && qualifier == version) ||
         qualifier == fmt::format("{}.{}", version, group);
}

// In lower case, and without the group.
std::vector<std::string> NamesOf(const Resource& resource) {
  std::vector<std::string> names{absl::AsciiStrToLower(resource.kind), resource.plural};
  names.append_range(resource.short_names);
  return names;
}

void AppendEveryName(const Resource& resource, std::vector<std::string>& names) {
  const std::string_view group = GroupOf(resource.api_version);
  names.append_range(NamesOf(resource));
  if (group.empty()) return;
  for (const std::string& name : NamesOf(resource))
    names.push_back(fmt::format("{}.{}", name, group));
}

}  // namespace

Result<std::vector<std::string>> ResourceFinder::Versions() {
  KSTAGE_ASSIGN(std::vector<std::string> all, AsResult(session_.ApiVersions()));
  all.insert_range(all.begin(), preferred_);
  std::vector<std::string> versions{"v1"};
  for (const std::string& version : all) {
    if (!std::ranges::contains(versions, version)) versions.push_back(version);
  }
  return versions;
}

ApiResult<std::span<const ResourcePtr>> ResourceFinder::ResourcesOf(
    const std::string& api_version) {
  std::vector<ResourcePtr>& resources = resources_[api_version];
  if (resources.empty()) {
    KSTAGE_ASSIGN(resources, session_.Discover(api_version));
  }
  return resources;
}

Result<ResourcePtr> ResourceFinder::Find(std::string_view name, std::string_view noun) {
  KSTAGE_ASSIGN(std::vector<std::string> versions, Versions());
  const std::string wanted = absl::AsciiStrToLower(name);
  const std::string word = wanted.substr(0, wanted.find('.'));
  const std::string qualifier = wanted.substr(std::min(word.size() + 1, wanted.size()));
  const auto qualifies = [&](const std::string& version) { return Qualifies(qualifier, version); };
  // The others are read only for a hint.
  std::ranges::stable_partition(versions, qualifies);
  std::vector<std::string> known;
  std::string hint;
  for (const std::string& version : versions) {
    const auto resources = ResourcesOf(version);
    KSTAGE_TRY(session_.Check());
    // An aggregated API that is down should not hide the others.
    if (!resources && qualifies(version))
      hint = fmt::format("; {} cannot be read: {}", version, resources.error().message);
    for (const ResourcePtr& resource : resources.value_or(std::span<const ResourcePtr>())) {
      if (qualifies(version) && std::ranges::contains(NamesOf(*resource), word)) return resource;
      AppendEveryName(*resource, known);
    }
  }
  const std::vector<std::string_view> words(known.begin(), known.end());
  if (const std::string guess = DidYouMean(wanted, words); !guess.empty()) hint = "; " + guess;
  return Fail("the cluster has no {} \"{}\"{}", noun, name, hint);
}

Result<std::vector<ResourcePtr>> ResourceFinder::All() {
  KSTAGE_ASSIGN(const std::vector<std::string> versions, Versions());
  std::vector<ResourcePtr> all;
  for (const std::string& version : versions) {
    const auto resources = ResourcesOf(version);
    KSTAGE_TRY(session_.Check());
    if (resources) {
      all.append_range(*resources);
    } else {
      Log(LogLevel::kWarning, "{} is left out: {}", version, resources.error().message);
    }
  }
  return all;
}

}  // namespace kstage
