#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <span>
#include <string>

#include "base/time.h"
#include "kube/kind.h"
#include "value/value.h"

// A run is a series of entries. They come from a cluster or from a file, and go to a file or to the
// model of the run.
namespace kstage::results {

// Milliseconds since the run began.
using Millis = int64_t;
inline constexpr Millis kNever = std::numeric_limits<Millis>::max();

struct Entry {
  enum class Type {
    kBegin,    // The first. It has `start` and `loaded`.
    kFound,    // `after` was there when the run began.
    kChange,   // `before` is null for a new object, and `after` for a removed one.
    kBlind,    // Changes may be missed, or seen late, from now on.
    kSighted,  // That is over.
    kUnread,   // A kind is left out. `note` says which, and why.
    kTick,     // The run has lasted until now.
    kCut,      // The file ends here, though the run did not.
  };

  Type type = Type::kTick;
  Millis time = 0;  // It never falls.
  Value before;
  Value after;
  Time start;
  // Whether what is found has just been loaded into a new cluster, and so has no past.
  bool loaded = false;
  std::string note;

  const Value& object() const { return after.is_null() ? before : after; }
};

using Sink = std::function<void(const Entry&)>;

inline const KindRef kCoreEvent{"v1", "Event"};

// Nodes and pods first; then the workloads; then Events, of which only warnings are taken.
std::span<const KindRef> RecordedKinds();
bool IsRecorded(const Value& object);
bool IsOfKind(const Value& object, const KindRef& kind);

}  // namespace kstage::results
