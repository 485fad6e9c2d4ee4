#pragma once

#include <chrono>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

namespace prometheus {
class Counter;
class Gauge;
class Histogram;
}  // namespace prometheus

namespace kstage {

// Handles to the series of a Metrics, which must outlive them. Cheap to copy and to update.
class Counter {
 public:
  explicit Counter(prometheus::Counter& series) : series_(&series) {}
  void Increment() const;

 private:
  prometheus::Counter* series_;
};

class Gauge {
 public:
  explicit Gauge(prometheus::Gauge& series) : series_(&series) {}
  void Set(double value) const;

 private:
  prometheus::Gauge* series_;
};

class Histogram {
 public:
  explicit Histogram(prometheus::Histogram& series) : series_(&series) {}
  void Observe(std::chrono::duration<double> time) const;

 private:
  prometheus::Histogram* series_;
};

// Prometheus series. Asking again for a name and labels gives the same series.
class Metrics {
 public:
  using Labels = std::initializer_list<std::pair<std::string_view, std::string_view>>;

  Metrics();
  ~Metrics();

  Counter AddCounter(const std::string& name, const std::string& help, Labels labels = {});
  Gauge AddGauge(const std::string& name, const std::string& help, Labels labels = {});
  // Its buckets span a millisecond to a minute.
  Histogram AddSeconds(const std::string& name, const std::string& help, Labels labels = {});

  // The text exposition format.
  std::string Render() const;

 private:
  struct Registry;
  std::unique_ptr<Registry> registry_;
};

}  // namespace kstage
