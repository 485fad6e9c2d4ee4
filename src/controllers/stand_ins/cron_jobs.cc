#include "controllers/stand_ins/cron_jobs.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "base/log.h"
#include "controllers/stand_ins/workload.h"
#include "lang/text/calendar.h"
#include "lang/text/cron.h"

namespace kstage::stand_ins {
namespace {

constexpr std::string_view kScheduledAt = "batch.kubernetes.io/cronjob-scheduled-timestamp";

class CronJobView : public ObjectView {
 public:
  using ObjectView::ObjectView;

  std::string_view schedule() const { return spec()["schedule"].str(); }
  std::string_view zone() const { return spec()["timeZone"].str(); }
  bool suspended() const { return spec()["suspend"].boolean(); }
  // "Allow", "Forbid" or "Replace".
  std::string_view concurrency() const { return spec()["concurrencyPolicy"].str(); }
  bool IsTooLate(Duration delay) const {
    const Value& deadline = spec()["startingDeadlineSeconds"];
    return !deadline.is_null() &&
           std::chrono::ceil<std::chrono::seconds>(delay).count() > deadline.integer();
  }
  // Null for no limit.
  const Value& history_limit(bool of_failed) const {
    return spec()[of_failed ? "failedJobsHistoryLimit" : "successfulJobsHistoryLimit"];
  }
  ObjectView job_template() const { return ObjectView(spec()["jobTemplate"]); }

