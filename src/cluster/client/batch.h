#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cluster/client/session.h"

// Writing many objects. Each function tries them all, and fails if any one did.
namespace kstage {

// Counts the objects that a job failed on, and keeps the first few causes.
class Failures {
 public:
  void Add(std::string_view object, std::string_view cause);
  // An error if there are any. `verb` is as in "created".
  Result<> Verdict(size_t total, std::string_view verb) const;

 private:
  size_t count_ = 0;
  std::string causes_;
};

// To delete what is not there is no failure. `verb` is for the progress line and the error.
Result<> SendAll(Session& session, std::vector<Request> requests, std::string_view verb);

// Creates or updates each object, by server-side apply.
Result<> ApplyAll(Session& session, std::span<const Value> objects);
Result<> DeleteAll(Session& session, std::span<const Value> objects);

}  // namespace kstage
