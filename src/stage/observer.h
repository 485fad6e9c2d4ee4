#pragma once

#include <span>
#include <string>
#include <string_view>

#include "runtime/write.h"
#include "stage/stage.h"

namespace kstage::stage {

// A run of a Stage that has reached its end.
struct Firing {
  const Stage& stage;
  // As it was matched.
  const Value& target;
  // That, and then each of its sets, as an array.
  const Value& inputs;
  // The related object that made it match, if one did; otherwise null.
  const Value& cause;
  std::span<const Change> changes;
};

struct Problem {
  enum class Kind {
    kEvaluation,  // An expression failed, so an object did not match.
    kFailure,     // A step failed for a reason that will not pass by itself.
    kLoop,
    kSuspended,
    kInvalid,  // A Stage in the cluster does not compile.
  };

  Kind kind;
  std::string_view stage;
  std::string message;
};

// Hears what Stages do. It is told of every problem but repeated evaluation errors, whatever the
// log leaves out.
class Observer {
 public:
  virtual ~Observer() = default;
  virtual void OnFiring(const Firing& /*firing*/) {}
  virtual void OnProblem(const Problem& /*problem*/) {}
};

}  // namespace kstage::stage
