#include "engine/engine.h"

#include <algorithm>
#include <utility>

#include "base/log.h"
#include "engine/base_check.h"
#include "engine/controllers.h"

namespace kstage {
namespace {

bool AnyReads(const std::vector<stage::StagePtr>& stages, const KindRef& kind) {
  return std::ranges::any_of(stages, [&](const stage::StagePtr& stage) {
    return stage->kind == kind || std::ranges::any_of(stage->entries, [&](const auto& entry) {
             return entry.kind == kind;
           });
  });
}

}  // namespace

Engine::Engine(Executor& executor, Cluster& cluster, Configuration configuration,
               stage::Observer* observer)
    : options_(configuration.options),
      identity_(configuration.kubelet.identity),
      election_namespace_(configuration.election_namespace),
      runtime_(executor, cluster, metrics_, configuration.runtime),
      kubelet_(runtime_, std::move(configuration.kubelet), std::move(configuration.usage)),
      stages_(runtime_, kubelet_, observer),
      configured_(std::move(configuration.stages)) {
  if (configuration.cluster_stages) {
    const stage::CompileOptions options{.functions = kubelet::TemplateFunctions,
                                        .allow_environment = configuration.trust_cluster_stages};
    cluster_stages_.emplace(runtime_, stages_, options, observer,
                            [this](const std::vector<stage::StagePtr>& stages) {
                              from_cluster_ = stages;
                              UpdateStages();
                            });
  }
  UpdateStages();
  SetControllers(configuration.controllers);
}

void Engine::SetControllers(const std::vector<const ControllerDefinition*>& controllers) {
  std::erase_if(controllers_, [&](const auto& seat) {
    return !std::ranges::contains(controllers, seat.first, &ControllerDefinition::name);
  });
  const ControllerContext context{runtime_, kubelet_, options_};
  for (const ControllerDefinition* controller : controllers) {
    controllers_.try_emplace(controller->name, *controller, context, election_namespace_,
                             identity_);
  }
}

void Engine::SetStages(std::vector<stage::StagePtr> stages) {
  configured_ = std::move(stages);
  UpdateStages();
}

void Engine::UpdateStages() {
  // A Stage in the cluster may be a hold on the others, so none starts before those are known.
  if (cluster_stages_ && !cluster_stages_->loaded()) return;
  std::vector<stage::StagePtr> stages = from_cluster_;
  for (const stage::StagePtr& stage : configured_) {
    const auto replaces = [&](const stage::StagePtr& live) { return live->name == stage->name; };
    if (std::ranges::none_of(from_cluster_, replaces)) stages.push_back(stage);
  }
  stages_.SetStages(stages);
  // Without Stages from the cluster, this was known and said when the configuration was read.
  if (cluster_stages_ && !kubelet_.options().no_nodes) WarnIfNothingStarts(stages);
}

void Engine::WarnIfNothingStarts(const std::vector<stage::StagePtr>& stages) {
  const std::string warning = WarningOfMissingBase(stages);
  const bool lacked = std::exchange(lacks_base_, !warning.empty());
  if (lacks_base_ && !lacked) Log(LogLevel::kWarning, "{}, or apply such Stages", warning);
}

bool Engine::Stop(Time deadline) {
  const auto idle = [this] { return runtime_.idle(); };
  runtime_.StopReconciling();
  if (!runtime_.executor().RunUntil(idle, deadline)) return false;
  kubelet_.ReleaseLeases();
  for (auto& [name, seat] : controllers_) seat.Resign();
  return runtime_.executor().RunUntil(idle, deadline);
}

Value Engine::Admit(std::string_view path, const Value& request) {
  for (auto& [name, seat] : controllers_) {
    if (Value response = seat.Admit(path, request); !response.is_null()) return response;
  }
  return {};
}

Engine::Health Engine::health() const {
  Health health;
  for (const auto& collection : runtime_.cache().collections()) {
    const KindRef& kind = collection->kind();
    if (collection->state() == Collection::State::kUnavailable && IsOptionalKind(kind) &&
        !AnyReads(configured_, kind) && !AnyReads(from_cluster_, kind)) {
      continue;
    }
    const std::string& problem = collection->problem();
    const std::string line =
        fmt::format("{}: {}", kind.ToString(), problem.empty() ? "not listed yet" : problem);
    if (!problem.empty() && collection->state() != Collection::State::kUnavailable) {
      health.failing.push_back(line);
    } else if (!collection->synced()) {
      health.missing.push_back(line);
    }
  }
  if (cluster_stages_ && !cluster_stages_->loaded())
    health.missing.emplace_back("Stages: not loaded yet");
  return health;
}

bool Engine::started() const {
  return (!cluster_stages_ || cluster_stages_->loaded()) &&
         std::ranges::none_of(runtime_.cache().collections(), [](const auto& collection) {
           return collection->state() == Collection::State::kSyncing;
         });
}

}  // namespace kstage
