#include "controllers/stand_ins/scaling_history.h"

#include <algorithm>
#include <cmath>
#include <optional>

namespace kstage::stand_ins {
namespace {

constexpr Duration kDownscaleWindow = 5min;
// No window or period may be longer.
constexpr Duration kLongestWindow = 1h;

Duration WindowOf(const Value& rules, Duration otherwise) {
  const Value& seconds = rules["stabilizationWindowSeconds"];
  return seconds.is_null() ? otherwise : std::chrono::seconds(seconds.integer());
}

Value PoliciesOf(const Value& rules, int sign) {
  if (!rules["policies"].empty()) return rules["policies"];
  const auto policy = [](const char* type, int value) {
    return Value::Object({{"type", type}, {"value", value}, {"periodSeconds", 15}});
  };
  const Value doubling = Value::Array({policy("Percent", 100)});
  return sign > 0 ? doubling.Appended(policy("Pods", 4)) : doubling;
}

}  // namespace

int64_t ScalingHistory::Extreme(int64_t wish, Duration window, bool highest, Time now) const {
  for (const auto& [time, replicas] : wishes_) {
    if (time > now - window) wish = highest ? std::max(wish, replicas) : std::min(wish, replicas);
  }
  return wish;
}

int64_t ScalingHistory::Reach(const Value& rules, int sign, int64_t current, Time now) const {
  const std::string_view choice = rules["selectPolicy"].str();
  if (choice == "Disabled") return current;
  std::optional<int64_t> step;
  const Value policies = PoliciesOf(rules, sign);
  for (const Value& policy : policies.items()) {
    int64_t start = current;
    for (const auto& [time, added] : changes_) {
      if (time > now - std::chrono::seconds(policy["periodSeconds"].integer())) start -= added;
    }
    const int64_t amount = sign * policy["value"].integer();
    const double scaled = static_cast<double>(start) * (1 + static_cast<double>(amount) / 100);
    const int64_t end = policy["type"].str() == "Pods"
                            ? start + amount
                            : static_cast<int64_t>(sign > 0 ? std::ceil(scaled) : scaled);
    const int64_t own = sign * (end - current);
    step = choice == "Min" ? std::min(step.value_or(own), own) : std::max(step.value_or(own), own);
  }
  return current + sign * std::max<int64_t>(step.value_or(0), 0);
}

ScalingHistory::Decision ScalingHistory::Decide(AutoscalerView autoscaler, int64_t current,
                                                int64_t wish, Time now) {
  for (std::deque<Entry>* entries : {&wishes_, &changes_}) {
    while (!entries->empty() && entries->front().time < now - kLongestWindow) entries->pop_front();
  }
  const Value& up = autoscaler.behavior()["scaleUp"];
  const Value& down = autoscaler.behavior()["scaleDown"];
  int64_t steady = Extreme(wish, WindowOf(down, kDownscaleWindow), true, now);
  int64_t highest = std::max<int64_t>(2 * current, 4);
  int64_t lowest = 0;
  if (!autoscaler.behavior().is_null()) {
    steady = std::min(std::max(current, Extreme(wish, WindowOf(up, 0s), false, now)), steady);
    highest = Reach(up, 1, current, now);
    lowest = Reach(down, -1, current, now);
  }
  wishes_.push_back({now, wish});
  if (highest < autoscaler.max_replicas() && steady > highest) return {highest, "ScaleUpLimit"};
  if (steady > autoscaler.max_replicas()) return {autoscaler.max_replicas(), "TooManyReplicas"};
  if (lowest > autoscaler.min_replicas() && steady < lowest) return {lowest, "ScaleDownLimit"};
  if (steady < autoscaler.min_replicas()) return {autoscaler.min_replicas(), "TooFewReplicas"};
  return {steady};
}

}  // namespace kstage::stand_ins
