#include <algorithm>
#include <utility>

#include "kube/workload.h"
#include "lang/text/calendar.h"
#include "lang/text/cron.h"
#include "validation/kind_checks.h"
#include "validation/metadata.h"
#include "validation/pod_spec.h"

namespace kstage::validation {
namespace {

void CheckFailurePolicy(const Field& spec) {
  for (const Field& rule : spec["podFailurePolicy"]["rules"].items()) {
    rule["action"].IsNeededOneOf({"Count", "FailIndex", "FailJob", "Ignore"});
    if (rule["onExitCodes"].is_set() == rule["onPodConditions"].is_filled())
      rule.Invalid("must have one of onExitCodes and onPodConditions");
    const Field codes = rule["onExitCodes"];
    if (!codes.is_set()) continue;
    codes["operator"].IsNeededOneOf({"In", "NotIn"});
    if (!codes["values"].is_filled()) codes["values"].Invalid("at least one value is required");
    std::vector<Value> seen;
    for (const Field& code : codes["values"].items()) {
      if (code.integer() == 0 && codes["operator"].str() == "In")
        code.Invalid("must not be 0 for the In operator");
      code.IsNewIn(seen);
    }
    if (!std::ranges::is_sorted(seen, {}, &Value::integer))
      codes["values"].Invalid("must be ordered");
  }
}

void CheckJobSpec(const Field& spec) {
  for (const char* count :
       {"parallelism", "completions", "activeDeadlineSeconds", "backoffLimit",
        "ttlSecondsAfterFinished", "backoffLimitPerIndex", "maxFailedIndexes"}) {
    spec[count].AtLeast(0);
  }
  if (spec["completionMode"].is_set()) spec["completionMode"].IsOneOf({"NonIndexed", "Indexed"});
  if (spec["completionMode"].str() == "Indexed") {
    spec["completions"].Needed();
    spec["parallelism"].Between(0, 100'000);
  } else {
    for (const char* key : {"backoffLimitPerIndex", "maxFailedIndexes", "successPolicy"}) {
      if (spec[key].is_set()) spec[key].Invalid("requires indexed completion mode");
    }
  }
  const bool has_policy = spec["podFailurePolicy"].is_set();
  if (const Field replacement = spec["podReplacementPolicy"]; replacement.is_set()) {
    if (has_policy) replacement.IsOneOf({"Failed"});
    if (!has_policy) replacement.IsOneOf({"Failed", "TerminatingOrFailed"});
  }
  CheckFailurePolicy(spec);
  CheckPodTemplate(spec["template"]);
  const Field restart = spec["template"]["spec"]["restartPolicy"];
  if (restart.str() == "Always") {
    restart.Required(R"(valid values: "OnFailure", "Never")");
  } else if (restart.IsOneOf({"OnFailure", "Never"}) && has_policy && restart.str() != "Never") {
    restart.Invalid(R"(must be "Never" beside a podFailurePolicy)");
  }
}

// A Job that has never run may still be moved to other nodes.
Value FixedTemplate(const Value& pod_template, bool movable) {
  if (!movable) return pod_template;
  return pod_template.Without("metadata")
      .With("spec", pod_template["spec"]
                        .Without("nodeSelector")
                        .Without("tolerations")
                        .Without("schedulingGates")
                        .Without("affinity"));
}

void CheckJobChange(const JobView& old, const Field& spec) {
  for (const char* key : {"selector", "completionMode", "podFailurePolicy", "backoffLimitPerIndex",
                          "managedBy", "successPolicy"}) {
    spec[key].Keeps(old.spec()[key]);
  }
  if (!old.indexed() || spec["completions"].value() != spec["parallelism"].value())
    spec["completions"].Keeps(old.spec()["completions"]);
  const bool movable = old.suspended() && !old.started();
  spec["template"]
      .Holding(FixedTemplate(spec["template"].value(), movable))
      .Keeps(FixedTemplate(old.spec()["template"], movable));
}

void CheckJobStatus(const JobView& old, const Field& object) {
  const JobView job(object.value());
  const Field status = object["status"];
  for (const char* count : {"active", "succeeded", "failed", "ready", "terminating"})
    status[count].AtLeast(0);
  for (const char* count : {"succeeded", "failed"}) {
    if (job.counted(count) < old.counted(count) && !job.indexed())
      status[count].Invalid("cannot decrease");
  }
  const Field conditions = status["conditions"];
  if ((old.complete() && !job.complete()) || (old.failed() && !job.failed()))
    conditions.Invalid("a terminal condition cannot be taken back");
  if (job.complete() && job.failed()) conditions.Invalid("cannot be both Complete and Failed");
  if (job.complete() && !old.complete() && !job.condition("SuccessCriteriaMet").is_true())
    conditions.Invalid("cannot set Complete=True without the SuccessCriteriaMet=true condition");
  if (job.failed() && !old.failed() && !job.condition("FailureTarget").is_true())
    conditions.Invalid("cannot set Failed=True without the FailureTarget=true condition");
  const Field completion = status["completionTime"];
  if (job.complete() && !completion.is_set()) completion.Required("a Complete job needs it");
  if (!job.complete() && completion.is_set()) completion.Invalid("is only for a Complete job");
  if (!job.finished()) return;
  if (status["active"].integer() > 0) status["active"].Invalid("a finished job has no active pods");
  if (!job.started() && !job.suspended()) status["startTime"].Required("a finished job needs it");
}

}  // namespace

void CheckJob(const Change& change) {
  if (!change.is_new() && change.Touches("status"))
    CheckJobStatus(JobView(change.before), change.object);
  if (!change.Touches("spec")) return;
  const Field spec = change.object["spec"];
  CheckJobSpec(spec);
  if (!change.is_new()) CheckJobChange(JobView(change.before), spec);
  if (!spec["selector"].is_set()) spec["selector"].Required();
  CheckLabelSelector(spec["selector"]);
  CheckSelectsTemplate(spec);
  if (!change.is_new() || spec["manualSelector"].value().boolean()) return;
  const Value& uid = change.object.value()["metadata"]["uid"];
  for (const auto& [key, value] : spec["selector"]["matchLabels"].value().members()) {
    if (!key.ends_with("job-name") && value != uid)
      spec["selector"].Invalid("`selector` not auto-generated");
  }
}

void CheckCronJob(const Change& change) {
  if (!change.Touches("spec")) return;
  const Field spec = change.object["spec"];
  if (const Field name = change.object["metadata"]["name"]; name.str().size() > 52)
    name.Invalid("must be no more than 52 characters");
  if (spec["schedule"].Needed()) {
    const Result<lang::CronSchedule> schedule = lang::CronSchedule::Parse(spec["schedule"].str());
    if (!schedule) spec["schedule"].Invalid(schedule.error().message);
  }
  if (spec["timeZone"].is_set() && !lang::FindZoneOffset(spec["timeZone"].str(), 0))
    spec["timeZone"].Invalid("unknown time zone");
  spec["concurrencyPolicy"].IsNeededOneOf({"Allow", "Forbid", "Replace"});
  for (const char* count :
       {"startingDeadlineSeconds", "successfulJobsHistoryLimit", "failedJobsHistoryLimit"}) {
    spec[count].AtLeast(0);
  }
  const Field job = spec["jobTemplate"]["spec"];
  CheckJobSpec(job);
  if (job["selector"].is_set()) job["selector"].Invalid("`selector` will be auto-generated");
}

}  // namespace kstage::validation
