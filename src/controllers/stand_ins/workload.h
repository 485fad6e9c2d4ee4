#pragma once

#include <absl/container/flat_hash_map.h>

#include <any>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "controllers/stand_ins/family.h"
#include "controllers/stand_ins/label_index.h"
#include "kube/workload.h"
#include "runtime/controller.h"
#include "runtime/derived.h"
#include "runtime/index.h"
#include "runtime/totals.h"
#include "runtime/trigger.h"

// What the controllers of all workload kinds have in common.
namespace kstage::stand_ins {

// Objects of one kind that have no controller, by namespace and label.
class Orphans {
 public:
  explicit Orphans(std::shared_ptr<Collection> collection);

  // The writes by which `owner` takes the orphans that it selects and, if given, `wants`.
  std::vector<Write> Adoptions(WorkloadView owner, Reader& reader,
                               const std::function<bool(std::string_view name)>& wants = nullptr);

 private:
  std::shared_ptr<Collection> collection_;
  LabelIndex index_;
};

// The pods of the cluster, as workloads see them.
struct Pods {
  Pods(Runtime& runtime, const std::shared_ptr<Collection>& pods);

  // The reader is woken when a pod joins or leaves, or its facts change. Valid until then.
  const Family& FamilyOf(ObjectView owner, Reader& reader) {
    return families.Lookup(PodFacts::FamilyUnder(owner), reader);
  }

  std::shared_ptr<Collection> all;
  // The packed PodFacts of each pod that has a controller.
  Derived facts;
  Totals<Family> families;
  Orphans orphans;
};

// One reconciliation of a workload: what it reads, and the plan that it makes.
class Turn {
 public:
  // What is kept from one turn of a workload to the next, for as long as it exists.
  struct Memory {
    Value uid;
    // It has made `made` pods of this generation in the time that ends at `until`.
    Value generation;
    Time until;
    int64_t made = 0;
    std::any own;
  };

  Turn(const Value& object, Reader& reader, Time now, Memory& memory)
      : object(object), view(object), reader(reader), now(now), memory_(memory) {}

  // The reconciler's own part of that memory.
  template <typename T>
  T& Remembered() {
    if (!memory_.own.has_value()) memory_.own = T();
    return std::any_cast<T&>(memory_.own);
  }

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

  Plan TakePlan() { return std::move(plan_); }

  const Value& object;
  const WorkloadView view;
  Reader& reader;
  const Time now;

 private:
  Memory& memory_;
  Duration min_ready_ = view.min_ready();
  Plan plan_;
};

// Gives each object of a synced collection a turn at the start, and whenever it changes.
class WorkloadController {
 public:
  WorkloadController(Runtime& runtime, std::shared_ptr<Collection> workloads,
                     std::function<void(Turn&)> reconciler);

 private:
  Plan Reconcile(const Visit& visit);

  Runtime& runtime_;
  std::function<void(Turn&)> reconciler_;
  std::shared_ptr<Collection> workloads_;
  absl::flat_hash_map<ObjectKey, Turn::Memory> memories_;
  Controller controller_;
  Trigger trigger_;
};

// Files objects under the UID of their controller.
Index::Definition ByController();
// Takes the reference to its controller off an object.
Write Release(const Value& object);

// An object of this kind that `owner` controls, in its namespace.
Value NewDependent(const Value& owner, const KindRef& kind, const Value& metadata);
// A pod whose name is to be generated from its owner's.
Value NewPod(const Value& owner, PodView pod_template);

// The members of both; those of `top` win.
Value Merged(Value base, const Value& top);
// The merge patch that turns the flat map `before` into `after`.
Value Replacement(const Value& before, Value after);
// A word for a template, such that PREFIX-WORD names nothing in `taken`.
std::string FreshHash(const Value& pod_template, const ObjectKey& prefix, const Collection& taken);

}  // namespace kstage::stand_ins
