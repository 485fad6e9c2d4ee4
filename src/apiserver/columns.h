#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "kube/pod.h"

namespace kstage::apiserver {

// A column of `kubectl get`.
struct Column {
  using Compute = Value (*)(const ObjectView& object, Time now);

  std::string_view name;
  // The cell is what this JSONPath finds, or else the fallback, unless there is a function for it.
  std::string_view path;
  std::string_view fallback;
  Compute compute = nullptr;
  std::string_view type = "string";
  bool wide = false;
};

// All columns of a built-in kind. The object must be in the version in which it is stored.
std::vector<Column> ColumnsOf(std::string_view kind);

// As in "5m3s" or "12d".
std::string HumanDuration(Duration duration);
// "<unknown>" if that is no time.
std::string AgeOf(const Value& time, Time now);

// What `kubectl get pods` says of a pod.
struct PodSummary {
  PodSummary(const PodView& pod, Time now);

  std::string ready;
  std::string status;
  std::string restarts;
};

}  // namespace kstage::apiserver
