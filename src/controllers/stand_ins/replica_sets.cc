#include "controllers/stand_ins/replica_sets.h"

namespace kstage::stand_ins {
namespace {

void Scale(Turn& turn, const Family& family) {
  const int64_t wanted = turn.view.replicas();
  if (family.active() > wanted) {
    for (const PodFacts* pod : family.LeastWorth(family.active() - wanted)) turn.DeletePod(*pod);
  } else if (family.active() < wanted) {
    const Value pod = NewPod(turn.object, turn.view.pod_template());
    for (int64_t n = family.active(); n < wanted && turn.MayCreatePod(wanted); ++n) {
      turn.CreatePod(pod);
    }
  }
}

int64_t CountAvailable(Turn& turn, const Family& family) {
  if (turn.view.min_ready() == 0s) return family.ready();
  const auto [fresh, first] = family.ReadyAfter(turn.now - turn.view.min_ready());
  if (fresh > 0) turn.RevisitBy(SaturatingAdd(first, turn.view.min_ready()));
  return family.ready() - fresh;
}

}  // namespace

void ReconcileReplicaSet(Turn& turn, Pods& pods) {
  if (turn.AddAll(pods.orphans.Adoptions(turn.view, turn.reader))) return;
  const Family& family = pods.FamilyOf(turn.view, turn.reader);
  if (!turn.view.terminating()) Scale(turn, family);
  const Value& labels = turn.view.pod_template().labels();
  turn.SetStatus(Value::Object({{"observedGeneration", turn.view.generation()},
                                {"replicas", family.active()},
                                {"fullyLabeledReplicas", family.CountWithLabels(labels)},
                                {"readyReplicas", family.ready()},
                                {"availableReplicas", CountAvailable(turn, family)}}));
}

}  // namespace kstage::stand_ins
