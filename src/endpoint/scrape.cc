#include "endpoint/scrape.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "kube/pod.h"

namespace kstage::endpoint {
namespace {

using Series = prometheus::ClientMetric;

const cel::Variable& VariableAt(size_t slot) {
  return Metric::EnvironmentOf(Metric::Dimension::kContainer).variables[slot];
}

class MetricActivation final : public cel::Activation {
 public:
  MetricActivation(Meter& meter, const Meter::Scope& scope) : meter_(meter), scope_(scope) {}

  Result<cel::Datum> Get(size_t slot) override {
    const std::array values{&scope_.node, &scope_.pod, &scope_.container};
    return cel::Datum::Borrow(*values.at(slot), VariableAt(slot).type);
  }
  Time Now() override { return meter_.Now(); }
  double RandomFraction() override { return meter_.random().Fraction(); }

  Result<cel::Datum> Call(size_t function, std::span<const cel::Datum> args) override {
    if (function >= Metric::kStartedContainers) return StartedContainers(args[0]);
    const bool of_pod = args[0].schema() == VariableAt(1).type;
    if (!(of_pod || (IsNode(args[0]) && args.size() == 2)) || !args[1].is_string() ||
        !args.back().is_string()) {
      return Fail("a usage is asked of a node or a pod, by resource, and for a pod by container");
    }
    Meter::Scope scope{scope_.node, of_pod ? scope_.pod : Value()};
    if (args.size() == 3) {
      for (const Value& container : PodView(scope.pod).pod_spec().containers().items()) {
        if (container["name"].str() == args[2].str()) scope.container = container;
      }
      if (scope.container.is_null()) return cel::Datum::Double(0);
    }
    return cel::Datum::Double(function == Metric::kUsage
                                  ? meter_.Usage(scope, args[1].str()).ToDouble()
                                  : meter_.CumulativeUsage(scope, args[1].str()));
  }

  Result<double> Number(const cel::Program& program) {
    KSTAGE_ASSIGN(const cel::Datum datum, program.Evaluate(*this));
    if (datum.is_number()) return datum.number();
    if (datum.is(cel::Datum::Kind::kQuantity)) return datum.quantity().ToDouble();
    if (datum.is(cel::Datum::Kind::kDuration)) return static_cast<double>(datum.duration().count());
    if (datum.is_bool()) return datum.boolean() ? 1 : 0;
    return Fail("a value cannot be {}", datum.type_name());
  }

 private:
  static bool IsNode(const cel::Datum& datum) { return datum.schema() == VariableAt(0).type; }

  Result<cel::Datum> StartedContainers(const cel::Datum& of) {
    if (of.is_string()) return cel::Datum::Int(meter_.StartedContainers(meter_.Node(of.json())));
    if (!IsNode(of)) return Fail("StartedContainersTotal takes a node or its name");
    return cel::Datum::Double(static_cast<double>(meter_.StartedContainers(scope_.node)));
  }

  Meter& meter_;
  const Meter::Scope& scope_;
};

Result<Series::Histogram> Accumulate(const Metric::Family& family, MetricActivation& activation) {
  constexpr double kLargestCount = 1e18;
  Series::Histogram histogram;
  for (const Metric::Bucket& bucket : family.buckets) {
    KSTAGE_ASSIGN(const double count, activation.Number(bucket.count));
    if (std::isnan(count) || count < 0 || count > kLargestCount) {
      return Fail("a bucket cannot count {}", count);
    }
    histogram.sample_count += static_cast<uint64_t>(count);
    histogram.sample_sum += bucket.bound * std::floor(count);
    if (!bucket.hidden) histogram.bucket.push_back({histogram.sample_count, bucket.bound});
  }
  return histogram;
}

Result<Series> Evaluate(const Metric::Family& family, MetricActivation activation) {
  Series series;
  for (const Metric::Label& label : family.labels) {
    KSTAGE_ASSIGN(const cel::Datum value, label.value.Evaluate(activation));
    if (!value.is_string()) return Fail("the label {} cannot be {}", label.name, value.type_name());
    series.label.push_back({label.name, std::string(value.str())});
  }
  if (family.value) {
    KSTAGE_ASSIGN(series.gauge.value, activation.Number(*family.value));
    series.counter.value = series.gauge.value;
  } else {
    KSTAGE_ASSIGN(series.histogram, Accumulate(family, activation));
  }
  return series;
}

std::vector<Meter::Scope> Scopes(Metric::Dimension dimension, const Value& node, Meter& meter) {
  if (dimension == Metric::Dimension::kNode) return {{.node = node}};
  std::vector<Meter::Scope> scopes;
  for (const auto& [key, pod] : meter.PodsOn(node)) {
    if (dimension == Metric::Dimension::kPod) {
      scopes.push_back({node, pod});
      continue;
    }
    for (const Value& container : PodView(pod).pod_spec().containers().items()) {
      scopes.push_back({node, pod, container});
    }
  }
  return scopes;
}

Result<std::vector<Series>> AllSeries(const Metric::Family& family, const Value& node,
                                      Meter& meter) {
  std::vector<Series> all;
  for (const Meter::Scope& scope : Scopes(family.dimension, node, meter)) {
    KSTAGE_ASSIGN(all.emplace_back(), Evaluate(family, MetricActivation(meter, scope)));
  }
  return all;
}

prometheus::MetricFamily Heading(const Metric::Family& family) {
  using enum prometheus::MetricType;
  return {.name = family.name,
          .help = absl::StrReplaceAll(absl::StripAsciiWhitespace(family.help),
                                      {{"\\", "\\\\"}, {"\n", "\\n"}}),
          .type = std::array{Gauge, Counter, Histogram}.at(std::to_underlying(family.kind))};
}

}  // namespace

Scraped Scrape(const Metric& metric, const Value& node, Meter& meter) {
  Scraped scraped;
  std::vector<prometheus::MetricFamily> families;
  // Of series with the same name and labels, the last counts.
  std::map<std::string, std::map<std::vector<Series::Label>, Series>> by_name;
  for (const Metric::Family& family : metric.families) {
    const Result<std::vector<Series>> all = AllSeries(family, node, meter);
    if (!all) {
      scraped.errors.push_back(fmt::format("{}: {}", family.name, all.error().message));
      continue;
    }
    if (!all->empty() && !by_name.contains(family.name)) families.push_back(Heading(family));
    for (const Series& series : *all) by_name[family.name][series.label] = series;
  }
  for (prometheus::MetricFamily& family : families) {
    for (auto& [labels, series] : by_name[family.name]) family.metric.push_back(std::move(series));
  }
  scraped.text = prometheus::TextSerializer().Serialize(families);
  return scraped;
}

}  // namespace kstage::endpoint
