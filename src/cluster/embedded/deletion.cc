#include "cluster/embedded/deletion.h"

#include <algorithm>
#include <cstdint>
#include <optional>

#include "cluster/embedded/editing.h"
#include "cluster/embedded/pod_rules.h"

namespace kstage::embedded {
namespace {

Time AfterSeconds(Time time, int64_t seconds) {
  constexpr int64_t kLimit = std::chrono::floor<std::chrono::seconds>(Duration::max()).count();
  return SaturatingAdd(time, std::chrono::seconds(std::clamp(seconds, -kLimit, kLimit)));
}

Value WithPropagation(const Kind& kind, const Value& object, const Value& options) {
  std::string_view policy = options["propagationPolicy"].str();
  if (options["orphanDependents"].is_bool()) {
    policy = options["orphanDependents"].boolean() ? "Orphan" : "Background";
  }
  if (policy.empty()) {
    if (!kind.rules->delete_orphans || HasFinalizer(object, kForegroundFinalizer)) return object;
    policy = "Orphan";
  }
  return WithFinalizer(WithFinalizer(object, kOrphanFinalizer, policy == "Orphan"),
                       kForegroundFinalizer, policy == "Foreground");
}

Value WithDeadline(const Value& object, Time deadline, int64_t grace_seconds) {
  Value metadata = object["metadata"];
  if (metadata.has("generation") && !metadata.has("deletionTimestamp")) {
    metadata = metadata.With("generation", metadata["generation"].integer() + 1);
  }
  return object.With("metadata", metadata.With("deletionTimestamp", FormatTime(deadline))
                                     .With("deletionGracePeriodSeconds", grace_seconds));
}

// A second delete can only shorten the grace period, which still counts from the first.
Value ShortenGrace(const Kind& kind, const Value& object, const Value& options,
                   std::optional<int64_t> requested, Time now) {
  const Value& metadata = object["metadata"];
  const int64_t current = metadata["deletionGracePeriodSeconds"].integer();
  if (current <= 0) return WithPropagation(kind, object, options);
  int64_t wanted = requested.value_or(current);
  if (wanted < 0) wanted = 1;
  if (wanted >= current) return object;
  const Time deadline =
      AfterSeconds(ParseTime(metadata["deletionTimestamp"].str()).value_or(now), wanted - current);
  return WithDeadline(WithPropagation(kind, object, options), std::max(deadline, now),
                      deadline < now ? std::min<int64_t>(wanted, 1) : wanted);
}

}  // namespace

Value MarkForDeletion(const Kind& kind, const Value& object, const Value& options, Time now) {
  std::optional<int64_t> requested;
  if (options["gracePeriodSeconds"].is_int()) requested = options["gracePeriodSeconds"].integer();
  if (ObjectView(object).terminating()) return ShortenGrace(kind, object, options, requested, now);

  Value marked = WithPropagation(kind, object, options);
  if (kind.Is("Pod")) {
    const int64_t grace = GracePeriodOf(object, requested);
    return WithDeadline(marked, AfterSeconds(now, grace), grace);
  }
  if (kind.Is("Namespace")) {
    return marked.WithPath({"metadata", "deletionTimestamp"}, FormatTime(now))
        .WithPath({"status", "phase"}, "Terminating");
  }
  if (kind.Is("CustomResourceDefinition")) {
    const Value terminating =
        Condition{"Terminating", true, "InstanceDeletionPending", "its objects go first"}.Since(
            now);
    return WithFinalizer(object, kCrdFinalizer, true)
        .WithPath({"metadata", "deletionTimestamp"}, FormatTime(now))
        .WithPath({"status", "conditions"}, object["status"]["conditions"].Appended(terminating));
  }
  return ObjectView(marked).finalizers().empty() ? marked : WithDeadline(marked, now, 0);
}

bool IsHeld(const Kind& kind, const Value& object) {
  const ObjectView view(object);
  return !view.finalizers().empty() ||
         view.metadata()["deletionGracePeriodSeconds"].integer() > 0 ||
         (kind.Is("Namespace") && !view.spec()["finalizers"].empty());
}

}  // namespace kstage::embedded
