#include "scenario/runner.h"

#include <algorithm>
#include <csignal>
#include <utility>

#include "cluster/client/crd.h"
#include "cluster/client/resource_finder.h"
#include "results/store_feed.h"
#include "scenario/simulation.h"
#include "scenario/sweeper.h"
#include "served/served_cluster.h"

namespace kstage {
namespace {

Outcome FailedToStart(const Scenario& scenario, const Error& error) {
  const Diagnostic failure{.location = scenario.document.Locate(), .message = error.message};
  return {.failure = failure.Summary(), .report = failure.Render()};
}

Result<> Install(Session& client, const Value& crd) {
  const ApiResult<Value> stored = client.Apply(crd.Without("status"));
  if (stored) return {};
  return Fail("cannot install the CRD {}: {}", ObjectView(crd).name(), stored.error().message);
}

// The engine's connections to an embedded cluster: a new one after each crash.
class Connections {
 public:
  Connections(EmbeddedCluster& cluster, FaultPlan plan)
      : cluster_(cluster), plan_(std::move(plan)), current_(cluster.Connect(plan_.faults)) {}

  Cluster& current() { return *current_; }

  void PlanCrashOf(Player& player) {
    if (crashes_ == plan_.crashes.size()) return;
    const FaultPlan::Crash& crash = plan_.crashes[crashes_++];
    current_->CutOffAtWrite(crash.write, crash.cut, [this, &player] {
      const auto crashed = std::exchange(current_, cluster_.Connect(current_->faults()));
      player.RestartEngine(*current_);
      PlanCrashOf(player);
    });
  }

