#include "explain/write_preview.h"

#include <map>
#include <utility>

#include "explain/difference.h"
#include "patch/patch.h"
#include "runtime/no_op.h"
#include "schema/catalog.h"
#include "schema/normalize.h"
#include "stage/rendering.h"

namespace kstage {
namespace {

using Action = Write::Action;

class PreviewHost final : public stage::Host {
 public:
  explicit PreviewHost(kubelet::Kubelet& kubelet) : kubelet_(kubelet) {}

  void Prepare(const KindRef& /*kind*/) override {}
  bool Manages(const KindRef& /*kind*/, const Value& /*object*/, Reader& /*reader*/) override {
    return true;
  }
  Result<Value> Call(std::string_view function, const Value& target,
                     std::span<const Value> args) override {
    return kubelet_.Preview(function, target, args);
  }

 private:
  kubelet::Kubelet& kubelet_;
};

std::string_view ActionName(Action action) {
  constexpr std::array kNames{"patch", "create", "apply", "delete", "finalizers", "event"};
  return kNames.at(static_cast<size_t>(action));
}

Value ChangesBetween(const Value& before, const Value& after) {
  std::vector<Value> changes;
  for (const FieldChange& change : Difference(before, after)) {
    changes.push_back(
        Value::Object({{"path", change.path}, {"before", change.before}, {"after", change.after}}));
  }
  return Value::Array(changes);
}

Value WithFieldOf(const Value& object, std::string_view field, const Value& source) {
  return source.has(field) ? object.With(field, source[field]) : object.Without(field);
}

// The object as the server would keep it. `notes` gets what it would leave out of the patch.
Result<Value> Patched(const Write& write, const Value& object, const Resource* resource,
                      const schema::Type* type, std::vector<Value>& notes) {
  KSTAGE_ASSIGN(Value after, ApplyPatch(write.patch_type, object, write.body,
                                        schema::Catalog::Builtin().FindType(write.kind)));
  if (type != nullptr) {
    KSTAGE_ASSIGN(const Value whole,
                  schema::Normalize(after, type, object, schema::UnknownFields::kKeep));
    KSTAGE_ASSIGN(after, schema::Normalize(after, type, object));
    for (const FieldChange& dropped : Difference(whole, after)) {
      notes.emplace_back(
          fmt::format("the server drops {}, which a {} lacks", dropped.path, write.kind.kind));
    }
  }
  if (resource == nullptr || !resource->has_status) return after;
  const std::string_view fixed = write.subresource.empty() ? "status" : "spec";
  if (after[fixed] != object[fixed]) {
    notes.emplace_back(fmt::format("the server ignores a change to {} {} \"subresource: status\"",
                                   fixed, write.subresource.empty() ? "without" : "under"));
  }
  return WithFieldOf(after, fixed, object);
}

class Previewer {
 public:
  Previewer(const Cache& cache, const stage::Evaluation& evaluation, const schema::Catalog& catalog)
      : cache_(cache), catalog_(catalog) {
    objects_[{evaluation.stage().kind, ObjectKey::Of(evaluation.target())}] = evaluation.target();
  }

  Value Preview(Write write) {
    const Cache::Entries homes = cache_.Covering(write.kind, write.key.ns.str());
    const Collection* home = homes.empty() ? nullptr : &homes[0]->collection;
    const Resource* resource = home != nullptr
                                   ? home->resource().get()
                                   : schema::Catalog::Builtin().FindResource(write.kind);
    if (resource != nullptr && !resource->namespaced) write.key.ns = "";
    Value& object = objects_[{write.kind, write.key}];
    if (object.is_null() && home != nullptr) object = home->Find(write.key);

    Value result = Effect(write, resource, object)
                       .With("action", ActionName(write.action))
                       .With("object", fmt::format("{} {}", write.kind.kind, write.key.ToString()));
    return write.subresource.empty() ? result : result.With("subresource", write.subresource);
  }

 private:
  // Also brings `object` up to date.
  Value Effect(const Write& write, const Resource* resource, Value& object) const {
    if (write.action == Action::kEvent) {
      return Value::Object({{"event", write.body.Without("component")}});
    }
    if (!object.is_null() && ChangesNothing(write, object)) {
      return Value::Object({{"changesNothing", true}});
    }
    if (write.action == Action::kDelete) return Value::Object();
    std::vector<Value> notes;
    Result<Value> after = write.body;
    Value before = object;
    if (write.action == Action::kFinalizers) {
      after = object.WithPath({"metadata", "finalizers"}, FinalizersAfter(write, object));
    } else if (object.is_null() || (!write.subresource.empty() && write.subresource != "status")) {
      before = {};
      notes.emplace_back("this is all that is sent, as there is nothing cached to compare it with");
    } else {
      after = Patched(write, object, resource, catalog_.FindType(write.kind), notes);
    }
    if (!after) return Value::Object({{"error", after.error().message}});
    if (!before.is_null()) object = *after;
    return Value::Object({{"changes", ChangesBetween(before, *after)},
                          {"changesNothing", !notes.empty() && before == *after},
                          {"notes", Value::Array(notes)}});
  }

  const Cache& cache_;
  const schema::Catalog& catalog_;
  std::map<std::pair<KindRef, ObjectKey>, Value> objects_;
};

}  // namespace

Result<Value> PreviewWrites(Engine& engine, stage::Evaluation& evaluation, Random random,
                            const schema::Catalog& catalog) {
  PreviewHost host(engine.kubelet());
  KSTAGE_ASSIGN(const std::vector<Write> writes,
                Render(evaluation, {host, engine.stages().start_time(), random}));
  Previewer previewer(engine.runtime().cache(), evaluation, catalog);
  std::vector<Value> previews;
  previews.reserve(writes.size());
  for (const Write& write : writes) previews.push_back(previewer.Preview(write));
  return Value::Array(previews);
}

}  // namespace kstage