  // A reference to one of its running Jobs, or null.
  const Value& active(const Value& uid) const {
    return FindBy(status()["active"].items(), "uid", uid);
  }
  std::optional<Time> last_scheduled() const {
    return ParseTime(status()["lastScheduleTime"].str());
  }
  std::optional<Time> last_success() const {
    return ParseTime(status()["lastSuccessfulTime"].str());
  }
};

// The times of a schedule that lie on either side of now.
struct Occasions {
  // The last of those after the start, if any has passed.
  std::optional<Time> latest;
  std::optional<Time> next;
};

// After a long pause it does not go through all that was missed, but looks ever further back.
Occasions OccasionsOf(const lang::CronSchedule& schedule, std::string_view zone, Time start,
                      Time now) {
  const std::optional<Time> first = schedule.Next(start, zone);
  if (!first || *first > now) return {.next = first};
  Occasions occasions{first, schedule.Next(*first, zone)};
  if (!occasions.next) return occasions;
  // Whole steps keep the beat of "@every".
  const Duration step = *occasions.next - *first;
  const int64_t steps = (now - *first) / step;
  for (int64_t back = 1; back < steps; back *= 2) {
    const std::optional<Time> recent = schedule.Next(*first + (steps - back) * step, zone);
    if (!recent || *recent > now) continue;
    occasions.next = recent;
    break;
  }
  while (occasions.next && *occasions.next <= now) {
    occasions = {occasions.next, schedule.Next(*occasions.next, zone)};
  }
  return occasions;
}

std::string InZone(Time time, std::string_view zone) {
  const std::optional<lang::ZoneOffset> offset =
      zone.empty() ? std::nullopt : lang::FindZoneOffset(zone, time.time_since_epoch() / 1s);
  const int minutes = offset ? offset->seconds_east / 60 : 0;
  std::string text = FormatTime(time + minutes * 1min);
  if (minutes == 0) return text;
  text.pop_back();
  return fmt::format("{}{}{:02}:{:02}", text, minutes < 0 ? '-' : '+', std::abs(minutes) / 60,
                     std::abs(minutes) % 60);
}

Value ScheduledJob(CronJobView cron_job, Time time) {
  const ObjectView job = cron_job.job_template();
  Value metadata = Value::Object(
      {{"name", fmt::format("{}-{}", cron_job.name(), time.time_since_epoch() / 1min)},
       {"annotations", job.annotations().With(kScheduledAt, InZone(time, cron_job.zone()))}});
  if (!job.labels().empty()) metadata = metadata.With("labels", job.labels());
  return NewDependent(cron_job.object(), kJob, metadata).With("spec", job.spec());
}

Write JobDeletion(JobView job) {
  return Write::To(job.object(), Write::Action::kDelete,
                   Value::Object({{"propagationPolicy", "Background"}}));
}

// One that was made by hand, as by `kubectl create job --from`, does not count.
bool IsRunningFor(CronJobView cron_job, JobView job) {
  return !job.finished() &&
         (job.annotations().has(kScheduledAt) || !cron_job.active(job.uid()).is_null());
}

Value CronStatus(CronJobView cron_job, const Index::Bucket& jobs) {
  Value active;
  std::optional<Time> last_success = cron_job.last_success();
  for (const auto& [key, object] : jobs) {
    const JobView job(object);
    if (job.complete()) last_success = std::max(last_success, job.completed());
    if (!IsRunningFor(cron_job, job)) continue;
    const Value& known = cron_job.active(job.uid());
    active = active.Appended(!known.is_null()
                                 ? known
                                 : Value::Object({{"apiVersion", kJob.api_version},
                                                  {"kind", kJob.kind},
                                                  {"namespace", key.ns},
                                                  {"name", key.name},
                                                  {"uid", job.uid()},
                                                  {"resourceVersion", job.resource_version()}}));
  }
  return Value::Object(
      {{"active", active},
       {"lastSuccessfulTime", last_success ? Value(FormatTime(*last_success)) : Value()}});
}

void DeleteOldJobs(CronJobView cron_job, const Index::Bucket& jobs, bool failed,
                   std::vector<Write>& writes) {
  const Value& limit = cron_job.history_limit(failed);
  if (limit.is_null()) return;
  std::vector<const Value*> ended;
  for (const auto& [key, object] : jobs) {
    if (failed ? JobView(object).failed() : JobView(object).complete()) ended.push_back(&object);
  }
  std::ranges::stable_sort(
      ended, {}, [](const Value* job) { return JobView(*job).started().value_or(Time::max()); });
  for (int64_t i = 0; i < std::ssize(ended) - std::max<int64_t>(limit.integer(), 0); ++i) {
    writes.push_back(JobDeletion(JobView(*ended[i])));
  }
}

Write CronStatusPatch(CronJobView cron_job, const Value& status) {
  return Write::StatusPatch(cron_job.object(), Value::Object({{"status", status}}));
}

// The name of the Job tells its time, so that no time is run twice.
void StartJob(CronJobView cron_job, Time time, const Index::Bucket& jobs, Collection& all_jobs,
              Reader& reader, std::vector<Write>& writes) {
  const Value job = ScheduledJob(cron_job, time);
  const JobView namesake(all_jobs.Get(ObjectKey::Of(job), reader));
  if (namesake.exists() && namesake.controller().uid() != cron_job.uid()) return;
  if (!namesake.exists()) {
    for (const auto& [key, other] : jobs) {
      if (!IsRunningFor(cron_job, JobView(other))) continue;
      if (cron_job.concurrency() == "Forbid") return;
      if (cron_job.concurrency() == "Replace") writes.push_back(JobDeletion(JobView(other)));
    }
    writes.push_back(Write::Create(job));
  }
  writes.push_back(
      CronStatusPatch(cron_job, Value::Object({{"lastScheduleTime", FormatTime(time)}})));
}

}  // namespace

CronJobs::CronJobs(Runtime& runtime)
    : runtime_(runtime),
      cron_jobs_(runtime.cache().Open(kKind)),
      jobs_(runtime.cache().Open(kJob)),
      by_owner_(jobs_, ByController()),
      controller_(runtime, kKind.kind, Priority::kNormal,
                  std::bind_front(&CronJobs::Reconcile, this)),
      trigger_(controller_, cron_jobs_) {}

Plan CronJobs::Reconcile(const Visit& visit) {
  const CronJobView cron_job(cron_jobs_->Find(visit.key));
  if (!cron_job.exists()) return {};
  const Index::Bucket& jobs = by_owner_.Lookup(cron_job.uid(), visit.reader);
  Plan plan{.writes = {CronStatusPatch(cron_job, CronStatus(cron_job, jobs))}};
  for (const bool failed : {false, true}) DeleteOldJobs(cron_job, jobs, failed, plan.writes);
  if (cron_job.terminating() || cron_job.suspended()) return plan;

  const Result<lang::CronSchedule> schedule = lang::CronSchedule::Parse(cron_job.schedule());
  if (!schedule) {
    Log(LogLevel::kWarning, "{} starts no Jobs: its schedule is wrong: {}", cron_job.Describe(),
        schedule.error().message);
    return plan;
  }
  const Time now = runtime_.executor().Now();
  const Occasions occasions = OccasionsOf(
      *schedule, cron_job.zone(), cron_job.last_scheduled().value_or(cron_job.created()), now);
  if (occasions.latest && !cron_job.IsTooLate(now - *occasions.latest)) {
    StartJob(cron_job, *occasions.latest, jobs, *jobs_, visit.reader, plan.writes);
  }
  plan.revisit = occasions.next;
  return plan;
}

}  // namespace kstage::stand_ins
