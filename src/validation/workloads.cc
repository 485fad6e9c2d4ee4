#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>

#include <algorithm>

#include "kube/label_selector.h"
#include "validation/kind_checks.h"
#include "validation/metadata.h"
#include "validation/pod_spec.h"

namespace kstage::validation {
namespace {

// The number, whether or not a percent sign follows it.
int64_t AmountOf(const Field& amount) {
  int64_t number = amount.integer();
  if (amount.str().ends_with('%') &&
      !absl::SimpleAtoi(amount.str().substr(0, amount.str().size() - 1), &number)) {
    return 0;
  }
  return number;
}

void CheckRunsOn(const Field& pod_template) {
  pod_template["spec"]["restartPolicy"].IsOneOf({"Always"});
  pod_template["spec"]["activeDeadlineSeconds"].NotAllowed("is not supported in this workload");
}

void CheckLastingTemplate(const Field& pod_template) {
  CheckPodTemplate(pod_template);
  CheckRunsOn(pod_template);
}

// Returns whether the template is worth checking.
bool CheckSelector(const Change& change) {
  const Field spec = change.object["spec"];
  const Field selector = spec["selector"];
  spec["replicas"].AtLeast(0);
  spec["minReadySeconds"].AtLeast(0);
  if (!change.is_new()) selector.Keeps(change.before["spec"]["selector"]);
  if (!selector.is_set()) selector.Required();
  if (selector.is_set() && !selector.is_filled()) selector.Invalid("may not be empty");
  CheckLabelSelector(selector);
  if (!IsSoundSelector(selector.value())) {
    selector.Invalid("invalid label selector");
    return false;
  }
  CheckSelectsTemplate(spec);
  return true;
}

void CheckCounts(const Change& change, Field::Words within_replicas) {
  if (change.is_new() || !change.Touches("status")) return;
  const Field status = change.object["status"];
  for (const auto& [key, count] : status.value().members()) {
    if (count.integer() < 0) status[key].AtLeast(0);
  }
  if (!status["replicas"].is_set() && within_replicas.size() == 0) return;
  for (const std::string_view key : within_replicas) {
    if (status[key].integer() > status["replicas"].integer())
      status[key].Invalid("cannot be greater than status.replicas");
  }
  if (status["availableReplicas"].integer() > status["readyReplicas"].integer())
    status["availableReplicas"].Invalid("cannot be greater than readyReplicas");
}

void CheckDeploymentStrategy(const Field& strategy) {
  const Field rolling = strategy["rollingUpdate"];
  if (strategy["type"].str() == "Recreate") {
    rolling.NotAllowed("may not be specified when strategy `type` is 'Recreate'");
  } else if (strategy.Holding(strategy["type"].value()).IsOneOf({"Recreate", "RollingUpdate"})) {
    CheckCountOrPercent(rolling["maxUnavailable"], true);
    CheckCountOrPercent(rolling["maxSurge"], false);
    if (AmountOf(rolling["maxUnavailable"]) == 0 && AmountOf(rolling["maxSurge"]) == 0)
      rolling["maxUnavailable"].Invalid("may not be 0 when `maxSurge` is 0");
  }
}

void CheckDaemonSetStrategy(const Field& strategy) {
  if (!strategy.Holding(strategy["type"].value()).IsOneOf({"RollingUpdate", "OnDelete"})) return;
  if (strategy["type"].str() == "OnDelete") return;
  const Field unavailable = strategy["rollingUpdate"]["maxUnavailable"];
  const Field surge = strategy["rollingUpdate"]["maxSurge"];
  CheckCountOrPercent(unavailable, true);
  CheckCountOrPercent(surge, true);
  if (AmountOf(unavailable) != 0 && AmountOf(surge) != 0)
    surge.Invalid("may not be set when maxUnavailable is non-zero");
  if (AmountOf(unavailable) == 0 && AmountOf(surge) == 0)
    unavailable.Required("cannot be 0 when maxSurge is 0");
}

// Its pods may mount the volumes of its claims, and get their host names from it.
Value WithClaimVolumes(const Value& spec) {
  const Value& claims = spec["volumeClaimTemplates"];
  Value volumes;
  std::vector<Value> names;
  for (const Value& claim : claims.items()) {
    const Value& name = claim["metadata"]["name"];
    if (std::ranges::contains(names, name)) continue;
    names.push_back(name);
    volumes = volumes.Appended(Value::Object(
        {{"name", name}, {"persistentVolumeClaim", Value::Object({{"claimName", name}})}}));
  }
  for (const Value& volume : spec["template"]["spec"]["volumes"].items()) {
    if (!std::ranges::contains(names, volume["name"])) volumes = volumes.Appended(volume);
  }
  const Value pod_spec = spec["template"]["spec"].Without("hostname").Without("subdomain");
  return spec["template"].With("spec", pod_spec.With("volumes", volumes));
}

}  // namespace

void CheckCountOrPercent(const Field& amount, bool at_most_all) {
  if (!amount.value().is_string()) {
    amount.AtLeast(0);
    return;
  }
  const std::string_view text = amount.str();
  if (text.size() < 2 || !text.ends_with('%') ||
      !std::ranges::all_of(text.substr(0, text.size() - 1), absl::ascii_isdigit)) {
    amount.Invalid("must be a number, or a percentage such as 25%");
  } else if (at_most_all && AmountOf(amount) > 100) {
    amount.Invalid("must not be greater than 100%");
  }
}

void CheckSelectsTemplate(const Field& spec) {
  const Field labels = spec["template"]["metadata"]["labels"];
  const Result<LabelSelector> selector = LabelSelector::FromValue(spec["selector"].value());
  if (!IsSoundSelector(spec["selector"].value())) return;
  if (selector ? !selector->Matches(labels.value()) : !spec["selector"].is_set())
    labels.Invalid("`selector` does not match template `labels`");
}

void CheckDeployment(const Change& change) {
  CheckCounts(change, {"updatedReplicas", "readyReplicas", "availableReplicas"});
  if (!change.Touches("spec")) return;
  const Field spec = change.object["spec"];
  if (CheckSelector(change)) CheckLastingTemplate(spec["template"]);
  CheckDeploymentStrategy(spec["strategy"]);
  spec["revisionHistoryLimit"].AtLeast(0);
  const Field deadline = spec["progressDeadlineSeconds"];
  if (deadline.AtLeast(0) && deadline.integer() <= spec["minReadySeconds"].integer())
    deadline.Invalid("must be greater than minReadySeconds");
}

void CheckReplicaSet(const Change& change) {
  CheckCounts(change, {"fullyLabeledReplicas", "readyReplicas", "availableReplicas"});
  if (change.Touches("spec") && CheckSelector(change))
    CheckLastingTemplate(change.object["spec"]["template"]);
}

void CheckReplicationController(const Change& change) {
  CheckCounts(change, {"fullyLabeledReplicas", "readyReplicas", "availableReplicas"});
  if (!change.Touches("spec")) return;
  const Field spec = change.object["spec"];
  spec["replicas"].AtLeast(0);
  spec["minReadySeconds"].AtLeast(0);
  const bool selects = spec["selector"].Needed();
  if (!spec["template"].Needed()) return;
  if (selects) CheckSelectsTemplate(spec);
  CheckLastingTemplate(spec["template"]);
}

void CheckDaemonSet(const Change& change) {
  CheckCounts(change, {});
  if (!change.Touches("spec")) return;
  const Field spec = change.object["spec"];
  const Field selector = spec["selector"];
  if (!change.is_new()) selector.Keeps(change.before["spec"]["selector"]);
  if (selector.is_set() && !selector.is_filled()) selector.Invalid("may not be empty");
  CheckLabelSelector(selector);
  CheckSelectsTemplate(spec);
  CheckLastingTemplate(spec["template"]);
  CheckDaemonSetStrategy(spec["updateStrategy"]);
  spec["minReadySeconds"].AtLeast(0);
  spec["revisionHistoryLimit"].AtLeast(0);
}

void CheckStatefulSet(const Change& change) {
  CheckCounts(change, {"currentReplicas", "updatedReplicas", "readyReplicas", "availableReplicas"});
  if (!change.Touches("spec")) return;
  const Field spec = change.object["spec"];
  if (CheckSelector({{}, change.object}))
    CheckPodTemplate(spec["template"].Holding(WithClaimVolumes(spec.value())));
  CheckRunsOn(spec["template"]);
  if (!spec["podManagementPolicy"].IsAmong({"OrderedReady", "Parallel"}))
    spec["podManagementPolicy"].Invalid("must be 'OrderedReady' or 'Parallel'");
  const Field strategy = spec["updateStrategy"];
  if (!strategy["type"].IsAmong({"RollingUpdate", "OnDelete"})) {
    strategy.Invalid("must be 'RollingUpdate' or 'OnDelete'");
  } else if (strategy["type"].str() == "RollingUpdate") {
    strategy["rollingUpdate"]["partition"].AtLeast(0);
  } else if (strategy["rollingUpdate"].is_set()) {
    strategy["rollingUpdate"].Invalid("only allowed for updateStrategy 'RollingUpdate'");
  }
  for (const char* when : {"whenDeleted", "whenScaled"})
    spec["persistentVolumeClaimRetentionPolicy"][when].IsOneOf({"Retain", "Delete"});
  spec["ordinals"]["start"].AtLeast(0);
  if (change.is_new()) {
    spec["serviceName"].MayBe(kDnsLabel);
    for (const Field& claim : spec["volumeClaimTemplates"].items()) CheckClaimSpec(claim["spec"]);
    return;
  }
  const auto changed = [&](const char* key) {
    return spec.value()[key] != change.before["spec"][key];
  };
  if (std::ranges::any_of(
          std::array{"selector", "serviceName", "podManagementPolicy", "volumeClaimTemplates"},
          changed)) {
    spec.Forbidden(
        "updates to statefulset spec are forbidden for selector, serviceName, podManagementPolicy "
        "and volumeClaimTemplates");
  }
}

void CheckPodTemplateKind(const Change& change) { CheckPodTemplate(change.object["template"]); }

void CheckRevision(const Change& change) {
  const Field data = change.object["data"];
  change.object["revision"].AtLeast(0);
  if (!change.is_new()) {
    data.Keeps(change.before["data"]);
  } else if (!data.is_set()) {
    data.Required();
  }
}

}  // namespace kstage::validation
