#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "kube/label_selector.h"
#include "kube/workload.h"
#include "lang/text/calendar.h"
#include "lang/text/cron.h"
#include "validation/kind_checks.h"
#include "validation/metadata.h"
#include "validation/pod_spec.h"

namespace kstage::validation {
namespace {

void CheckFailurePolicy(const Field& spec) {
  const Value& pod_spec = spec.value()["template"]["spec"];
  spec["podFailurePolicy"]["rules"].HasAtMost(20);
  for (const Field& rule : spec["podFailurePolicy"]["rules"].items()) {
    rule["action"].IsNeededOneOf({"Count", "FailIndex", "FailJob", "Ignore"});
    if (rule["action"].str() == "FailIndex" && !spec["backoffLimitPerIndex"].is_set())
      rule["action"].Invalid("needs a backoffLimitPerIndex");
    if (rule["onExitCodes"].is_set() == rule["onPodConditions"].is_filled())
      rule.Invalid("must have one of onExitCodes and onPodConditions");
    rule["onPodConditions"].HasAtMost(20);
    for (const Field& pattern : rule["onPodConditions"].items()) {
      pattern["type"].Is(kQualifiedName);
      pattern["status"].IsNeededOneOf({"False", "True", "Unknown"});
    }
    const Field codes = rule["onExitCodes"];
    if (!codes.is_set()) continue;
    if (const Field name = codes["containerName"];
        name.is_set() && FindBy(pod_spec["containers"].items(), "name", name.value()).is_null() &&
        FindBy(pod_spec["initContainers"].items(), "name", name.value()).is_null()) {
      name.Invalid("must be a container of the template");
    }
    codes["values"].HasAtMost(255);
    codes["operator"].IsNeededOneOf({"In", "NotIn"});
    if (!codes["values"].is_filled()) codes["values"].Invalid("at least one value is required");
    std::vector<Value> seen;
    for (const Field& code : codes["values"].items()) {
      if (code.integer() == 0 && codes["operator"].str() == "In")
        code.Invalid("must not be 0 for the In operator");
      code.IsNewIn(seen);
    }
    if (!std::ranges::is_sorted(codes["values"].value().items(), {}, &Value::integer))
      codes["values"].Invalid("must be ordered");
  }
}

// How many indexes a text such as "1,3-5" has. They must ascend, and stay below `end`.
std::optional<int64_t> CountIndexes(std::string_view text, int64_t end) {
  if (text.empty()) return 0;
  int64_t count = 0;
  int32_t previous = -1;
  for (const std::string_view range : absl::StrSplit(text, ',')) {
    const size_t dash = range.find('-');
    int32_t first = 0;
    int32_t last = 0;
    if (!absl::SimpleAtoi(range.substr(0, dash), &first) ||
        !absl::SimpleAtoi(range.substr(dash + 1), &last) || first <= previous || last >= end ||
        (dash != std::string_view::npos && last <= first)) {
      return std::nullopt;
    }
    count += int64_t{last} - first + 1;
    previous = last;
  }
  return count;
}

void CheckSuccessRules(const Field& rules, int64_t completions) {
  rules.Needed();
  rules.HasAtMost(20);
  for (const Field& rule : rules.items()) {
    if (!rule.is_filled()) rule.Required("needs succeededCount or succeededIndexes");
    const Field indexes = rule["succeededIndexes"];
    indexes.HasAtMost(64 << 10);
    const std::optional<int64_t> count = CountIndexes(indexes.str(), completions);
    if (!count) indexes.Invalid("must be ascending indexes of the Job, as in 1,3-5");
    rule["succeededCount"].Between(0, indexes.is_set() ? count.value_or(0) : completions);
  }
}

void CheckIndexedJob(const Field& spec) {
  constexpr int64_t kMany = 100'000;
  const Field completions = spec["completions"];
  const bool large = completions.integer() > kMany && spec["backoffLimitPerIndex"].is_set();
  const int64_t most = large ? kMany / 10 : kMany;
  spec["parallelism"].Between(0, most);
  if (large) spec["maxFailedIndexes"].Needed();
  spec["maxFailedIndexes"].Between(
      0, completions.Needed() ? std::min(most, completions.integer()) : most);
  if (spec["successPolicy"].is_set())
    CheckSuccessRules(spec["successPolicy"]["rules"], completions.integer());
}

void CheckJobSpec(const Field& spec) {
  for (const char* count :
       {"parallelism", "completions", "activeDeadlineSeconds", "backoffLimit",
        "ttlSecondsAfterFinished", "backoffLimitPerIndex", "maxFailedIndexes"}) {
    spec[count].AtLeast(0);
  }
  if (spec["maxFailedIndexes"].is_set()) spec["backoffLimitPerIndex"].Needed();
  if (const Field manager = spec["managedBy"]; manager.is_set()) {
    manager.IsNeeded(kDomainPath);
    manager.HasAtMost(63);
  }
  const bool known_mode = spec["completionMode"].IfSetIsOneOf({"NonIndexed", "Indexed"});
  if (spec["completionMode"].str() == "Indexed") {
    CheckIndexedJob(spec);
  } else {
    for (const std::string_view key :
         {"backoffLimitPerIndex", "maxFailedIndexes", "successPolicy"}) {
      if (spec[key].is_set() && (known_mode || key == "successPolicy"))
        spec[key].Invalid("requires indexed completion mode");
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
      .With("spec", WithoutNodeChoice(pod_template["spec"])
                        .Without("tolerations")
                        .Without("schedulingGates"));
}

void CheckJobChange(const JobView& old, const Field& spec) {
  for (const char* key : {"selector", "completionMode", "podFailurePolicy", "backoffLimitPerIndex",
                          "managedBy", "successPolicy"}) {
    spec[key].Keeps(old.spec()[key]);
  }
  const Field completions = spec["completions"];
  if (spec["completionMode"].str() != "Indexed" ||
      (completions.is_set() && completions.value() != spec["parallelism"].value()))
    completions.Keeps(old.spec()["completions"]);
  const bool movable = old.suspended() && !old.started();
  spec["template"]
      .Holding(FixedTemplate(spec["template"].value(), movable))
      .Keeps(FixedTemplate(old.spec()["template"], movable));
}

void CheckGeneratedSelector(const Field& job) {
  const ObjectView view(job.value());
  const Value generated = Value::Object({{"batch.kubernetes.io/controller-uid", view.uid()},
                                         {"batch.kubernetes.io/job-name", view.name()},
                                         {"controller-uid", view.uid()},
                                         {"job-name", view.name()}});
  const Field labels = job["spec"]["template"]["metadata"]["labels"];
  for (const auto& [key, value] : generated.members()) {
    const Field label = labels.Entry(key);
    if (!label.is_set()) label.Required();
    if (label.is_set() && label.value() != value)
      label.Invalid(fmt::format("must be '{}'", value.str()));
  }
  const Field selector = job["spec"]["selector"];
  if (const Result<LabelSelector> parsed = LabelSelector::FromValue(selector.value());
      parsed && IsSoundSelector(selector.value()) && !parsed->Matches(generated)) {
    selector.Invalid("`selector` not auto-generated");
  }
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
  const auto selection = [](const Value& job) {
    return Value::Array(
        {job["manualSelector"], job["selector"], job["template"]["metadata"]["labels"]});
  };
  if (!spec["manualSelector"].is_true() && spec["selector"].is_set() &&
      selection(spec.value()) != selection(change.before["spec"]))
    CheckGeneratedSelector(change.object);
  if (!change.is_new()) return;
  const Field name = change.object["metadata"]["name"];
  if (const int64_t count = spec["completions"].integer();
      spec["completionMode"].str() == "Indexed" && count > 0 &&
      !kDnsLabel.holds(fmt::format("{}-{}", name.str(), count - 1))) {
    name.Invalid("with an index after it, it must be a host name without dots");
  }
}

void CheckCronJob(const Change& change) {
  if (!change.Touches("spec")) return;
  const Field spec = change.object["spec"];
  if (const Field name = change.object["metadata"]["name"];
      change.is_new() && name.str().size() > 52)
    name.Invalid("must be no more than 52 characters");
  if (spec["schedule"].Needed()) {
    const Result<lang::CronSchedule> schedule = lang::CronSchedule::Parse(spec["schedule"].str());
    if (!schedule) spec["schedule"].Invalid(schedule.error().message);
    if (spec["schedule"].str().contains("TZ"))
      spec["schedule"].Invalid("cannot name a time zone; use timeZone");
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
  if (job["manualSelector"].is_true()) job["manualSelector"].IsOneOf({"nil", "false"});
}

}  // namespace kstage::validation
