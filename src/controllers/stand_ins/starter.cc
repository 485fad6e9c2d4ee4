#include "controllers/stand_ins/starter.h"

#include <algorithm>
#include <utility>

namespace kstage::stand_ins {

Starter::Starter(Runtime& runtime, std::string name, std::vector<KindRef> needs,
                 std::function<void()> start)
    : runtime_(runtime),
      name_(std::move(name)),
      needs_(std::move(needs)),
      start_(std::move(start)),
      controller_(runtime, name_, Priority::kNormal, std::bind_front(&Starter::Reconcile, this)) {}

void Starter::Await(const KindRef& kind, std::function<bool(const Value&)> is_work) {
  const std::shared_ptr<Collection>& objects =
      collections_.emplace_back(runtime_.cache().Open(kind));
  triggers_.emplace_back(controller_, objects);
  tests_.emplace_back([objects, is_work = std::move(is_work)](const ObjectKey& key) {
    const Value& object = objects->Find(key);
    return !object.is_null() && (!is_work || is_work(object));
  });
}

Plan Starter::Reconcile(const Visit& visit) {
  if (!roused()) {
    const auto finds_work = [&](const auto& test) { return test(visit.key); };
    if (visit.key != work_ && std::ranges::none_of(tests_, finds_work)) return {};
    triggers_.clear();
    for (const KindRef& kind : needs_) collections_.push_back(runtime_.cache().Open(kind));
    listed_.emplace("the work of the " + name_, collections_);
  }
  if (start_ && listed_->Met(visit.reader)) std::exchange(start_, nullptr)();
  return {};
}

}  // namespace kstage::stand_ins
