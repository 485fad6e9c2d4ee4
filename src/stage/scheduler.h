#pragma once

#include <absl/container/flat_hash_map.h>

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "runtime/controller.h"
#include "stage/lane.h"

namespace kstage::stage {

// Runs the Stages of one kind on its objects, one Stage on an object at a time.
class Scheduler {
 public:
  using Lanes = std::map<std::string, std::vector<ActiveStage*>>;

  Scheduler(const KindRef& kind, LaneContext context);

  // The Stages must live until the next call. `isolated` says that no Stage reads this kind as a
  // related one, and that none writes another object than its target.
  void SetStages(Lanes lanes, bool isolated);
  // Evaluates every object again, soon.
  void WakeAll();

  const Lanes& lanes() const { return lanes_; }
  const Collection& objects() const { return *objects_; }
  // Null if there is nothing to remember of the object in that lane.
  const Lane* FindLane(const ObjectKey& key, const std::string& lane) const;
  Occasion OccasionFor(const Value& target, Reader& reader) const;

 private:
  // Only objects that have something pending or resting have one.
  struct Target {
    Value uid;
    Duration clock_steps{};  // Those that its lanes have followed.
    std::map<std::string, Lane> lanes;
  };

  Plan Reconcile(const Visit& visit);
  Plan Run(const ObjectKey& key, Target& target, const Occasion& occasion, const Value& cause);
  void Drop(const ObjectKey& key);

  KindRef kind_;
  LaneContext context_;
  Lanes lanes_;
  bool isolated_ = true;
  bool waking_all_ = false;
  absl::flat_hash_map<ObjectKey, Target> targets_;
  Controller controller_;
  Collection::Listener objects_;
  Lifetime lifetime_;
};

}  // namespace kstage::stage
