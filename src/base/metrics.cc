#include "base/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

namespace kstage {
namespace {

prometheus::Labels Convert(Metrics::Labels labels) {
  prometheus::Labels converted;
  for (const auto& [name, value] : labels) converted.emplace(name, value);
  return converted;
}

}  // namespace

struct Metrics::Registry : prometheus::Registry {};

void Counter::Increment() const { series_->Increment(); }
void Gauge::Set(double value) const { series_->Set(value); }
void Histogram::Observe(std::chrono::duration<double> time) const {
  series_->Observe(time.count());
}

Metrics::Metrics() : registry_(std::make_unique<Registry>()) {}
Metrics::~Metrics() = default;

Counter Metrics::AddCounter(const std::string& name, const std::string& help, Labels labels) {
  return Counter(
      prometheus::BuildCounter().Name(name).Help(help).Register(*registry_).Add(Convert(labels)));
}

Gauge Metrics::AddGauge(const std::string& name, const std::string& help, Labels labels) {
  return Gauge(
      prometheus::BuildGauge().Name(name).Help(help).Register(*registry_).Add(Convert(labels)));
}

Histogram Metrics::AddSeconds(const std::string& name, const std::string& help, Labels labels) {
  const prometheus::Histogram::BucketBoundaries buckets{0.001, 0.005, 0.025, 0.1, 0.25,
                                                        1,     5,     15,    60};
  return Histogram(prometheus::BuildHistogram()
                       .Name(name)
                       .Help(help)
                       .Register(*registry_)
                       .Add(Convert(labels), buckets));
}

std::string Metrics::Render() const {
  return prometheus::TextSerializer().Serialize(registry_->Collect());
}

}  // namespace kstage
