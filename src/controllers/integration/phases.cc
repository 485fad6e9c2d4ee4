#include "controllers/integration/phases.h"

#include "base/version.h"
#include "controllers/integration/dependencies.h"
#include "controllers/integration/manifests.h"
#include "controllers/integration/omissions.h"
#include "controllers/integration/readiness.h"
#include "controllers/integration/status.h"
#include "controllers/integration/traits.h"
#include "kube/names.h"

namespace kstage::camel {
namespace {

constexpr std::string_view kChildRefused = "ChildRefused";

bool IsStarting(std::string_view phase) {
  return phase.empty() || phase == "Waiting For Platform" || phase == "Initialization";
}

// Once it has started, an Integration stays with its platform, or without one.
PlatformView PlatformOf(const Value& integration, const Surroundings& around) {
  const StatusView status = IntegrationView(integration).reported();
  return IsStarting(status.phase())
             ? around.platforms.For(integration, around.reader)
             : around.platforms.Named(integration, status.platform(), around.reader);
}

class Step {
 public:
  Step(const Value& integration, const Surroundings& around)
      : around_(around),
        view_(integration),
        status_(integration, around.now),
        platform_(PlatformOf(integration, around)),
        blueprint_(integration, platform_.spec(), around.settings, [&](std::string_view name) {
          return around.children.Get(kConfigMap, {view_.ns(), name}, around.reader);
        }) {}

  Plan Take() {
    Advance();
    status_.Set("observedGeneration", view_.generation());
    status_.Set("replicas", CountReplicas(around_.pods));
    status_.Set("selector", fmt::format("{}={}", kIntegrationLabel, view_.name()));
    before_status_.append_range(status_.Patch());
    before_status_.append_range(after_status_);
    return {.writes = std::move(before_status_), .revisit = revisit_};
  }

 private:
  void Advance() {
    const std::string_view phase = view_.reported().phase();
    if (IsStarting(phase)) {
      if (!TakePlatform()) return Enter("Waiting For Platform");
      return phase == "Initialization" ? Initialize() : Enter("Initialization");
    }
    if (status_.digest() != blueprint_.digest()) return StartOver();
    if (status_.condition("Ready").reason() == "InitializationFailed") return;
    // The kit that an earlier release ordered for it would not build, or not run.
    if (status_.image().is_null() && !ListsRuntime(status_)) return StartOver();
    if (phase == "Building Kit") return AwaitKit();
    if (phase == "Build Complete") return Release();
    if (phase == "Deploying") return Deploy();
    if (phase != "Running" && phase != "Error") return StartOver();
    if (status_.image().is_null()) return AwaitBetterNews();
    Monitor();
  }

  void Enter(std::string_view phase) { status_.Set("phase", phase); }

  void Report(const Readiness& readiness) {
    status_.SetCondition(readiness.condition);
    if (!readiness.phase.is_null()) Enter(readiness.phase.str());
  }

  void Reject(const Error& error) { Report(Failure("InitializationFailed", error.message)); }

  void StartOver() {
    const Value profile = status_.profile();
    status_.Clear();
    status_.Set("profile", profile);
    status_.Set("digest", blueprint_.digest());
    Enter("Initialization");
  }

  // False if it has to wait.
  bool TakePlatform() {
    constexpr std::string_view kType = "IntegrationPlatformAvailable";
    status_.Set("platform", platform_.name());
    if (platform_.exists()) {
      status_.SetCondition({kType, platform_.ready(), kType,
                            fmt::format("{}/{}", platform_.ns().str(), platform_.name().str())});
      if (!platform_.ready()) return false;
    } else {
      status_.RemoveCondition(kType);
    }
    status_.Set("profile",
                FirstOf({view_.written().profile(), status_.profile(), platform_.spec().profile(),
                         around_.children.knative_served() ? "Knative" : "Kubernetes"}));
    return true;
  }

  void Initialize() {
    const CamelRuntime runtime = around_.settings.RuntimeFrom(
        {blueprint_.traits().camel().runtime(), platform_.spec().runtime()});
    status_.Set("digest", blueprint_.digest());
    status_.Set("version", Version());
    status_.Stamp("lastInitTimestamp");
    if (const Result<> checked = Check(runtime); !checked) return Reject(checked.error());

    status_.Set("runtimeVersion", runtime.version);
    status_.Set("runtimeProvider", runtime.provider);
    status_.Set("dependencies", Dependencies(blueprint_, strategy(), runtime));
    if (const Value& flows = view_.written().flows(); !flows.empty()) {
      status_.Set("generatedSources", Value::Array({SourceOfFlows(flows)}));
    }
    status_.SetCondition(
        {"TraitInfo", true, "TraitConfiguration", DescribeTraits(blueprint_.spec().traits())});
    if (const KitReference kit = blueprint_.named_kit(); kit.exists()) {
      ReferTo({FirstOf({kit.ns(), KitNamespace()}).str(), kit.name().str()});
    }
    status_.Set("image", blueprint_.image());
    NameOmissions();
    Enter(blueprint_.image().is_null() ? "Building Kit" : "Build Complete");
  }

