#include "controllers/stand_ins/stand_ins.h"

#include <optional>
#include <utility>
#include <vector>

#include "controllers/stand_ins/autoscalers.h"
#include "controllers/stand_ins/binder.h"
#include "controllers/stand_ins/cron_jobs.h"
#include "controllers/stand_ins/daemon_sets.h"
#include "controllers/stand_ins/deployments.h"
#include "controllers/stand_ins/disruption_budgets.h"
#include "controllers/stand_ins/endpoint_slices.h"
#include "controllers/stand_ins/jobs.h"
#include "controllers/stand_ins/namespace_defaults.h"
#include "controllers/stand_ins/node_taints.h"
#include "controllers/stand_ins/outage_taints.h"
#include "controllers/stand_ins/pod_collector.h"
#include "controllers/stand_ins/pod_releaser.h"
#include "controllers/stand_ins/replica_sets.h"
#include "controllers/stand_ins/role_aggregator.h"
#include "controllers/stand_ins/silent_nodes.h"
#include "controllers/stand_ins/starter.h"
#include "controllers/stand_ins/stateful_sets.h"
#include "controllers/stand_ins/taint_eviction.h"
#include "controllers/stand_ins/volume_binder.h"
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
        jobs_(runtime, cache.Open(kJob), [this](Turn& turn) { ReconcileJob(turn, pods_); }),
        ephemeral_claims_(runtime) {}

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
  EphemeralClaims ephemeral_claims_;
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

class AutoscalersOnDemand {
 public:
  AutoscalersOnDemand(Runtime& runtime, const std::string& version,
                      const kubelet::UsageConfig& usage)
      : kind_{version, "HorizontalPodAutoscaler"},
        starter_(runtime, version + " stand-in", Autoscalers::Needs(),
                 [this, &runtime, &usage] { autoscalers_.emplace(runtime, kind_, usage); }) {
    starter_.Await(kind_);
  }

 private:
  KindRef kind_;
  Starter starter_;
  std::optional<Autoscalers> autoscalers_;
};

struct MoreKinds {
  MoreKinds(Runtime& runtime, const StandInRoles& roles)
      : budgets(runtime),
        cron_jobs(runtime),
        slices(runtime),
        volumes(runtime),
        autoscalers(runtime, "autoscaling/v2", roles.usage) {
    // Only a served cluster shows the objects of one version in the other.
    if (!roles.served) older_autoscalers.emplace(runtime, "autoscaling/v1", roles.usage);
  }

  OnDemand<DisruptionBudgets> budgets;
  OnDemand<CronJobs> cron_jobs;
  OnDemand<EndpointSlices> slices;
  OnDemand<VolumeBinder> volumes;
  AutoscalersOnDemand autoscalers;
  std::optional<AutoscalersOnDemand> older_autoscalers;
};

struct NodeLifecycle {
  NodeLifecycle(Runtime& runtime, const StandInRoles& roles, std::function<void()> on_loss)
      : residents(runtime),
        collector(runtime, residents, std::move(on_loss)),
        silent_nodes(runtime, roles.served),
        taints(runtime),
        eviction(runtime, residents) {}

  Residents residents;
  PodCollector collector;
  SilentNodes silent_nodes;
  OutageTaints taints;
  TaintEviction eviction;
};

std::vector<KindRef> NeedsOfControllers() {
  std::vector<KindRef> kinds = Binder::Needs();
  kinds.append_range(std::vector{kNode, kControllerRevision});
  return kinds;
}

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
        starter_(runtime_, "stand-ins", stand_ins::NeedsOfControllers(), [this] {
          unbound_pods_.reset();
          controllers_.emplace(runtime_, roles_);
        }) {
    if (roles_.controller_manager) {
      for (const KindRef& kind : {kDeployment, kReplicaSet, kStatefulSet, kDaemonSet, kJob})
        starter_.Await(kind);
      nodes_.emplace(runtime_, roles_, [this] { starter_.Rouse(); });
      if (roles_.served) upkeep_.emplace(runtime_, roles_);
      more_kinds_.emplace(runtime_, roles_);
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
  std::optional<stand_ins::NodeLifecycle> nodes_;
  std::optional<stand_ins::Upkeep> upkeep_;
  std::optional<stand_ins::MoreKinds> more_kinds_;
  std::optional<stand_ins::Controllers> controllers_;
  Lifetime lifetime_;
};

StandIns::StandIns(Executor& executor, Cluster& cluster, uint64_t seed, StandInRoles roles)
    : parts_(std::make_unique<Parts>(executor, cluster, metrics_, seed, std::move(roles))) {}

StandIns::~StandIns() = default;

}  // namespace kstage
