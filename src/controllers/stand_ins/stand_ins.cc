#include "controllers/stand_ins/stand_ins.h"

#include <algorithm>
#include <list>
#include <optional>
#include <utility>
#include <vector>

#include "controllers/stand_ins/binder.h"
#include "controllers/stand_ins/daemon_sets.h"
#include "controllers/stand_ins/deployments.h"
#include "controllers/stand_ins/jobs.h"
#include "controllers/stand_ins/pod_collector.h"
#include "controllers/stand_ins/pod_releaser.h"
#include "controllers/stand_ins/replica_sets.h"
#include "controllers/stand_ins/stateful_sets.h"

namespace kstage {
namespace stand_ins {
namespace {

const KindRef kNode{"v1", "Node"};
const KindRef kClaim{"v1", "PersistentVolumeClaim"};
const KindRef kDeployment{"apps/v1", "Deployment"};
const KindRef kReplicaSet{"apps/v1", "ReplicaSet"};
const KindRef kStatefulSet{"apps/v1", "StatefulSet"};
const KindRef kDaemonSet{"apps/v1", "DaemonSet"};
const KindRef kRevision{"apps/v1", "ControllerRevision"};
const KindRef kJob{"batch/v1", "Job"};

// All the controllers. Every collection that they open must be synced already.
class Controllers {
 public:
  Controllers(Runtime& runtime, Cache& cache)
      : pods_(cache.Open(kPod)),
        claims_(cache.Open(kClaim)),
        revisions_(cache.Open(kRevision)),
        releaser_(runtime, pods_,
                  {cache.Open(kReplicaSet), cache.Open(kStatefulSet), cache.Open(kDaemonSet),
                   cache.Open(kJob)},
                  cache.Open(kJob)),
        deployments_(runtime, cache.Open(kDeployment), cache.Open(kReplicaSet), pods_.families),
        replica_sets_(runtime, cache.Open(kReplicaSet),
                      [this](Turn& turn) { ReconcileReplicaSet(turn, pods_); }),
        stateful_sets_(
            runtime, cache.Open(kStatefulSet),
            [this](Turn& turn) { ReconcileStatefulSet(turn, pods_, revisions_, *claims_); }),
        daemon_sets_(runtime, cache.Open(kDaemonSet), cache.Open(kNode), pods_, revisions_),
        jobs_(runtime, cache.Open(kJob), pods_),
        binder_(runtime, cache.Open(kNode), pods_.all),
        collector_(runtime, cache.Open(kNode), pods_.all) {}

  PodCollector& collector() { return collector_; }

 private:
  Pods pods_;
  std::shared_ptr<Collection> claims_;
  Revisions revisions_;
  PodReleaser releaser_;
  Deployments deployments_;
  WorkloadController replica_sets_;
  WorkloadController stateful_sets_;
  DaemonSets daemon_sets_;
  Jobs jobs_;
  Binder binder_;
  PodCollector collector_;
};

}  // namespace
}  // namespace stand_ins

using namespace stand_ins;

// Waits for a first piece of work, then for the caches to fill, and then starts the controllers.
class StandIns::Parts {
 public:
  Parts(Executor& executor, Cluster& cluster, Metrics& metrics, uint64_t seed)
      : runtime_(executor, cluster, metrics, {.seed = seed}) {
    for (const KindRef& kind : {kDeployment, kReplicaSet, kStatefulSet, kDaemonSet, kJob}) {
      Follow(kind, [this](const ObjectKey&, const Value&, const Value&) { Rouse(); });
    }
    Follow(kNode, [this](const ObjectKey& node, const Value&, const Value& after) {
      if (!after.is_null()) return;
      controllers_ ? controllers_->collector().OnNodeDeleted(node) : deleted_nodes_.push_back(node);
      Rouse();
    });
    runtime_.discovery().Resolve(kPod, lifetime_.Guard([this](const ApiResult<ResourcePtr>& pods) {
      pods ? AwaitUnboundPod({.resource = *pods, .field_selector = "spec.nodeName="}) : Rouse();
    }));
  }

 private:
  void Follow(const KindRef& kind, decltype(Collection::Callbacks::on_change) on_change) {
    const auto on_state = [this] {
      runtime_.executor().Post(lifetime_.Guard([this] { StartIfSynced(); }));
    };
    collections_.emplace_back(runtime_.cache().Open(kind),
                              Collection::Callbacks{std::move(on_change), on_state});
  }

  // If anything goes wrong with this, the pods are simply cached.
  void AwaitUnboundPod(const Query& query) {
    runtime_.cluster().List(
        query, 1, "", lifetime_.Guard([this, query](const ApiResult<Page>& page) {
          if (roused_ || !page || !page->items.empty() || !page->continue_token.empty())
            return Rouse();
          unbound_pods_ = runtime_.cluster().StartWatch(
              query, page->resource_version,
              [this](const WatchEvent& event) {
                if (event.type != WatchEvent::Type::kBookmark) Rouse();
              },
              [this](const ApiResult<void>&) { Rouse(); });
        }));
  }

  void Rouse() {
    if (std::exchange(roused_, true)) return;
    runtime_.executor().Post(lifetime_.Guard([this] {
      unbound_pods_.reset();
      for (const KindRef& kind : {kPod, kClaim, kRevision}) Follow(kind, nullptr);
      follows_all_ = true;
    }));
  }

  void StartIfSynced() {
    const auto synced = [](const Collection::Listener& collection) { return collection->synced(); };
    if (controllers_ || !follows_all_ || !std::ranges::all_of(collections_, synced)) return;
    controllers_.emplace(runtime_, runtime_.cache());
    for (const ObjectKey& node : std::exchange(deleted_nodes_, {})) {
      controllers_->collector().OnNodeDeleted(node);
    }
  }

  Runtime runtime_;
  std::list<Collection::Listener> collections_;
  std::unique_ptr<Watch> unbound_pods_;
  std::vector<ObjectKey> deleted_nodes_;
  bool roused_ = false;
  bool follows_all_ = false;
  std::optional<Controllers> controllers_;
  Lifetime lifetime_;
};

StandIns::StandIns(Executor& executor, Cluster& cluster, uint64_t seed)
    : parts_(std::make_unique<Parts>(executor, cluster, metrics_, seed)) {}

StandIns::~StandIns() = default;

}  // namespace kstage
