#include "controllers/stand_ins/replica_sets.h"

namespace kstage::stand_ins {
namespace {

void Scale(Turn& turn, const Family& family) {
  const int64_t wanted = turn.spec["replicas"].integer();
  if (family.active() > wanted) {
    for (const PodFacts* pod : family.LeastWorth(family.active() - wanted)) turn.DeletePod(*pod);
  } else if (family.active() < wanted) {
    const Value pod = NewPod(turn.object, turn.spec["template"]);
    for (int64_t n = family.active(); n < wanted && turn.MayCreatePod(wanted); ++n) {
      turn.CreatePod(pod);
    }
  }
}

int64_t CountAvailable(Turn& turn, const Family& family) {
  if (turn.min_ready() == 0s) return family.ready();
  const auto [fresh, first] = family.ReadyAfter(turn.now - turn.min_ready());
  if (fresh > 0) turn.RevisitBy(SaturatingAdd(first, turn.min_ready()));
  return family.ready() - fresh;
}

}  // namespace

void ReconcileReplicaSet(Turn& turn, Pods& pods) {
  if (turn.AddAll(pods.orphans.Adoptions(turn.object, turn.reader))) return;
  const Family& family = pods.families.Of(turn.object, turn.reader);
  if (!turn.view.terminating()) Scale(turn, family);
  const Value& labels = turn.spec["template"]["metadata"]["labels"];
  turn.SetStatus(Value::Object({{"observedGeneration", turn.view.metadata()["generation"]},
                                {"replicas", family.active()},
                                {"fullyLabeledReplicas", family.CountWithLabels(labels)},
                                {"readyReplicas", family.ready()},
                                {"availableReplicas", CountAvailable(turn, family)}}));
}

}  // namespace kstage::stand_ins
