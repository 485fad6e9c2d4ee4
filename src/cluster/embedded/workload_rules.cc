#include "cluster/embedded/workload_rules.h"

#include <absl/strings/numbers.h>

#include <cstdint>
#include <limits>
#include <string>

#include "cluster/embedded/editing.h"
#include "cluster/embedded/pod_rules.h"
#include "kube/label_selector.h"
#include "kube/object.h"

namespace kstage::embedded {
namespace {

using Defaults = std::initializer_list<Value::Member>;

Value DefaultTemplate(const Value& spec) {
  return EditMember(spec, "template",
                    [](const Value& pod) { return EditMember(pod, "spec", DefaultPodSpec); });
}

Value DefaultWorkload(const Value& object, Defaults defaults) {
  return object.With("spec", WithDefaults(DefaultTemplate(object["spec"]), defaults));
}

Value DefaultStrategy(const Value& object, std::string_view field, Defaults rolling) {
  Value strategy = WithDefaults(object["spec"][field], {{"type", "RollingUpdate"}});
  if (strategy["type"].str() == "RollingUpdate") {
    strategy = strategy.With("rollingUpdate", WithDefaults(strategy["rollingUpdate"], rolling));
  }
  return object.WithPath({"spec", field}, strategy);
}

Value LabelsFromTemplate(const Value& object) {
  const Value& labels = object["spec"]["template"]["metadata"]["labels"];
  return object.With("metadata", WithDefaults(object["metadata"], {{"labels", labels}}));
}

Value DefaultDeployment(const Value& deployment) {
  return DefaultWorkload(
      DefaultStrategy(deployment, "strategy", {{"maxSurge", "25%"}, {"maxUnavailable", "25%"}}),
      {{"progressDeadlineSeconds", 600}, {"replicas", 1}, {"revisionHistoryLimit", 10}});
}

Value DefaultReplicaSet(const Value& set) { return DefaultWorkload(set, {{"replicas", 1}}); }

Value DefaultReplicationController(const Value& controller) {
  return DefaultWorkload(LabelsFromTemplate(controller),
                         {{"selector", controller["spec"]["template"]["metadata"]["labels"]}});
}

Value DefaultDaemonSet(const Value& set) {
  return DefaultWorkload(
      DefaultStrategy(set, "updateStrategy", {{"maxSurge", 0}, {"maxUnavailable", 1}}),
      {{"revisionHistoryLimit", 10}});
}

// A DaemonSet numbers its templates in an annotation. One that is loaded keeps its number.
Value CountTemplates(const Value& before, const Value& set) {
  constexpr std::string_view kKey = "deprecated.daemonset.template.generation";
  if (before.is_null() && ObjectView(set).annotations().has(kKey)) return set;
  int32_t count = 0;
  if (!absl::SimpleAtoi(ObjectView(before).annotations()[kKey].str(), &count)) count = 0;
  const bool changed = before["spec"]["template"] != set["spec"]["template"];
  return set.WithPath({"metadata", "annotations", kKey},
                      std::to_string(int64_t{count} + (changed ? 1 : 0)));
}

Value DefaultClaimTemplate(const Value& claim) {
  return WithDefaults(claim, {{"apiVersion", "v1"}, {"kind", "PersistentVolumeClaim"}})
      .With("spec", WithDefaults(claim["spec"], {{"volumeMode", "Filesystem"}}))
      .With("status", WithDefaults(claim["status"], {{"phase", "Pending"}}));
}

Value DefaultStatefulSet(const Value& given) {
  const Value& strategy = given["spec"]["updateStrategy"];
  const bool only_type = strategy.has("type") && !strategy.has("rollingUpdate");
  const Value set =
      only_type ? given : DefaultStrategy(given, "updateStrategy", {{"partition", 0}});
  constexpr std::string_view kRetention = "persistentVolumeClaimRetentionPolicy";
  const Value spec =
      EditItems(set["spec"], "volumeClaimTemplates", DefaultClaimTemplate)
          .With(kRetention, WithDefaults(set["spec"][kRetention],
                                         {{"whenDeleted", "Retain"}, {"whenScaled", "Retain"}}));
  return DefaultWorkload(
      set.With("spec", spec),
      {{"podManagementPolicy", "OrderedReady"}, {"replicas", 1}, {"revisionHistoryLimit", 10}});
}

Value DefaultJob(const Value& job) {
  const Value& spec = job["spec"];
  return DefaultWorkload(
      LabelsFromTemplate(job),
      {{"backoffLimit", spec.has("backoffLimitPerIndex") ? std::numeric_limits<int32_t>::max() : 6},
       {"completionMode", "NonIndexed"},
       {"completions", spec.has("parallelism") ? Value() : Value(1)},
       {"manualSelector", false},
       {"parallelism", 1},
       {"podReplacementPolicy", spec.has("podFailurePolicy") ? "Failed" : "TerminatingOrFailed"},
       {"suspend", false}});
}

// Ties a Job to its pods by its uid.
Value GenerateJobSelector(const Value& job) {
  if (job["spec"]["manualSelector"].boolean() || job["spec"].has("selector")) return job;
  const ObjectView view(job);
  const Value& given = view.spec()["template"]["metadata"]["labels"];
  const Value labels = WithDefaults(given, {{"batch.kubernetes.io/controller-uid", view.uid()},
                                            {"batch.kubernetes.io/job-name", view.name()},
                                            {"controller-uid", view.uid()},
                                            {"job-name", view.name()}});
  const Value result =
      job.WithPath({"spec", "template", "metadata", "labels"}, labels)
          .WithPath({"spec", "selector", "matchLabels", "batch.kubernetes.io/controller-uid"},
                    view.uid());
  return view.labels() == given ? result.WithPath({"metadata", "labels"}, labels) : result;
}

Value DefaultCronJob(const Value& cron_job) {
  const Value spec = EditMember(cron_job["spec"], "jobTemplate", [](const Value& job) {
    return EditMember(job, "spec", DefaultTemplate);
  });
  return cron_job.With("spec", WithDefaults(spec, {{"concurrencyPolicy", "Allow"},
                                                   {"failedJobsHistoryLimit", 1},
                                                   {"successfulJobsHistoryLimit", 3},
                                                   {"suspend", false}}));
}

Result<> ValidateWorkload(const Value& before, const Value& after) {
  const Value& spec = after["spec"];
  if (spec == before["spec"]) return {};
  if (spec["replicas"].integer() < 0) return Fail("spec.replicas: cannot be negative");
  if (!before.is_null() && spec["selector"] != before["spec"]["selector"]) {
    return Fail("spec.selector: cannot change");
  }
  const Result<LabelSelector> selector = LabelSelector::FromValue(spec["selector"]);
  if (!selector) return Fail("spec.selector: {}", selector.error().message);
  if (selector->empty() || !selector->Matches(spec["template"]["metadata"]["labels"])) {
    return Fail("spec.selector: must select the labels of the template");
  }
  return {};
}

}  // namespace

std::map<std::string_view, KindRules> WorkloadRules() {
  std::map<std::string_view, KindRules> rules = {
      {"Deployment", {.set_defaults = DefaultDeployment, .validate = ValidateWorkload}},
      {"ReplicaSet", {.set_defaults = DefaultReplicaSet, .validate = ValidateWorkload}},
      {"StatefulSet", {.set_defaults = DefaultStatefulSet, .validate = ValidateWorkload}},
      {"DaemonSet",
       {.set_defaults = DefaultDaemonSet,
        .prepare_new = [](const Value& set) { return CountTemplates({}, set); },
        .prepare_update = CountTemplates,
        .validate = ValidateWorkload}},
      {"ReplicationController",
       {.set_defaults = DefaultReplicationController, .delete_orphans = true}},
      {"Job",
       {.set_defaults = DefaultJob,
        .prepare_new = GenerateJobSelector,
        .validate = ValidateWorkload,
        .delete_orphans = true}},
      {"CronJob", {.set_defaults = DefaultCronJob}},
  };
  for (auto& [kind, entry] : rules) entry.has_generation = true;
  return rules;
}

}  // namespace kstage::embedded
