#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "controllers/stand_ins/families.h"
#include "runtime/controller.h"
#include "runtime/index.h"

// What the controllers of all workload kinds have in common.
namespace kstage::stand_ins {

// Objects of one kind that have no controller, by namespace and label.
class Orphans {
 public:
  explicit Orphans(std::shared_ptr<Collection> collection);

  // The writes by which `owner` takes the orphans that it selects and, if given, `wants`.
  std::vector<Write> Adoptions(const Value& owner, Reader& reader,
                               const std::function<bool(std::string_view name)>& wants = nullptr);

 private:
  std::shared_ptr<Collection> collection_;
  Index index_;
};

// The pods of the cluster, as workloads see them.
struct Pods {
  explicit Pods(const std::shared_ptr<Collection>& pods)
      : all(pods), families(pods), orphans(pods) {}

  std::shared_ptr<Collection> all;
  Families families;
  Orphans orphans;
};

// One reconciliation of a workload: what it reads, and the plan that it makes.
class Turn {
 public:
  // How many pods a workload has made lately.
  struct Pace {
    Value generation;
    Time until;
    int64_t made = 0;
  };

  Turn(const Value& object, Reader& reader, Time now, Pace& pace)
      : object(object), view(object), spec(object["spec"]), reader(reader), now(now), pace_(pace) {}

  void Add(Write write) { plan_.writes.push_back(std::move(write)); }
  // Returns whether there are any.
  bool AddAll(std::vector<Write> writes);
  void RevisitBy(Time time);
  // Merges fields into the status. That goes first, so that a pod that is refused cannot hold it
  // up.
  void SetStatus(const Value& fields);
  void DeletePod(const PodFacts& pod);
  void CreatePod(const Value& pod);
  // Whether a workload of `size` pods may make one more now; if not, it will be visited again. Pods
  // that fail as soon as they are made would otherwise keep virtual time from ever moving on.
  bool MayCreatePod(int64_t size);

  // Whether the pod has been Ready for minReadySeconds. If it soon will, the workload is revisited.
  bool IsAvailable(const PodFacts& pod);
  Duration min_ready() const { return std::chrono::seconds(spec["minReadySeconds"].integer()); }

  Plan TakePlan() { return std::move(plan_); }

  const Value& object;
  const ObjectView view;
  const Value& spec;
  Reader& reader;
  const Time now;

 private:
  Pace& pace_;
  Plan plan_;
};

// Gives each object of a synced collection a turn at the start, and whenever it changes.
class WorkloadController {
 public:
  WorkloadController(Runtime& runtime, std::shared_ptr<Collection> workloads,
                     std::function<void(Turn&)> reconciler);

  void Wake(const ObjectKey& key) { controller_.Wake(key); }

 private:
  Plan Reconcile(const Visit& visit);

  Runtime& runtime_;
  std::function<void(Turn&)> reconciler_;
  absl::flat_hash_map<ObjectKey, Turn::Pace> paces_;
  Controller controller_;
  Collection::Listener workloads_;
};

// Files objects under the UID of their controller.
Index::Definition ByController();
bool Selects(const Value& owner, const Value& object);
// Takes the reference to its controller off an object.
Write Release(const Value& object);

// An object of this kind that `owner` controls, in its namespace.
Value NewDependent(const Value& owner, const KindRef& kind, const Value& metadata);
// A pod whose name is to be generated from its owner's.
Value NewPod(const Value& owner, const Value& pod_template);
Write Create(const Value& object);

// The members of both; those of `top` win.
Value Merged(Value base, const Value& top);
// The list with `condition` in place of the one of its type, or else at the end.
Value WithCondition(const Value& conditions, const Value& condition);
// A number, or a percentage of `total`.
int64_t Portion(const Value& amount, int64_t total, bool round_up);
// A word for a template, such that PREFIX-WORD names nothing in `taken`.
std::string FreshHash(const Value& pod_template, const ObjectKey& prefix, const Collection& taken);

}  // namespace kstage::stand_ins
