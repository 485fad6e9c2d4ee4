#include "cli/object_finder.h"

#include <absl/strings/ascii.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "base/text.h"
#include "scenario/blocking_client.h"
#include "schema/catalog.h"

namespace kstage::cli {
namespace {

template <typename T>
Result<T> Await(Executor& executor, const auto& start) {
  const auto answer = std::make_shared<std::optional<ApiResult<T>>>();
  start([answer](ApiResult<T> result) { *answer = std::move(result); });
  executor.RunUntil([&] { return answer->has_value(); }, executor.Now() + 1min);
  const auto result =
      answer->value_or(std::unexpected(ApiError{.message = "the API server does not answer"}));
  if (!result) return Fail("{}", result.error().message);
  return *result;
}

// In lower case, alone and with the group.
std::vector<std::string> NamesOf(const Resource& resource) {
  std::vector<std::string> names = resource.short_names;
  names.insert(names.begin(), {absl::AsciiStrToLower(resource.kind), resource.plural});
  const std::string_view group = GroupOf(resource.api_version);
  for (size_t i = 0, plain = names.size(); i < plain && !group.empty(); ++i) {
    names.push_back(fmt::format("{}.{}", names[i], group));
  }
  return names;
}

Result<Resource> FindResource(Executor& executor, Cluster& cluster, const std::string& word,
                              std::span<const std::string> preferred) {
  KSTAGE_ASSIGN(auto versions, Await<std::vector<std::string>>(executor, [&](auto reply) {
                  cluster.ListApiVersions(std::move(reply));
                }));
  versions.insert(versions.begin(), preferred.begin(), preferred.end());
  versions.insert(versions.begin(), "v1");
  const std::string wanted = absl::AsciiStrToLower(word);
  std::set<std::string> asked;
  std::vector<std::string> known;
  std::string hint;
  for (const std::string& version : versions) {
    if (!asked.insert(version).second) continue;
    const auto resources = Await<std::vector<Resource>>(
        executor, [&](auto reply) { cluster.Discover(version, std::move(reply)); });
    if (!resources)
      hint = fmt::format("; {} cannot be read: {}", version, resources.error().message);
    for (const Resource& resource : resources.value_or(std::vector<Resource>())) {
      const std::vector<std::string> names = NamesOf(resource);
      if (std::ranges::contains(names, wanted)) return resource;
      known.append_range(names);
    }
  }
  const std::vector<std::string_view> words(known.begin(), known.end());
  if (const auto closest = ClosestWord(wanted, words)) {
    hint = fmt::format("; did you mean \"{}\"?", *closest);
  }
  return Fail("the cluster has no kind \"{}\"{}", word, hint);
}

std::string Nearest(const std::vector<Value>& objects, const ObjectKey& wanted) {
  constexpr size_t kMostListed = 5;
  std::vector<std::string_view> names;
  for (const Value& object : objects) {
    const ObjectView view(object);
    if (view.name() == wanted.name.str()) return fmt::format("; did you mean -n {}?", view.ns());
    if (view.ns() == wanted.ns.str()) names.push_back(view.name());
  }
  if (const auto closest = ClosestWord(wanted.name.str(), names)) {
    return fmt::format("; did you mean \"{}\"?", *closest);
  }
  if (names.empty()) return "";
  std::ranges::stable_partition(
      names, [&](std::string_view name) { return name.starts_with(wanted.name.str()); });
  const size_t listed = std::min(names.size(), kMostListed);
  return fmt::format(
      "; it has {}{}", fmt::join(std::span(names).first(listed), ", "),
      listed < names.size() ? fmt::format(" and {} more", names.size() - listed) : "");
}

}  // namespace

Result<Value> FindObject(Executor& executor, Cluster& cluster, const ObjectReference& reference,
                         std::span<const std::string> api_versions) {
  KSTAGE_ASSIGN(const Resource resource,
                FindResource(executor, cluster, reference.kind, api_versions));
  const ObjectKey key(resource.namespaced ? reference.ns : "", reference.name);
  BlockingClient client(executor, cluster);
  const ApiResult<Value> object = client.Get(resource.ref(), key);
  if (!object) return Fail("{}", object.error().message);
  if (!object->is_null()) return *object;
  return Fail("the cluster has no {} {}{}", resource.kind, key.ToString(),
              Nearest(client.List(resource.ref()).value_or(std::vector<Value>()), key));
}

}  // namespace kstage::cli
