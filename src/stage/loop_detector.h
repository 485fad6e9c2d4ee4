#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/time.h"
#include "runtime/write.h"

namespace kstage::stage {

// Tells a Stage that keeps causing itself, perhaps by way of other objects, from one that is just
// busy. A firing continues an object's streak if it was not delayed, and all that has changed in
// its inputs since the Stage last fired there was written by a descendant of that firing.
class LoopDetector {
 public:
  static constexpr int kLoop = 100;

  struct Run {
    const std::string& stage;
    // As Evaluation::Inputs gives them.
    const Value& inputs;
    std::span<const Change> changes;
    bool delayed = false;
  };
  struct Verdict {
    int streak = 0;
    // How often the object has fired at this very reading of the clock, whatever the cause.
    int at_this_instant = 0;
    // The Stages of the streak and those between them, sorted. Only for a loop.
    std::vector<std::string> stages;
  };

  // A watch may show a write before its reply does. So for as long as the result is kept, a change
  // to these objects is taken to be of our making.
  [[nodiscard]] std::shared_ptr<void> Expect(std::span<const Write> writes);
  Verdict Record(const Run& run, Time now);

  // For an object that can be part of no loop any more.
  void Forget(const Value& uid);

 private:
  struct Firing {
    ~Firing();

    std::shared_ptr<Firing> cause;
    uint64_t sequence = 0;
    uint32_t depth = 0;
    bool cause_unknown = false;
    uint64_t object = 0;
    Value stage;
  };
  // Numbers stand for objects and versions, so that history keeps no old object alive.
  struct Version {
    uint64_t object = 0;
    uint64_t version = 0;

    auto operator<=>(const Version&) const = default;
  };
  struct LastRun {
    std::shared_ptr<Firing> firing;
    std::vector<Version> inputs;
  };
  struct History {
    // The last firing that wrote the object, and the version that it left.
    std::shared_ptr<Firing> author;
    uint64_t version = 0;
    std::weak_ptr<void> being_written;
    std::vector<LastRun> runs;  // Of the Stages in the present streak.
    int streak = 0;
    int at_instant = 0;
    Time instant;
  };

  static std::vector<Version> VersionsOf(const Value& inputs);
  static bool Descends(const Firing* firing, const Firing& ancestor);
  History* Find(uint64_t object);
  History& Obtain(uint64_t object);
  // Sets the firing's cause, and says whether it owes nothing to anything but `last`.
  bool Trace(Firing& firing, const std::vector<Version>& inputs, const LastRun* last);

  // What is not touched for a whole generation is dropped.
  absl::flat_hash_map<uint64_t, History> young_;
  absl::flat_hash_map<uint64_t, History> old_;
  Time next_generation_ = Time::min();
  uint64_t last_sequence_ = 0;
};

}  // namespace kstage::stage