 private:
  EmbeddedCluster& cluster_;
  FaultPlan plan_;
  std::unique_ptr<EmbeddedClient> current_;
  size_t crashes_ = 0;
};

Coverage CoverageOf(const Scenario& scenario, Coverage coverage = {}) {
  coverage.Add(scenario.configuration);
  return coverage;
}

Result<Outcome> TryServed(const Scenario& scenario, uint64_t seed, const gateway::Orders& orders,
                          const results::Sink& record) {
  KSTAGE_ASSIGN(const CertificateAuthority authority, CertificateAuthority::Create("kstage"));
  KSTAGE_ASSIGN(const apiserver::Settings settings, ServerSettingsFrom(authority));
  EventLoop loop;
  KSTAGE_ASSIGN(const auto served, ServedCluster::Listen(loop, {.server = settings}));
  std::optional<results::StoreFeed> feed;
  if (record) feed.emplace(loop, served->cluster(), record, results::StoreFeed::Clock::kReal);
  served->StartStandIns(
      {.root_authority = authority.certificate(), .usage = scenario.configuration.usage});
  const GapSurvey survey(served->cluster(), CoverageOf(scenario, {.served = true}));
  ClientConfig admin{.origin = "the served cluster", .trust = {authority.certificate()}};
  KSTAGE_ASSIGN(admin.server, Url::Parse(served->url()));
  KSTAGE_ASSIGN(admin.credential.identity, authority.IssueClient("kwok-admin", {"system:masters"}));
  const std::unique_ptr<Cluster> connection = served->cluster().ConnectAs("kstage");
  RealRunner runner(loop, *connection);
  runner.AdmitPrograms(loop, std::move(admin));
  Outcome outcome = runner.Run(scenario, seed, orders);
  outcome.gaps = survey.Gaps();
  return outcome;
}

}  // namespace

Outcome RunEmbedded(const Scenario& scenario, const EmbeddedRun& run) {
  Simulation simulation(run.seed);
  std::optional<results::StoreFeed> feed;
  if (run.record) {
    feed.emplace(simulation.executor(), simulation.cluster(), run.record,
                 results::StoreFeed::Clock::kVirtual);
  }
  const std::unique_ptr<Cluster> connection = simulation.cluster().Connect();
  Session client(simulation.executor(), *connection);
  for (const Value& crd : scenario.configuration.crds) {
    const Result<> installed = Install(client, crd);
    if (!installed) return FailedToStart(scenario, installed.error());
  }
  simulation.StartStandIns(scenario.configuration.usage);
  const GapSurvey survey(simulation.cluster(), CoverageOf(scenario));
  Connections engine(simulation.cluster(), run.faults.value_or(FaultPlan()));
  Ledger ledger;
  Player player(
      scenario, simulation.executor(), *connection, engine.current(), ledger,
      {.venue = run.faults ? Venue::kUnderFaults : Venue::kEmbedded,
       .seed = run.seed,
       .objections = std::bind_front(&EmbeddedCluster::Objections, &simulation.cluster())});
  engine.PlanCrashOf(player);
  Outcome outcome = player.Play();
  outcome.gaps = survey.Gaps();
  return outcome;
}

Outcome RunServed(const Scenario& scenario, uint64_t seed, const gateway::Orders& orders,
                  const results::Sink& record) {
  Result<Outcome> outcome = TryServed(scenario, seed, orders, record);
  return outcome ? *std::move(outcome) : FailedToStart(scenario, outcome.error());
}

void RealRunner::AdmitPrograms(EventLoop& loop, ClientConfig cluster) {
  programs_ = {&loop, std::move(cluster)};
  // So that the end of a command is noticed at once.
  loop.OnSignal(SIGCHLD, [] {});
}

Outcome RealRunner::Run(const Scenario& scenario, uint64_t seed, const gateway::Orders& orders) {
  if (const Result<> cleaned = CleanUp(); !cleaned) {
    return FailedToStart(scenario,
                         {"the run before this one has left objects: " + cleaned.error().message});
  }
  const Result<> installed = InstallCrds(scenario.configuration.crds);
  if (!installed) return FailedToStart(scenario, installed.error());
  if (programs_) programs_->orders = orders;
  Player player(
      scenario, executor_, cluster_, cluster_, ledger_.emplace(departed_),
      {.venue = Venue::kReal, .seed = seed, .interrupted = interrupted_, .programs = programs_});
  Outcome outcome = player.Play();
  player.Stop();
  return outcome;
}

Result<std::vector<KindRef>> RealRunner::ServedKinds() {
  Session session(executor_, cluster_, {.retries = Retries::kWhenTransient});
  KSTAGE_ASSIGN(const std::vector<ResourcePtr> resources, ResourceFinder(session).All());
  std::vector<KindRef> kinds;
  kinds.reserve(resources.size());
  for (const ResourcePtr& resource : resources) kinds.push_back(resource->ref());
  return kinds;
}

Result<> RealRunner::CleanUp() {
  if (!ledger_) return {};
  Result<> swept = Sweep(executor_, cluster_, *ledger_);
  for (const Ledger::Entry& entry : ledger_->Belongings()) departed_.insert(entry.uid);
  ledger_.reset();
  return swept;
}

Result<> RealRunner::Finish() {
  const Result<> objects = CleanUp();
  const Result<> crds = InstallCrds({});
  return objects ? crds : objects;
}

// Of those that we have installed, only these are left. The cluster's own are used as they are.
Result<> RealRunner::InstallCrds(const std::vector<Value>& crds) {
  for (auto installed = crds_.begin(); installed != crds_.end();) {
    if (std::ranges::contains(crds, installed->second.manifest)) {
      ++installed;
      continue;
    }
    KSTAGE_TRY(Sweep(executor_, cluster_, installed->second.ledger));
    installed = crds_.erase(installed);
  }
  Session client(executor_, cluster_);
  for (const Value& crd : crds) {
    const ApiResult<Value> there = client.Get(kCrd, ObjectKey::Of(crd));
    if (!there) return Fail("cannot read CRDs: {}", there.error().message);
    if (!there->is_null()) continue;
    InstalledCrd& installed = crds_[std::string(ObjectView(crd).name())];
    installed.manifest = crd;
    Fence fence(executor_, cluster_, installed.ledger);
    Session fenced(executor_, fence);
    KSTAGE_TRY(Install(fenced, crd));
  }
  for (const auto& [name, installed] : crds_) {
    KSTAGE_TRY(AwaitServed(client, installed.manifest, Served::kListable));
  }
  return {};
}

}  // namespace kstage
