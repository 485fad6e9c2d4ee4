#include "controllers/stand_ins/stand_ins.h"

#include <optional>
#include <utility>
#include <vector>

#include "controllers/stand_ins/binder.h"
#include "controllers/stand_ins/cron_jobs.h"
#include "controllers/stand_ins/daemon_sets.h"
#include "controllers/stand_ins/deployments.h"
#include "controllers/stand_ins/disruption_budgets.h"
#include "controllers/stand_ins/endpoint_slices.h"
#include "controllers/stand_ins/jobs.h"
#include "controllers/stand_ins/namespace_defaults.h"
#include "controllers/stand_ins/node_taints.h"
#include "controllers/stand_ins/pod_collector.h"
#include "controllers/stand_ins/pod_releaser.h"
#include "controllers/stand_ins/replica_sets.h"
#include "controllers/stand_ins/role_aggregator.h"
#include "controllers/stand_ins/starter.h"
#include "controllers/stand_ins/stateful_sets.h"
#include "controllers/stand_ins/volume_protection.h"

namespace kstage {
namespace stand_ins {
namespace {

// The collections that it opens must be synced already.
class Workloads {
 public:
  Workloads(Runtime& runtime, Cache& cache, Pods& pods, std::shared_ptr<Collection> shapes)
      : pods_(pods),
        shapes_(std::move(shapes)),
        claims_(cache.Open(kPersistentVolumeClaim)),
        revisions_(cache.Open(kControllerRevision)),
        releaser_(runtime, pods_.all,
                  {cache.Open(kReplicaSet), cache.Open(kStatefulSet), cache.Open(kDaemonSet),
                   cache.Open(kJob)},
                  cache.Open(kJob)),
        deployments_(runtime, cache.Open(kDeployment), cache.Open(kReplicaSet), pods_),
        replica_sets_(runtime, cache.Open(kReplicaSet),
                      [this](Turn& turn) { ReconcileReplicaSet(turn, pods_); }),
        stateful_sets_(
            runtime, cache.Open(kStatefulSet),
            [this](Turn& turn) { ReconcileStatefulSet(turn, pods_, revisions_, *claims_); }),
        daemon_sets_(runtime, cache.Open(kDaemonSet),
                     [this](Turn& turn) { ReconcileDaemonSet(turn, pods_, revisions_, shapes_); }),
        jobs_(runtime, cache.Open(kJob), [this](Turn& turn) { ReconcileJob(turn, pods_); }) {}

 private:
  Pods& pods_;
  std::shared_ptr<Collection> shapes_;
  std::shared_ptr<Collection> claims_;
  Revisions revisions_;
  PodReleaser releaser_;
  Deployments deployments_;
  WorkloadController replica_sets_;
  WorkloadController stateful_sets_;
  WorkloadController daemon_sets_;
  WorkloadController jobs_;
};

// The controllers that need every pod.
class Controllers {
 public:
  Controllers(Runtime& runtime, const StandInRoles& roles)
      : pods_(roles.controller_manager ? std::make_unique<Pods>(runtime, runtime.cache().Open(kPod))
                                       : nullptr),
        shapes_(
            runtime, "node shapes", runtime.cache().Open(kNode),
            [](const Value& node, const Visit&) { return Derived::Entry{NodeShape::Of(node)}; },
            NodeShape::Of) {
    if (pods_) workloads_.emplace(runtime, runtime.cache(), *pods_, shapes_.collection());
    if (roles.scheduler) binder_.emplace(runtime, shapes_.collection(), runtime.cache().Open(kPod));
  }

 private:
  std::unique_ptr<Pods> pods_;
  Derived shapes_;
  std::optional<Workloads> workloads_;
  std::optional<Binder> binder_;
};

// These three would work on any cluster.
struct MoreKinds {
  explicit MoreKinds(Runtime& runtime) : budgets(runtime), cron_jobs(runtime), slices(runtime) {}

  OnDemand<DisruptionBudgets> budgets;
  OnDemand<CronJobs> cron_jobs;
  OnDemand<EndpointSlices> slices;
};

// The counterparts of what a served cluster's admission adds, asks for, or starts with.
struct Upkeep {
  Upkeep(Runtime& runtime, const StandInRoles& roles)
      : namespaces(runtime, roles.root_authority),
        taints(runtime),
        volumes(runtime),
        roles(runtime) {}

  NamespaceDefaults namespaces;
  NodeTaints taints;
  VolumeProtection volumes;
  RoleAggregator roles;
};

}  // namespace
}  // namespace stand_ins

class StandIns::Parts {
 public:
  Parts(Executor& executor, Cluster& cluster, Metrics& metrics, uint64_t seed, StandInRoles roles)
      : roles_(std::move(roles)),
        runtime_(executor, cluster, metrics, {.seed = seed}),
        starter_(runtime_, "stand-ins", {kNode, kPod, kPersistentVolumeClaim, kControllerRevision},
                 [this] {
                   unbound_pods_.reset();
                   controllers_.emplace(runtime_, roles_);
                 }) {
    if (roles_.controller_manager) {
      for (const KindRef& kind : {kDeployment, kReplicaSet, kStatefulSet, kDaemonSet, kJob})
        starter_.Await(kind);
      collector_.emplace(runtime_, [this] { starter_.Rouse(); });
    }
    if (roles_.controller_manager && roles_.served) {
      upkeep_.emplace(runtime_, roles_);
      more_kinds_.emplace(runtime_);
    }
    if (!roles_.scheduler) return;
    runtime_.discovery().Resolve(kPod, lifetime_.Guard([this](const ApiResult<ResourcePtr>& pods) {
      if (!pods) return Rouse();
      AwaitUnboundPod({.resource = *pods, .field_selector = "spec.nodeName="});
    }));
  }

 private:
  // If anything goes wrong with this, the pods are simply cached.
  void AwaitUnboundPod(const Query& query) {
    runtime_.cluster().List(
        query, 1, "", lifetime_.Guard([this, query](const ApiResult<Page>& page) {
          if (starter_.roused() || !page || !page->items.empty() || !page->continue_token.empty())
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
    if (!starter_.roused()) starter_.Rouse();
  }

  StandInRoles roles_;
  Runtime runtime_;
  stand_ins::Starter starter_;
  std::unique_ptr<Watch> unbound_pods_;
  std::optional<stand_ins::PodCollector> collector_;
  std::optional<stand_ins::Upkeep> upkeep_;
  std::optional<stand_ins::MoreKinds> more_kinds_;
  std::optional<stand_ins::Controllers> controllers_;
  Lifetime lifetime_;
};

StandIns::StandIns(Executor& executor, Cluster& cluster, uint64_t seed, StandInRoles roles)
    : parts_(std::make_unique<Parts>(executor, cluster, metrics_, seed, std::move(roles))) {}

StandIns::~StandIns() = default;

}  // namespace kstage