  Result<> Check(const CamelRuntime& runtime) const {
    KSTAGE_TRY(blueprint_.Check(strategy(), around_.children.knative_served()));
    if (!IsLabelValue(runtime.version.str()) || !IsLabelValue(runtime.provider.str())) {
      return Fail(R"(the runtime "{}" "{}" must be fit for labels' values)", runtime.provider.str(),
                  runtime.version.str());
    }
    KSTAGE_TRY(CheckBuildable(blueprint_, strategy(), runtime));
    KSTAGE_TRY(Manifests(blueprint_, strategy(), status_, around_.openshift));
    return {};
  }

  void AwaitKit() {
    const KitView own = OwnKit();
    const KitView best = blueprint_.named_kit().exists() ? own : Best(MatchingKits());
    if (!own.exists() && !blueprint_.named_kit().exists() && OrderMissingKits(best)) return;
    if (best.ready() || own.ready()) {
      Adopt(best.ready() ? best : own);
      status_.Stamp("lastBuildTimestamp");
      return Enter("Build Complete");
    }
    if (own.failed()) return ReportFailed(own);
    if (!own.exists() && best.exists()) ReferTo(best.key());
    const bool missing = !own.exists() && !best.exists();
    DescribeKit(false, missing ? "does not exist" : "is not built yet");
  }

  // Whether it has to wait for one of them. The status names that one before it is created, and it
  // is created last. So after a crash no kit is missing, and none that failed is built again.
  bool OrderMissingKits(const KitView& best) {
    for (const Value& manifest : WantedKits()) {
      if (!around_.kits.Matching(manifest, blueprint_, around_.reader).empty()) continue;
      const Value kit = around_.kits.Named(manifest, around_.reader);
      (best.exists() ? before_status_ : after_status_).push_back(Write::Create(kit));
    }
    if (best.exists()) return false;
    ReferTo(after_status_.back().key);
    DescribeKit(false, IsRefused(after_status_) ? "cannot be made: " + around_.refusal->Describe()
                                                : "is not built yet");
    return true;
  }

  // In Error, because its kit has failed.
  void AwaitBetterNews() {
    const KitView own = OwnKit();
    if (own.failed() && !Best(MatchingKits()).ready()) return ReportFailed(own);
    status_.RemoveCondition("Ready");
    Enter("Building Kit");
  }

  void ReportFailed(const KitView& kit) {
    DescribeKit(false, fmt::format("failed: {}",
                                   kit.failure().empty() ? "no reason given" : kit.failure()));
    Report(Failure("Error", status_.condition("IntegrationKitAvailable").message()));
  }

  void Release() {
    if (!view_.held_after_build()) Enter("Deploying");
  }

  void Deploy() {
    if (KeepChildren(before_status_)) Deployed();
  }

  void Deployed() {
    status_.Stamp("lastDeploymentTimestamp");
    Enter("Running");
  }

  // The status goes first, so that a child which the server refuses does not hold up the count.
  void Monitor() {
    if (blueprint_.image().is_null()) {
      const KitView own = OwnKit();
      const KitView best = Best(MatchingKits());
      const bool better =
          best.ready() && best.priority() > (own.exists() ? own.priority() : kJvmPriority);
      if (better || own.ready()) Adopt(better ? best : own);
    }
    NameOmissions();
    if (!KeepChildren(after_status_)) return;
    if (WasRefused()) Deployed();
    const Value& workload =
        around_.children.Get(WorkloadKind(strategy()), view_.key(), around_.reader);
    Report(JudgeReadiness(blueprint_, strategy(), workload, around_.pods, around_.jobs));
  }

