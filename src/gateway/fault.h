#pragma once

#include <compare>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "base/result.h"
#include "base/time.h"

namespace kstage::gateway {

// What users choose among.
enum class FaultKind { kError, kConflict, kLostReply, kLag, kWatch, kCrash };

std::string_view NameOf(FaultKind kind);
Result<FaultKind> ParseFaultKind(std::string_view name);

enum class Effect {
  kTooManyRequests,
  kServerError,
  kUnavailable,
  kConflict,
  kLostReply,
  kLateRequest,
  kLateReply,
  kLateEvents,
  kWatchEnds,
  kWatchExpires,
  kCrashBefore,
  kCrashAfter,
};

struct EffectInfo {
  Effect effect;
  FaultKind kind;
  // Tells it from the others of its kind in a plan's file.
  std::string_view how;
  // For the user; "{}" stands for the wait.
  std::string_view story;
  // The range that its wait is drawn from.
  Duration shortest{};
  Duration longest{};
};

std::span<const EffectInfo> Effects();
const EffectInfo& InfoOf(Effect effect);

// The verb of an occasion that is an event of a watch.
inline constexpr std::string_view kEventVerb = "event";

// A request, or an event of a watch, named so that another run can recognise it.
struct Occasion {
  auto operator<=>(const Occasion&) const = default;

  // "deployments" for "deployments.apps/status".
  std::string_view plural() const {
    return std::string_view(resource).substr(0, resource.find_first_of("./"));
  }

  std::string program;  // Empty where there is only one.
  std::string verb;
  // As in "deployments.apps/status"; for other paths, "health" or "discovery".
  std::string resource;
  // With its namespace. A generated name ends in "*" in place of its random part.
  std::string name;
  // How many there have been with all of the above, this one included.
  int64_t attempt = 1;
};

struct Fault {
  bool operator==(const Fault&) const = default;

  // "lost-reply: create configmaps default/web (attempt 1): the write lands, …"
  std::string ToString() const;
  // Whether a client has to list or watch again because of it.
  bool breaks_watch() const;

  Occasion at;
  Effect effect = Effect::kServerError;
  Duration wait{};
};

void LogFault(const Fault& fault);

}  // namespace kstage::gateway
