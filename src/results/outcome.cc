#include "results/outcome.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "kube/workload.h"
#include "results/states.h"
#include "results/steps.h"

namespace kstage::results {
namespace {

constexpr double kMillisPerHour = 3'600'000;

// To four decimals, or to four digits of a smaller number.
double Rounded(double number) {
  if (std::abs(number) < 1e-12) return 0;
  const double scale = std::pow(10, std::max(4.0, 3 - std::floor(std::log10(std::abs(number)))));
  return std::round(number * scale) / scale;
}

double InSeconds(Millis time) { return static_cast<double>(time) / 1000; }

Value DistributionOf(std::vector<Millis> times) {
  std::ranges::sort(times);
  const auto rank = [&](size_t percent) {
    return times.empty() ? Value() : InSeconds(times[(times.size() * percent + 99) / 100 - 1]);
  };
  const double sum = std::accumulate(times.begin(), times.end(), 0.0) / 1000;
  return Value::Object({{"count", times.size()},
                        {"mean", times.empty() ? Value() : Rounded(sum / times.size())},
                        {"p50", rank(50)},
                        {"p90", rank(90)},
                        {"p99", rank(99)},
                        {"max", rank(100)}});
}

// The commonest first.
Value CountsByReason(const std::map<std::string, int64_t>& counts) {
  std::multimap<int64_t, std::string_view, std::greater<>> ranked;
  for (const auto& [reason, count] : counts) ranked.emplace(count, reason);
  std::vector<Value> items;
  items.reserve(ranked.size());
  for (const auto& [count, reason] : ranked)
    items.push_back(Value::Object({{"reason", reason}, {"count", count}}));
  return Value::Array(items);
}

// Each resource's amount, multiplied by the time for which it was there.
using Integrals = std::map<std::string_view, double>;

void Integrate(const Value& amounts, Millis length, Integrals& sums) {
  for (const auto& [resource, amount] : amounts.members())
    sums[resource] += amount.number() * static_cast<double>(length);
}

// The sums of a whole run, or of one group.
class Sums {
 public:
  void AddPod(const Run::Pod& pod) {
    restarts_ += pod.restarts;
    evicted_ += pod.evicted ? 1 : 0;
    if (pod.created != kNever) {
      ++created_;
      if (pod.bound != kNever) waits_.push_back(pod.bound - pod.created);
      if (pod.ready != kNever) startups_.push_back(pod.ready - pod.created);
    }
    const PodView latest(pod.latest);
    if (!latest.exists()) return;
    const bool pending = latest.phase() == PodPhase::kPending;
    ++phases_[pending ? "Pending" : latest.status()["phase"].str()];
    if (pending) ++pending_[PendingReason(latest)];
    if (!pending && latest.active() && !latest.ready()) ++not_ready_;
  }

  void AddClaim(const Run::Claim& claim, Millis now) {
    Integrate(claim.amounts, claim.period.LengthUntil(now), requested_);
  }

  void AddStint(const Run::Stint& stint, std::optional<double> price, Millis now) {
    const Millis length = stint.period.LengthUntil(now);
    nodes_.Add(stint.period, 1);
    node_time_ += static_cast<double>(length);
    if (stint.busy) busy_time_ += static_cast<double>(length);
    Integrate(stint.allocatable, length, allocatable_);
    if (price) cost_ = cost_.value_or(0) + *price * static_cast<double>(length);
    if (!price) unpriced_.insert(stint.node);
  }

  void AddWorkload(const Value& object) {
    const JobView view(object);
    const Value named = Value::Object({{"namespace", view.ns()}, {"name", view.name()}});
    const std::optional<Replicas> replicas = ReplicasOf(object);
    if (!replicas && view.failed())
      failed_jobs_.push_back(named.With("reason", view.condition("Failed").reason()));
    if (!replicas || replicas->ready >= replicas->wanted || view.terminating() ||
        view.controller().is(kDeployment))
      return;
    short_.push_back(named.With("kind", view.kind())
                         .With("ready", replicas->ready)
                         .With("wanted", replicas->wanted));
  }

  // `supply` has the nodes that the requests are set against.
  Value Figures(const Sums& supply) const {
    return Value::Object({{"pods", Pods()},
                          {"nodes", Nodes()},
                          {"requested", Requested(supply.allocatable_)},
                          {"end", End()}});
  }

 private:
  Value Pods() const {
    return Value::Object({{"created", created_},
                          {"bound", waits_.size()},
                          {"neverBound", created_ - waits_.size()},
                          {"neverReady", created_ - startups_.size()},
                          {"restarts", restarts_},
                          {"evicted", evicted_},
                          {"wait", DistributionOf(waits_)},
                          {"startup", DistributionOf(startups_)}});
  }

  Value Nodes() const {
    double peak = 0;
    for (const auto& [time, count] : nodes_.Points()) peak = std::max(peak, count);
    return Value::Object({{"peak", std::llround(peak)},
                          {"hours", Rounded(node_time_ / kMillisPerHour)},
                          {"busyHours", Rounded(busy_time_ / kMillisPerHour)},
                          {"cost", cost_ ? Rounded(*cost_ / kMillisPerHour) : Value()},
                          {"unpriced", unpriced_.size()}});
  }

