#include "explain/object_finder.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "base/log.h"
#include "base/text.h"
#include "cluster/client/resource_finder.h"
#include "cluster/client/session.h"

namespace kstage {
namespace {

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

Result<Value> FindObject(Engine& engine, const ObjectReference& reference) {
  std::vector<std::string> api_versions;
  for (const auto& [name, active] : engine.stages().stages())
    api_versions.push_back(active->stage().kind.api_version);
  Session session(engine.runtime().executor(), engine.runtime().cluster());
  KSTAGE_ASSIGN(const ResourcePtr resource,
                ResourceFinder(session, std::move(api_versions)).Find(reference.kind, "kind"));
  const ObjectKey key(resource->namespaced ? reference.ns : "", reference.name);
  KSTAGE_ASSIGN(Value object, AsResult(session.Get(resource->ref(), key)));
  if (!object.is_null()) return object;
  return Fail("the cluster has no {} {}{}", resource->kind, key.ToString(),
              Nearest(session.List(resource->ref()).value_or(std::vector<Value>()), key));
}

schema::Catalog CatalogFor(Engine& engine, const Value& object) {
  schema::Catalog catalog = schema::Catalog::Builtin();
  const KindRef kind = KindRef::Of(object);
  if (catalog.Find(kind) != nullptr) return catalog;
  Session session(engine.runtime().executor(), engine.runtime().cluster());
  const ApiResult<Value> crd = session.Resolve(kind).and_then([&](const ResourcePtr& resource) {
    return session.Get(kCrd, {"", fmt::format("{}.{}", resource->plural, kind.group())});
  });
  if (!crd)
    Log(LogLevel::kWarning, "the fields of {} are not known: {}", kind.kind, crd.error().message);
  if (crd && !crd->is_null()) std::ignore = catalog.AddCrd(*crd);
  return catalog;
}

}  // namespace kstage
