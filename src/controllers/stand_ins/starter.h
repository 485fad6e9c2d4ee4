#pragma once

#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runtime/controller.h"
#include "runtime/trigger.h"

namespace kstage::stand_ins {

// Waits for a first piece of work, then for the caches to fill, and then starts some controllers.
// Until there is work, the kinds that they need are not cached.
class Starter {
 public:
  // `start` is called once, when `needs` and the awaited kinds are synced. They stay open.
  Starter(Runtime& runtime, std::string name, std::vector<KindRef> needs,
          std::function<void()> start);

  // An object of this kind is work; with `is_work`, only one of which that holds.
  void Await(const KindRef& kind, std::function<bool(const Value& object)> is_work = nullptr);
  // Says that there is work.
  void Rouse() { controller_.Wake(work_); }
  bool roused() const { return listed_.has_value(); }

 private:
  Plan Reconcile(const Visit& visit);

  Runtime& runtime_;
  std::string name_;
  std::vector<KindRef> needs_;
  std::function<void()> start_;
  const ObjectKey work_{"", "some work"};
  std::vector<std::shared_ptr<Collection>> collections_;
  // One for each awaited kind.
  std::vector<std::function<bool(const ObjectKey&)>> tests_;
  Controller controller_;
  std::list<Trigger> triggers_;
  std::optional<Prerequisites> listed_;
};

// A controller that is made when the first object of `Subject::kKind` appears for which
// `Subject::Concerns` holds, once the kinds of `Subject::Needs()` are synced.
template <typename Subject>
class OnDemand {
 public:
  explicit OnDemand(Runtime& runtime)
      : starter_(runtime, Subject::kKind.kind + " stand-in", Subject::Needs(),
                 [this, &runtime] { subject_.emplace(runtime); }) {
    starter_.Await(Subject::kKind, Subject::Concerns);
  }

 private:
  Starter starter_;
  std::optional<Subject> subject_;
};

}  // namespace kstage::stand_ins