  Value Requested(const Integrals& allocatable) const {
    std::vector<Value::Member> shares;
    for (const auto& [resource, sum] : requested_) shares.emplace_back(resource, Value());
    for (const auto& [resource, room] : allocatable) {
      const auto asked = requested_.find(resource);
      const double sum = asked == requested_.end() ? 0 : asked->second;
      shares.emplace_back(resource, room > 0 ? Rounded(sum / room) : Value());
    }
    return Value::Object(shares);
  }

  Value End() const {
    const std::vector<Value::Member> phases(phases_.begin(), phases_.end());
    return Value::Object({{"pods", Value::Object(phases)},
                          {"pending", CountsByReason(pending_)},
                          {"notReady", not_ready_},
                          {"shortWorkloads", Value::Array(short_)},
                          {"failedJobs", Value::Array(failed_jobs_)}});
  }

  size_t created_ = 0;
  int64_t restarts_ = 0;
  int64_t evicted_ = 0;
  std::vector<Millis> waits_;
  std::vector<Millis> startups_;
  Steps nodes_;
  double node_time_ = 0;
  double busy_time_ = 0;
  std::optional<double> cost_;
  absl::flat_hash_set<size_t> unpriced_;
  Integrals requested_;
  Integrals allocatable_;
  std::map<std::string_view, int64_t> phases_;
  std::map<std::string, int64_t> pending_;
  int64_t not_ready_ = 0;
  std::vector<Value> short_;
  std::vector<Value> failed_jobs_;
};

// `sums_for` picks by an object's labels, or else by a second set: its node's, or its pods'.
void SumUp(const Run& run, const Prices& prices,
           const std::function<Sums&(const Value&, const Value&)>& sums_for) {
  absl::flat_hash_map<Value, Value> node_labels;
  for (const Run::Node& node : run.nodes()) node_labels[node.name] = node.labels;
  const auto sums_of = [&](const Run::Pod& pod) -> Sums& {
    return sums_for(pod.labels, node_labels[pod.node]);
  };
  for (const Run::Pod& pod : run.pods()) sums_of(pod).AddPod(pod);
  for (const Run::Claim& claim : run.claims())
    sums_of(run.pods()[claim.pod]).AddClaim(claim, run.now());
  for (const Run::Stint& stint : run.stints()) {
    const Run::Node& node = run.nodes()[stint.node];
    const Value& annotation = stint.price.is_null() ? node.price : stint.price;
    sums_for(node.labels, {}).AddStint(stint, prices.Of(annotation, node.labels), run.now());
  }
  for (const Value& workload : run.Workloads()) {
    const WorkloadView view(workload);
    sums_for(view.pod_template().labels(), view.labels()).AddWorkload(workload);
  }
}

Value GroupsOf(const Run& run, const Prices& prices, const std::string& label, const Sums& whole) {
  std::map<std::string, Sums, std::less<>> groups;
  SumUp(run, prices, [&](const Value& first, const Value& second) -> Sums& {
    const Value& value = (first.has(label) ? first : second)[label];
    return groups[std::string(value.is_null() ? kNoGroup : value.str())];
  });
  const bool splits_nodes =
      std::ranges::any_of(run.nodes(), [&](const Run::Node& n) { return n.labels.has(label); });
  const Value empty = Sums().Figures(whole).Without("nodes");
  std::vector<Value::Member> members;
  for (const auto& [name, sums] : groups) {
    const Value figures = splits_nodes ? sums.Figures(sums) : sums.Figures(whole).Without("nodes");
    if (splits_nodes || name != kNoGroup || figures != empty) members.emplace_back(name, figures);
  }
  return Value::Object(members);
}

Value RecordingOf(const Run& run) {
  Millis blind = 0;
  for (const Period& period : run.blind()) blind += period.LengthUntil(run.now());
  const std::vector<Value> unread(run.unread().begin(), run.unread().end());
  return Value::Object(
      {{"cut", run.cut()}, {"blindSeconds", InSeconds(blind)}, {"unread", Value::Array(unread)}});
}

}  // namespace

Value OutcomeOf(const Run& run, const Prices& prices, const std::string& label) {
  Sums whole;
  SumUp(run, prices, [&](const Value&, const Value&) -> Sums& { return whole; });
  Value outcome = whole.Figures(whole)
                      .With("seconds", InSeconds(run.now()))
                      .With("warnings", CountsByReason(run.warnings()))
                      .With("recording", RecordingOf(run));
  if (label.empty()) return outcome;
  return outcome.With("groupBy", label).With("groups", GroupsOf(run, prices, label, whole));
}

Value DifferenceOf(const Value& run, const Value& other) {
  if (run.is_int() && other.is_int()) return other.integer() - run.integer();
  if (run.is_number() && other.is_number()) return Rounded(other.number() - run.number());
  if (!run.is_object() || !other.is_object()) return {};
  std::vector<Value::Member> members;
  for (const Value* side : {&run, &other}) {
    for (const auto& [key, value] : side->members()) {
      // A count that one side lacks, as of a phase, is zero there.
      const Value absent = value.is_int() ? Value(0) : Value();
      if (side == &other && run.has(key)) continue;
      const Value difference =
          DifferenceOf(run.has(key) ? run[key] : absent, other.has(key) ? other[key] : absent);
      if (!difference.is_null()) members.emplace_back(key, difference);
    }
  }
  return Value::Object(members);
}

}  // namespace kstage::results
