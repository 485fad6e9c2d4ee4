#include "scenario/actor.h"

#include <algorithm>
#include <utility>

#include "cluster/client/crd.h"
#include "scenario/pattern.h"

namespace kstage {
namespace {

using Action = Scenario::Step::Action;

constexpr Duration kLongestAction = 1min;
constexpr Duration kPause = 20ms;

Value Named(std::string_view kind, std::string_view ns, std::string_view name) {
  const Value object = Value::Object({{"apiVersion", "v1"}, {"kind", kind}});
  const Value named = object.WithPath({"metadata", "name"}, name);
  return ns.empty() ? named : named.WithPath({"metadata", "namespace"}, ns);
}

// A server remembers for a moment that an earlier namespace of this name was on its way out.
ApiResult<Value> ApplyPatiently(Executor& executor, Session& client, const Value& manifest) {
  const Time deadline = executor.Now() + 5s;
  while (true) {
    ApiResult<Value> stored = client.Apply(manifest);
    if (stored || !stored.error().message.contains("being terminated") ||
        executor.Now() > deadline) {
      return stored;
    }
    executor.RunFor(kPause);
  }
}

template <typename T>
Result<T> Doing(std::string_view verb, const Value& object, ApiResult<T> result) {
  if (result) return *std::move(result);
  return Fail("cannot {} {}: {}", verb, ObjectView(object).Describe(), result.error().message);
}

}  // namespace

Result<std::vector<Value>> Actor::Perform(const Scenario::Step& step) {
  std::vector<Value> objects = step.manifests;
  if (step.action != Action::kApply) {
    KSTAGE_ASSIGN(objects, Select(client_, step.objects));
  }
  for (Value& object : objects) {
    KSTAGE_ASSIGN(object, step.action == Action::kApply   ? Apply(object)
                          : step.action == Action::kPatch ? Patch(step, object)
                                                          : Delete(object));
  }
  for (const Value& object : objects)
    KSTAGE_TRY(AwaitHistory(object, step.action == Action::kDelete));
  // The answer to a delete may not be a version of its own.
  if (step.action == Action::kDelete) objects.clear();
  return objects;
}

Result<> Actor::CatchUp(const std::set<KindRef>& kinds, Session& onlooker, const Ledger& ledger) {
  prepared_.clear();
  for (const KindRef& kind : kinds) history_.Follow(kind);
  executor_.RunUntil([&] { return history_.ready(); }, executor_.Now() + kLongestAction);
  for (const KindRef& kind : kinds) {
    if (!history_.ProblemWith(kind).empty()) continue;
    absl::flat_hash_map<Value, Value> gone;
    for (const auto& [key, versions] : history_.Of(kind)) {
      const Value& object = versions.back().object;
      if (!object.is_null()) gone[ObjectView(object).uid()] = object;
    }
    const ApiResult<std::vector<Value>> there = onlooker.List(kind);
    // The kind may have been removed.
    if (!there && there.error().code != 404) return Fail("{}", there.error().message);
    for (const Value& object : there.value_or(std::vector<Value>())) {
      gone.erase(ObjectView(object).uid());
      // An old namespace comes into sight when it is first used, with no event.
      const Ledger::Entry* entry =
          ledger.Find({kind.api_version, kind.kind}, ObjectKey::Of(object));
      if (entry != nullptr && entry->standing != Ledger::Standing::kForeign)
        KSTAGE_TRY(AwaitHistory(object, false));
    }
    const auto knows = [&](const auto& entry) {
      return history_.Latest(kind, entry.second).is_null();
    };
    gone.erase(Value());
    if (!executor_.RunUntil([&] { return std::ranges::all_of(gone, knows); },
                            executor_.Now() + kLongestAction))
      return Fail("objects of the kind {} were removed, but no watch tells of it", kind.kind);
  }
  return {};
}

Result<std::vector<Value>> Select(Session& session, const ObjectQuery& objects) {
  ApiResult<std::vector<Value>> found = session.List(objects.kind, objects.ns);
  if (!found) return Fail("{}", found.error().message);
  std::erase_if(*found, [&](const Value& object) { return !objects.Selects(object); });
  if (found->empty()) return Fail("there is no {}", objects.Describe());
  return *std::move(found);
}

Result<Value> Actor::Apply(Value manifest) {
  // A dump has these, and the server gives its own.
  for (const std::string_view field : {"resourceVersion", "uid", "managedFields"}) {
    manifest = manifest.WithoutPath({"metadata", field});
  }
  const KindRef kind = KindRef::Of(manifest);
  KSTAGE_ASSIGN(const ResourcePtr resource, Doing("apply", manifest, client_.Resolve(kind)));
  const bool is_crd = kind == kCrd;
  if (resource->namespaced) {
    const std::string_view ns = ObjectView(manifest).ns();
    KSTAGE_TRY(PrepareNamespace(ns.empty() ? "default" : std::string(ns)));
  }
  KSTAGE_ASSIGN(manifest, WithOwnerUids(manifest));
  ApiResult<Value> stored = ApplyPatiently(executor_, client_, manifest);
  // The cluster's own CRD is used as it is, and so is a namespace that has all that is asked.
  if (!stored && stored.error().code == 403 && (is_crd || kind == kNamespace)) {
    const Value there = client_.Get(kind, ObjectKey::Of(manifest)).value_or(Value());
    if (!there.is_null() && (is_crd || MatchesPattern(manifest, there))) stored = there;
  }
  KSTAGE_ASSIGN(Value object, Doing("apply", manifest, std::move(stored)));
  if (kind == kNamespace) KSTAGE_TRY(PrepareNamespace(std::string(ObjectView(object).name())));
  if (is_crd) {
    KSTAGE_TRY(AwaitServed(client_, object, Served::kListable));
    for (const KindRef& served : KindsOfCrd(object)) history_.Follow(served);
  }
  return object;
}

Result<> Actor::PrepareNamespace(const std::string& name) {
  if (!prepared_.insert(name).second) return {};
  const Value ns = Named("Namespace", "", name);
  KSTAGE_ASSIGN(const Value there, Doing("read", ns, client_.Get(KindRef::Of(ns), {"", name})));
  if (there.is_null()) KSTAGE_TRY(Doing("create", ns, client_.Apply(ns)));
  // It is refused if a controller manager has made it, and a pod will tell of any other failure.
  if (needs_accounts_) {
    std::ignore = ApplyPatiently(executor_, client_, Named("ServiceAccount", name, "default"));
  }
  return {};
}

Result<Value> Actor::WithOwnerUids(const Value& manifest) {
  const ObjectView view(manifest);
  if (view.owners().empty()) return manifest;
  std::vector<Value> references(std::from_range, view.owners());
  for (Value& reference : references) {
    if (reference.has("uid")) continue;
    KSTAGE_ASSIGN(const Value owner,
                  Doing("find the owner of", manifest,
                        client_.Get(KindRef::Of(reference), {view.ns(), reference["name"].str()})));
    if (owner.is_null()) {
      return Fail("there is no {} \"{}\" to own {}", reference["kind"].str(),
                  reference["name"].str(), view.Describe());
    }
    reference = reference.With("uid", ObjectView(owner).uid());
  }
  return manifest.WithPath({"metadata", "ownerReferences"}, Value::Array(references));
}

Result<Value> Actor::Patch(const Scenario::Step& step, const Value& object) {
  KSTAGE_ASSIGN(const Value answer,
                Doing("patch", object,
                      client_.Patch(step.objects.kind, ObjectKey::Of(object), step.patch,
                                    step.patch_type, step.subresource)));
  // The answer may be of another kind, such as a Scale.
  return object.WithPath({"metadata", "resourceVersion"}, ObjectView(answer).resource_version());
}

Result<Value> Actor::Delete(const Value& object) {
  // As kubectl does. The API's own default would leave the pods of a Job behind.
  const Value options = Value::Object({{"propagationPolicy", "Background"}});
  const ApiResult<Value> answer =
      client_.Delete(KindRef::Of(object), ObjectKey::Of(object), options);
  if (answer || answer.error().code != 404) KSTAGE_TRY(Doing("delete", object, answer));
  if (KindRef::Of(object) == kNamespace) prepared_.erase(std::string(ObjectView(object).name()));
  return object;
}

Result<> Actor::AwaitHistory(const Value& object, bool deleted) {
  const KindRef kind = KindRef::Of(object);
  const auto arrived = [&] {
    const Value& latest = history_.Latest(kind, object);
    return history_.HasReached(kind, object) &&
           (!deleted || latest.is_null() || ObjectView(latest).terminating());
  };
  if (arrived() || executor_.RunUntil(arrived, executor_.Now() + kLongestAction)) return {};
  const std::string problem = history_.ProblemWith(kind);
  return Fail("the change to {} was made, but no watch tells of it{}",
              ObjectView(object).Describe(), problem.empty() ? "" : ": " + problem);
}

}  // namespace kstage
