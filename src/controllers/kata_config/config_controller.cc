#include "controllers/kata_config/config_controller.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <tuple>
#include <utility>

#include "kube/pod.h"

namespace kstage::kata {
namespace {

ObjectKey TheKey() { return {"", "kata"}; }

// Files every object under null.
std::vector<Value> All(const Value& /*object*/, const Index& /*index*/) { return {Value()}; }

std::vector<Value> RuntimeClassOf(const Value& pod, const Index& /*index*/) {
  const Value& name = PodView(pod).pod_spec().runtime_class();
  return name.is_null() ? std::vector<Value>() : std::vector{name};
}

std::vector<std::shared_ptr<Collection>> Required(Cache& cache, const Installation& installation) {
  std::vector collections{cache.Open(kConfigKind), cache.Open(kNode)};
  collections.append_range(installation.required_collections());
  return collections;
}

// The one in charge comes first. Times are in whole seconds, so a tie goes to the one at work.
std::vector<Value> BySeniority(const Index::Bucket& all) {
  std::vector<Value> configs(std::from_range, all | std::views::values);
  std::erase_if(configs, [](const Value& config) {
    return ConfigView(config).terminating() && !ConfigView(config).has_finalizer(kFinalizer);
  });
  std::ranges::sort(configs, {}, [](const Value& object) {
    const ConfigView config(object);
    return std::tuple(config.created(), !config.has_finalizer(kFinalizer), config.name());
  });
  return configs;
}

Write ChangeFinalizer(const Value& config, std::string_view add_or_remove) {
  return Write::To(config, Write::Action::kFinalizers,
                   Value::Object({{add_or_remove, Value::Array({kFinalizer})}}));
}

bool AnyEligible(Machines machines) {
  return std::ranges::any_of(machines.nodes | std::views::values,
                             [](const Value& node) { return MachineView(node).eligible(); });
}

bool IsRollingOut(ConfigView config) {
  const std::string_view reason = config.in_progress().reason();
  return reason == "Installing" || reason == "Updating";
}

// A failure outranks the other reasons for being in progress.
Progress Ongoing(const Rollout& rollout, std::string_view reason, std::string message) {
  if (!rollout.failure.empty()) return {true, "Failed", rollout.failure};
  return {true, reason, std::move(message)};
}

}  // namespace

void ConfigController::Pass::Warn(std::string_view reason, std::string_view message) const {
  Write& event = warnings.emplace_back(Write::Event(object, "Warning", reason, message));
  event.body = event.body.With("standing", true);
}

ConfigController::Pods::Pods(const std::shared_ptr<Collection>& pods)
    : listed("the removal of kata", {pods}),
      by_runtime_class(pods, {.keys = RuntimeClassOf, .projection = Presence}) {}

ConfigController::ConfigController(const ControllerContext& context)
    : runtime_(context.runtime),
      installation_(runtime_.cache(), context.options),
      configs_(runtime_.cache().Open(kConfigKind), {.keys = All}),
      nodes_(runtime_.cache().Open(kNode), {.keys = All, .projection = MachineView::Project}),
      pools_(runtime_.cache().Open(kPoolKind), {.keys = All}),
      prerequisites_("kata-config", Required(runtime_.cache(), installation_)),
      controller_(runtime_, "KataConfigs", Priority::kNormal,
                  std::bind_front(&ConfigController::Reconcile, this)),
      optional_kind_(installation_.optional_collection()) {
  controller_.Wake(TheKey());
}

Plan ConfigController::Reconcile(const Visit& visit) {
  Reader& reader = visit.reader;
  if (!prerequisites_.Met(reader) || !optional_kind_.Known(reader)) return {};
  const std::vector<Value> configs = BySeniority(configs_.Lookup({}, reader));
  if (configs.empty() || !ObjectView(configs[0]).terminating()) pods_.reset();
  if (configs.empty()) return {};

  std::vector<Write> warnings;
  const Pass pass{.object = configs[0],
                  .config = ConfigView(configs[0]),
                  .machines = {nodes_.Lookup({}, reader), pools_.Lookup({}, reader)},
                  .reader = reader,
                  .warnings = warnings};
  std::vector<Write> writes = pass.config.terminating() ? Uninstall(pass) : Install(pass);
  for (const Value& duplicate : configs | std::views::drop(1)) {
    warnings.push_back(Write::Event(
        duplicate, "Warning", "DuplicateKataConfig",
        fmt::format("this has no effect, as the KataConfig {} is in charge", pass.config.name())));
    writes.push_back(ChangeFinalizer(duplicate, "remove"));
  }
  writes.insert_range(writes.begin(), NewAmong(warnings));
  return {.writes = std::move(writes)};
}

std::vector<Write> ConfigController::Install(const Pass& pass) {
  const std::optional<Shape> installed = installation_.shape(pass.reader);
  const std::optional<Shape> shape = installed ? installed : DetectShape(pass.machines);
  if (!shape) return {};
  const Result<Selection> selection = Select(pass.config, *shape, pass.machines);
  if (!selection) {
    pass.Warn("InvalidSelector", "spec.kataConfigPoolSelector: " + selection.error().message);
    return {};
  }
  if (!installed && pass.config.checks_eligibility() && !pass.config.asks_for_peer_pods() &&
      !AnyEligible(pass.machines)) {
    pass.Warn("NoEligibleNode", fmt::format("spec.checkNodeEligibility is set, so the install "
                                            "waits for a node with the label {}=true",
                                            kEligibleLabel));
    return {};
  }

  for (const std::string& message : selection->in_other_pools) {
    pass.Warn("NodeInOtherPool", message);
  }
  if (pass.config.asks_for_peer_pods()) {
    pass.Warn("PeerPodsUnsupported", "spec.enablePeerPods is ignored: kata is installed without");
  }
  if (!pass.config.has_finalizer(kFinalizer)) return {ChangeFinalizer(pass.object, "add")};
  return RollOut(pass, *shape, selection->wanted);
}

// The pool comes after the MachineConfig, so that its first rendering has the extension.
std::vector<Write> ConfigController::RollOut(const Pass& pass, Shape shape, const NodeSet& wanted) {
  std::vector<Write> writes = installation_.KeepMachineConfig(pass.config, shape, pass.reader);
  if (shape == Shape::kRegular) writes.append_range(Relabel(wanted, pass.machines));
  writes.append_range(installation_.KeepPool(pass.config, shape, pass.reader));

  const Rollout rollout = Survey(wanted, shape, pass.machines, installation_.machine_config_name());
  const bool published =
      !pass.config.runtime_classes().empty() || installation_.IsPublished(pass.reader);
  if (rollout.settled || published) {
    writes.append_range(installation_.KeepPublished(pass.config, shape, pass.reader));
  }
  const Progress progress = rollout.settled && writes.empty()
                                ? Progress{}
                                : Ongoing(rollout, published ? "Updating" : "Installing",
                                          fmt::format("Kata is on {} of {} nodes",
                                                      rollout.installed.size(), rollout.wanted));
  writes.insert(writes.begin(),
                Report(pass, rollout, progress, published ? Value::Array({"kata"}) : Value()));
  return writes;
}

std::vector<Write> ConfigController::Uninstall(const Pass& pass) {
  const Shape shape = installation_.shape(pass.reader)
                          .value_or(DetectShape(pass.machines).value_or(Shape::kRegular));
  const auto survey = [&](const NodeSet& wanted) {
    return Survey(wanted, shape, pass.machines, installation_.machine_config_name());
  };
  if (const auto selection = Select(pass.config, shape, pass.machines);
      selection && IsRollingOut(pass.config) && !survey(selection->wanted).settled) {
    return RollOut(pass, shape, selection->wanted);
  }

  if (!pods_) pods_.emplace(runtime_.cache().Open(kPod));
  if (!pods_->listed.Met(pass.reader)) return {};
  const Value& classes = pass.config.runtime_classes();
  const bool configured = installation_.HasMachineConfig(pass.reader);
  if (const std::string_view in_use = RuntimeClassInUse(pass); !in_use.empty()) {
    const NodeSet kept = configured ? NodesWith(KataPoolLabel(shape), pass.machines) : NodeSet();
    const Progress blocked{false, "BlockedByExistingKataPods",
                           fmt::format("Delete the pods that use the RuntimeClass {}", in_use)};
    return {Report(pass, survey(kept), blocked, classes)};
  }

  const Rollout rollout = survey({});
  std::vector writes{
      Report(pass, rollout, Ongoing(rollout, "Uninstalling", "Kata is being removed"), classes)};
  writes.append_range(Relabel({}, pass.machines));
  if (configured) writes.append_range(installation_.RemoveMachineConfig(pass.reader));
  // The answers to those writes may show a node that has only just set out.
  if (writes.size() > 1 || !rollout.settled) return writes;
  writes.append_range(installation_.RemoveAll(pass.reader));
  writes.push_back(ChangeFinalizer(pass.object, "remove"));
  return writes;
}

// Empty if no pod uses one of ours.
std::string_view ConfigController::RuntimeClassInUse(const Pass& pass) {
  const auto used = [&](const Value& name) {
    return !pods_->by_runtime_class.Lookup(name, pass.reader).empty();
  };
  for (const Value& name : pass.config.runtime_classes().items()) {
    if (used(name)) return name.str();
  }
  return used("kata") ? "kata" : "";
}

// It goes first in a plan: it holds even if a later write keeps failing, and its guard stops a plan
// that was made from an outdated KataConfig.
Write ConfigController::Report(const Pass& pass, const Rollout& rollout, const Progress& progress,
                               const Value& runtime_classes) {
  const Time now = runtime_.executor().Now();
  return Write::GuardedPatch(
      pass.object, StatusPatch(pass.config, rollout, progress, runtime_classes, now), "status");
}

// A warning is given when it begins to hold, and not on every turn.
std::vector<Write> ConfigController::NewAmong(const std::vector<Write>& warnings) {
  const absl::flat_hash_set<Value> before = std::exchange(warned_, {});
  std::vector<Write> fresh;
  for (const Write& warning : warnings) {
    const Value identity = Value::Array({warning.uid, warning.body});
    warned_.insert(identity);
    if (!before.contains(identity)) fresh.push_back(warning);
  }
  return fresh;
}

}  // namespace kstage::kata
