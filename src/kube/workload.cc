#include "kube/workload.h"

#include <algorithm>
#include <charconv>
#include <limits>

#include "kube/label_selector.h"

namespace kstage {

int64_t Portion(const Value& amount, int64_t total, bool round_up) {
  if (!amount.is_string()) return std::max<int64_t>(amount.integer(), 0);
  int32_t percent = 0;
  std::from_chars(amount.str().begin(), amount.str().end(), percent);
  return (std::max(percent, 0) * total + (round_up ? 99 : 0)) / 100;
}

bool WorkloadView::Selects(const Value& labels) const {
  // Nearly every selector is of this form, and then need not be parsed.
  if (const Value& wanted = selector()["matchLabels"];
      selector().size() == 1 && wanted.is_object()) {
    const auto holds = [&](const Value& key) {
      const Value& value = *wanted.FindKey(key);
      return value.is_string() && labels[key.str()] == value;
    };
    return !wanted.empty() && std::ranges::all_of(wanted.keys(), holds);
  }
  const Result<LabelSelector> parsed = LabelSelector::FromValue(selector());
  return parsed && !parsed->empty() && parsed->Matches(labels);
}

std::optional<std::chrono::seconds> DeploymentView::progress_deadline() const {
  const int64_t seconds = spec()["progressDeadlineSeconds"].integer();
  if (seconds == std::numeric_limits<int32_t>::max()) return std::nullopt;
  return std::chrono::seconds(seconds);
}

bool JobView::managed_elsewhere() const {
  const std::string_view manager = spec()["managedBy"].str();
  return !manager.empty() && manager != "kubernetes.io/job-controller";
}

std::optional<int64_t> JobView::Optional(std::string_view field) const {
  const Value& number = spec()[field];
  return number.is_null() ? std::nullopt : std::optional(number.integer());
}

}  // namespace kstage
