#pragma once

#include <span>
#include <string>

#include "base/time.h"

namespace kstage {

struct TestCase {
  enum class Verdict { kPassed, kFailed, kInvalid, kSkipped };

  std::string name;
  std::string file;
  Verdict verdict = Verdict::kPassed;
  // Why it did not pass: in one line, and in full.
  std::string message;
  std::string details;
  Duration time{};
};

// It is well-formed, whatever bytes the texts hold.
std::string JunitXml(std::span<const TestCase> cases);

}  // namespace kstage