  // False, with the reason in the status, if they cannot be made.
  bool KeepChildren(std::vector<Write>& writes) {
    const Result<std::vector<Value>> wanted =
        Manifests(blueprint_, strategy(), status_, around_.openshift);
    if (!wanted) {
      Reject(wanted.error());
      return false;
    }
    const Children::Upkeep upkeep = around_.children.Keep(view_, *wanted, around_.reader);
    if (!upkeep.obstacle.empty()) {
      Report(Failure("Error", upkeep.obstacle + " exists, and is not this Integration's"));
      return false;
    }
    if (IsRefused(upkeep.writes)) {
      Report(Failure(kChildRefused, around_.refusal->Describe()));
      if (around_.now < around_.refusal->retry) {
        revisit_ = around_.refusal->retry;
        return false;
      }
    }
    // The status goes on saying that a child is refused until the server has taken them all.
    if (WasRefused() && !upkeep.writes.empty()) {
      after_status_.append_range(upkeep.writes);
      return false;
    }
    writes.append_range(upkeep.writes);
    DescribeChildren();
    return true;
  }

  bool IsRefused(std::span<const Write> writes) const {
    return around_.refusal != nullptr && around_.refusal->IsOfOneAmong(writes);
  }
  bool WasRefused() const { return status_.condition("Ready").reason() == kChildRefused; }

  void NameOmissions() {
    const KitView kit = status_.kit().exists() ? OwnKit() : KitView();
    const std::string omissions = DescribeOmissions(blueprint_, strategy(), status_, kit);
    if (omissions.empty()) return status_.RemoveCondition("LeftOut");
    status_.SetCondition({"LeftOut", true, "NotSupported", omissions});
  }

  void DescribeChildren() {
    const Strategy chosen = strategy();
    const auto describe = [&](bool wanted, std::string_view type, std::string_view reason) {
      if (!wanted) return status_.RemoveCondition(type);
      status_.SetCondition({type, true, reason, view_.name()});
    };
    const bool deployment = chosen == Strategy::kDeployment;
    status_.SetCondition({"DeploymentAvailable", deployment, "DeploymentAvailable",
                          deployment ? view_.name() : "another strategy is in use"});
    describe(chosen == Strategy::kCronJob, "CronJobAvailable", "CronJobAvailableReason");
    describe(chosen == Strategy::kKnative, "KnativeServiceAvailable", "KnativeServiceAvailable");
    describe(chosen != Strategy::kKnative && blueprint_.WantsService(), "ServiceAvailable",
             "ServiceAvailable");
  }

  Strategy strategy() const {
    return blueprint_.ChooseStrategy(status_.profile(), around_.children.knative_served());
  }

  Value KitNamespace() const {
    return FirstOf(
        {status_.kit().ns(), platform_.ns(), around_.settings.operator_namespace, view_.ns()});
  }

  KitView OwnKit() const { return around_.kits.Get(status_.kit().key(), around_.reader); }

  // One for each build mode, by rising priority; none if it names its kit.
  std::vector<Value> WantedKits() const {
    if (blueprint_.named_kit().exists()) return {};
    const Value modes = blueprint_.BuildModes();
    std::vector<Value> kits;
    for (const Value& mode : modes.items())
      kits.push_back(KitManifest(blueprint_, strategy(), status_, mode, KitNamespace()));
    return kits;
  }

  std::vector<KitView> MatchingKits() const {
    std::vector<KitView> kits;
    for (const Value& manifest : WantedKits()) {
      kits.append_range(around_.kits.Matching(manifest, blueprint_, around_.reader));
    }
    return kits;
  }

  void ReferTo(const ObjectKey& kit) {
    status_.Set("integrationKit", KitReference::To(kit.ns, kit.name));
  }

  void DescribeKit(bool available, std::string_view state) {
    status_.SetCondition({"IntegrationKitAvailable", available, "IntegrationKitAvailable",
                          fmt::format("kit {} {}", status_.kit().name().str(), state)});
  }

  // The status keeps all that the pods need of the kit, so that its deletion changes nothing.
  void Adopt(const KitView& kit) {
    ReferTo(kit.key());
    DescribeKit(true, "is ready");
    status_.Set("image", kit.image());
    const Value jvm = Fields({{"classpath", kit.ClassPath()}, {"jar", kit.Runner()}});
    status_.Set("traits", Fields({{"quarkus", Fields({{"buildMode", Value::Array({kit.mode()})}})},
                                  {"jvm", jvm}}));
  }

  const Surroundings& around_;
  IntegrationView view_;
  Status status_;
  PlatformView platform_;
  Blueprint blueprint_;
  std::vector<Write> before_status_;
  std::vector<Write> after_status_;
  std::optional<Time> revisit_;
};

}  // namespace

Plan NextStep(const Value& integration, const Surroundings& surroundings) {
  return Step(integration, surroundings).Take();
}

}  // namespace kstage::camel
