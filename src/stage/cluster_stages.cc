#include "stage/cluster_stages.h"

#include <algorithm>
#include <utility>

#include "base/log.h"
#include "schema/catalog.h"
#include "value/json.h"

namespace kstage::stage {
namespace {

constexpr std::string_view kCondition = "kstage.dev/Working";
constexpr std::string_view kInstallHint = "kstage manifests --crds | kubectl apply -f -";

bool KeepsOurFields(const Value& crd) {
  return std::ranges::any_of(crd["spec"]["versions"].items(), [](const Value& version) {
    const Value* schema = &version["schema"]["openAPIV3Schema"];
    for (const std::string_view field : {"spec", "selector", "matchExtraResources"}) {
      if (!(*schema)["properties"].has(field)) {
        return (*schema)["x-kubernetes-preserve-unknown-fields"].boolean();
      }
      schema = &(*schema)["properties"][field];
    }
    return true;
  });
}

// The fields that KWOK's CRD lacks, which were applied and are not there.
std::vector<std::string> LostFields(const Value& object) {
  const Value applied =
      ParseJson(ObjectView(object)
                    .annotations()["kubectl.kubernetes.io/last-applied-configuration"]
                    .str())
          .value_or(Value());
  std::vector<std::string> lost;
  const auto compare = [&](const Value& written, const Value& stored, std::string_view path,
                           std::initializer_list<std::string_view> fields) {
    for (const std::string_view field : fields) {
      if (!written[field].is_null() && !stored.has(field))
        lost.push_back(fmt::format("{}.{}", path, field));
    }
  };
  compare(applied["spec"], object["spec"], "spec",
          {"lane", "priority", "variables", "definitions"});
  compare(applied["spec"]["selector"], object["spec"]["selector"], "spec.selector",
          {"matchExtraResources", "matchCEL"});
  return lost;
}

}  // namespace

ClusterStages::ClusterStages(Runtime& runtime, StageEngine& engine, CompileOptions options,
                             Observer* observer, Handler on_stages)
    : runtime_(runtime),
      engine_(engine),
      options_(std::move(options)),
      observer_(observer),
      on_stages_(std::move(on_stages)),
      controller_(runtime, "stage status", Priority::kNormal,
                  std::bind_front(&ClusterStages::UpdateStatus, this)),
      objects_(runtime.cache().Open(kStageKind),
               {.on_change = [this](auto&&...) { ReloadSoon(); },
                .on_state =
                    [this] {
                      if (objects_->state() == Collection::State::kUnavailable) {
                        Log(LogLevel::kWarning, "no Stages are read from the cluster for now: {}",
                            objects_->problem());
                        crd_ = Crd::kUnseen;
                      }
                      ReloadSoon();
                    }}) {
  engine_.set_on_health([this](const std::string& name) { controller_.Wake({"", name}); });
}

ClusterStages::~ClusterStages() { engine_.set_on_health(nullptr); }

void ClusterStages::ReloadSoon() {
  if (std::exchange(reloading_, true)) return;
  runtime_.executor().Post(lifetime_.Guard([this] { Reload(); }));
}

void ClusterStages::InspectCrd() {
  crd_ = Crd::kAsked;
  const Resource* crds = schema::Catalog::Builtin().FindResource(
      {"apiextensions.k8s.io/v1", "CustomResourceDefinition"});
  runtime_.cluster().Send(
      {.resource = std::make_shared<const Resource>(*crds), .name = "stages.kwok.x-k8s.io"},
      lifetime_.Guard([this](const ApiResult<Value>& crd) {
        crd_ = Crd::kInspected;
        if (crd && !KeepsOurFields(*crd)) {
          Log(LogLevel::kWarning,
              "the cluster has KWOK's Stage CRD, which drops matchExtraResources, matchCEL, "
              "variables, lane and priority; to use them, run: {}",
              kInstallHint);
        }
        ReloadSoon();
      }));
}

void ClusterStages::Reload() {
  reloading_ = false;
  if (objects_->state() == Collection::State::kSyncing || crd_ == Crd::kAsked) return;
  if (objects_->synced() && crd_ == Crd::kUnseen) return InspectCrd();

  std::map<std::string, Known> old = std::exchange(known_, {});
  std::vector<StagePtr> stages;
  for (const ObjectKey& key : objects_->Keys()) {
    const Value& object = objects_->Find(key);
    const std::string name(key.name.str());
    Known& known = known_[name] = std::move(old[name]);
    if (known.uid != ObjectView(object).uid() || known.spec != object["spec"]) known = Load(object);
    if (known.stage) stages.push_back(known.stage);
    controller_.Wake(key);
  }
  loaded_ = true;
  on_stages_(stages);
}

ClusterStages::Known ClusterStages::Load(const Value& object) const {
  Known known{.uid = ObjectView(object).uid(), .spec = object["spec"]};
  const Document document(object);
  Diagnostics diagnostics;
  known.stage = Compile(document, options_, diagnostics);
  // Under our own CRD too, since the Stage may have been applied before that was installed.
  for (const std::string& field : LostFields(object)) {
    known.stage = nullptr;
    diagnostics.push_back(
        {.location = {.file = field},
         .message = fmt::format("this field of {} was applied, but the CRD has dropped it",
                                document.Describe()),
         .hint = fmt::format("run \"{}\", then apply the Stage again", kInstallHint)});
  }
  for (const Diagnostic& diagnostic : Readable(diagnostics)) {
    if (diagnostic.severity == Diagnostic::Severity::kWarning) {
      Log(LogLevel::kWarning, "{}", diagnostic.Summary());
    } else {
      known.errors += (known.errors.empty() ? "" : "\n") + diagnostic.Summary();
    }
  }
  if (!known.stage) {
    Log(LogLevel::kError, "{} is disabled: {}", document.Describe(), known.errors);
    if (observer_ != nullptr) {
      observer_->OnProblem({Problem::Kind::kInvalid, document.name(), known.errors});
    }
  }
  return known;
}

Plan ClusterStages::UpdateStatus(const Visit& visit) {
  const Value& object = objects_->Find(visit.key);
  const auto known = known_.find(std::string(visit.key.name.str()));
  if (object.is_null() || known == known_.end() || known->second.spec != object["spec"]) return {};
  Health health{"Invalid", known->second.errors};
  if (known->second.stage) {
    const ActiveStage* active = engine_.Find(known->first);
    health = active != nullptr ? active->health() : Health();
  }
  const ObjectView view(object);
  const ConditionView shown = view.condition(kCondition);
  if (health == Health{std::string(shown.reason()), std::string(shown.message())}) return {};
  Value conditions = WithoutCondition(view.conditions(), kCondition);
  if (!health.reason.empty()) {
    conditions =
        conditions.Appended(Condition{kCondition, false, health.reason, health.message}.Since(
            runtime_.executor().Now()));
  }
  const Value patch =
      Value().WithPath({"status", "conditions"}, conditions.empty() ? Value() : conditions);
  return {.writes = {Write::GuardedPatch(object, patch, "status")}};
}

}  // namespace kstage::stage
