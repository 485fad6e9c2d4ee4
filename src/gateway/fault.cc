#include "gateway/fault.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "base/log.h"
#include "base/text.h"

namespace kstage::gateway {
namespace {

constexpr auto kKindNames =
    std::to_array<std::string_view>({"error", "conflict", "lost-reply", "lag", "watch", "crash"});

constexpr auto kEffects = std::to_array<EffectInfo>({
    {Effect::kTooManyRequests, FaultKind::kError, "429", "it gets 429"},
    {Effect::kServerError, FaultKind::kError, "500", "it gets 500"},
    {Effect::kUnavailable, FaultKind::kError, "503", "it gets 503"},
    {Effect::kConflict, FaultKind::kConflict, "",
     "someone else changes the object first, so it gets 409"},
    {Effect::kLostReply, FaultKind::kLostReply, "", "the write lands, and the connection breaks"},
    {Effect::kLateRequest, FaultKind::kLag, "request", "the request waits {}", 20ms, 1s},
    {Effect::kLateReply, FaultKind::kLag, "reply", "the reply waits {}", 20ms, 1s},
    {Effect::kLateEvents, FaultKind::kLag, "events", "the watch falls {} behind", 500ms, 3s},
    {Effect::kWatchEnds, FaultKind::kWatch, "end", "the watch is silent for {}, and ends", 0s, 2s},
    {Effect::kWatchExpires, FaultKind::kWatch, "410", "the watch is silent for {}, and gets 410",
     0s, 2s},
    {Effect::kCrashBefore, FaultKind::kCrash, "before",
     "the program is killed, and the write does not land"},
    {Effect::kCrashAfter, FaultKind::kCrash, "after", "the write lands, and the program is killed"},
});

}  // namespace

std::string_view NameOf(FaultKind kind) { return kKindNames.at(static_cast<size_t>(kind)); }

Result<FaultKind> ParseFaultKind(std::string_view name) {
  const auto* found = std::ranges::find(kKindNames, name);
  if (found != kKindNames.end()) return static_cast<FaultKind>(found - kKindNames.begin());
  return Fail("there is no fault {:?}; the faults are {}", name, fmt::join(kKindNames, ", "));
}

std::span<const EffectInfo> Effects() { return kEffects; }

const EffectInfo& InfoOf(Effect effect) {
  return *std::ranges::find(kEffects, effect, &EffectInfo::effect);
}

std::string Fault::ToString() const {
  const EffectInfo& info = InfoOf(effect);
  const bool is_event = at.verb == kEventVerb;
  return Printable(
      fmt::format("{}: {}{} {}{} ({} {}): {}", NameOf(info.kind),
                  at.program.empty() ? "" : at.program + ": ", is_event ? "watch" : at.verb,
                  at.resource, at.name.empty() ? "" : " " + at.name, is_event ? "event" : "attempt",
                  at.attempt, fmt::format(fmt::runtime(info.story), FormatDuration(wait))));
}

bool Fault::breaks_watch() const {
  const FaultKind kind = InfoOf(effect).kind;
  return kind == FaultKind::kWatch ||
         (kind == FaultKind::kError && (at.verb == "list" || at.verb == "watch"));
}

void LogFault(const Fault& fault) { Log(LogLevel::kInfo, "fault {}", fault.ToString()); }

}  // namespace kstage::gateway
