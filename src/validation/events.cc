#include <fmt/format.h>

#include "validation/kind_checks.h"

namespace kstage::validation {
namespace {

// The fields of events.k8s.io's Event, whose faults are reported under the names of core's.
constexpr std::pair<std::string_view, std::string_view> kEventFields[] = {
    {"action", "action"},
    {"eventTime", "eventTime"},
    {"note", "message"},
    {"reason", "reason"},
    {"regarding", "involvedObject"},
    {"related", "related"},
    {"reportingController", "reportingController"},
    {"reportingInstance", "reportingInstance"},
    {"type", "type"},
    {"deprecatedCount", "count"},
    {"deprecatedFirstTimestamp", "firstTimestamp"},
    {"deprecatedLastTimestamp", "lastTimestamp"},
    {"deprecatedSource", "source"}};

void CheckShort(const Field& text, size_t most) {
  if (text.str().size() > most)
    text.Holding({}).Invalid(fmt::format("can have at most {} characters", most));
}

void CheckStrictEvent(const Change& change) {
  const Field& event = change.object;
  if (const Field series = event["series"]; series.is_set() && change.Touches("series")) {
    series["count"].AtLeast(2);
    series["lastObservedTime"].Needed();
  }
  for (const auto& [key, reported] : kEventFields) {
    const Field field = event[key].Called(reported);
    if (!change.is_new()) field.Keeps(change.before[key]);
    if (change.is_new() && key.starts_with("deprecated") && field.is_filled())
      field.Invalid("needs to be unset");
  }
  if (!change.is_new()) return;
  event["metadata"]["name"].MayBe(kDnsSubdomain);
  event["eventTime"].Needed();
  if (!event["type"].IsAmong({"Normal", "Warning"}))
    event["type"].Invalid("must be Normal or Warning");
}

}  // namespace

void CheckEvent(const Change& change) {
  const Field& event = change.object;
  const bool core = event["apiVersion"].str() == "v1";
  const Value& own = event.value()["metadata"]["namespace"];
  const Field about = event["involvedObject"]["namespace"].Holding(
      event.value()[core ? "involvedObject" : "regarding"]["namespace"]);
  const bool modern = event["eventTime"].is_set();
  if (about.is_filled() ? !modern && about.value() != own
                        : own != "default" && (!modern || own != "kube-system")) {
    about.Invalid("does not match event.namespace");
  }
  if (!core) CheckStrictEvent(change);
  if (!modern) return;
  const Field reporter = event[core ? "reportingComponent" : "reportingController"];
  reporter.Needed();
  reporter.Is(kQualifiedName);
  for (const char* key : {"reportingInstance", "action", "reason"}) {
    event[key].Needed();
    CheckShort(event[key], 128);
  }
  CheckShort(event[core ? "message" : "note"].Called("message"), 1024);
}

}  // namespace kstage::validation
