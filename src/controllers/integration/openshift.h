#pragma once

#include <optional>

#include "runtime/reader.h"
#include "runtime/runtime.h"

namespace kstage::camel {

// Finds out, once, whether the cluster is OpenShift, which chooses the user of a pod by itself.
class OpenShiftCheck {
 public:
  explicit OpenShiftCheck(Runtime& runtime);

  // Nothing until it is known. The reader is woken then.
  std::optional<bool> Answer(Reader& reader);

 private:
  void Ask();

  Runtime& runtime_;
  std::optional<bool> answer_;
  WaitList waiting_;
  Timer retry_;
  Lifetime lifetime_;
};

}  // namespace kstage::camel
