#include "endpoint/metric.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

#include <algorithm>
#include <array>

#include "kubelet/usage_rule.h"

namespace kstage::endpoint {
namespace {

constexpr std::string_view kPlaceholder = "{nodeName}";

std::string CheckedName(const Cursor& at, std::string_view punctuation) {
  std::string name = at.text();
  const auto allowed = [&](char c) { return absl::ascii_isalnum(c) || punctuation.contains(c); };
  if (name.empty() || absl::ascii_isdigit(name[0]) || !std::ranges::all_of(name, allowed)) {
    at.Error("Prometheus allows no such name", "use letters, digits and underscores");
  }
  return name;
}

std::optional<cel::Program> CompileCel(const Cursor& at, Metric::Dimension dimension) {
  Result<cel::Program> program = cel::Program::Compile(at.text(), Metric::EnvironmentOf(dimension));
  if (program) return *std::move(program);
  at.ErrorInside("CEL", program.error());
  return std::nullopt;
}

Metric::Family CompileFamily(const Cursor& at) {
  using enum Metric::Kind;
  using enum Metric::Dimension;
  const std::string kind = at["kind"].text();
  const std::string dimension = at["dimension"].text();
  Metric::Family family{
      .name = CheckedName(at["name"], "_:"),
      .help = at["help"].text(),
      .kind = kind == "histogram" ? kHistogram : (kind == "counter" ? kCounter : kGauge),
      .dimension = dimension == "container" ? kContainer : (dimension == "pod" ? kPod : kNode)};
  for (const Cursor& label : at["labels"].items()) {
    std::string name = CheckedName(label["name"], "_");
    if (std::ranges::contains(family.labels, name, &Metric::Label::name)) {
      label["name"].Error("an earlier label has this name too");
    }
    if (auto value = CompileCel(label["value"], family.dimension)) {
      family.labels.push_back({std::move(name), *std::move(value)});
    }
  }
  for (const Cursor& bucket : at["buckets"].items()) {
    if (auto count = CompileCel(bucket["value"], family.dimension)) {
      family.buckets.push_back(
          {bucket["le"].value().number(), *std::move(count), bucket["hidden"].value().boolean()});
    }
  }
  std::ranges::sort(family.labels, {}, &Metric::Label::name);
  std::ranges::stable_sort(family.buckets, {}, &Metric::Bucket::bound);
  if (family.kind == kHistogram) return family;
  if (at["value"].present()) {
    family.value = CompileCel(at["value"], family.dimension);
  } else {
    at.Error(fmt::format("a {} needs a value", kind));
  }
  return family;
}

}  // namespace

const cel::Environment& Metric::EnvironmentOf(Dimension dimension) {
  static const auto kEnvironments = [] {
    std::array<cel::Environment, 3> environments;
    for (size_t i = 0; i < environments.size(); ++i) {
      environments[i].variables = kubelet::UsageEnvironment().variables;
      environments[i].variables.resize(i + 1);
      environments[i].functions = {{"Usage", 2, 3},
                                   {"CumulativeUsage", 2, 3},
                                   {"StartedContainersTotal", 1, 1},
                                   {"startedContainersTotal", 1, 1}};
    }
    return environments;
  }();
  return kEnvironments.at(std::to_underlying(dimension));
}

Metric Metric::Compile(const Cursor& root) {
  const Cursor path = root["spec"]["path"];
  Metric metric{.name = root["metadata"]["name"].text(), .path = path.text()};
  if (!metric.path.starts_with("/metrics")) path.Error("the path must start with /metrics");
  if (metric.path == "/metrics") path.Warn("kstage's own metrics hide this path");
  for (const Cursor& at : root["spec"]["metrics"].items()) {
    Family family = CompileFamily(at);
    const auto earlier = std::ranges::find(metric.families, family.name, &Family::name);
    if (earlier != metric.families.end() && earlier->kind != family.kind) {
      at["kind"].Error("an earlier metric of this name is of another kind");
    }
    metric.families.push_back(std::move(family));
  }
  return metric;
}

bool Metric::for_each_node() const { return path.contains(kPlaceholder); }

std::string Metric::PathFor(std::string_view node) const {
  return absl::StrReplaceAll(path, {{kPlaceholder, node}});
}

std::optional<std::string> Metric::NodeOf(std::string_view requested) const {
  std::string_view node = name;
  if (const size_t at = path.find(kPlaceholder); at < requested.size()) {
    // What follows the placeholder within its segment is no part of the name.
    const size_t end = at + kPlaceholder.size();
    const size_t suffix = std::min(path.find('/', end), path.size()) - end;
    node = requested.substr(at, requested.find('/', at) - at);
    node.remove_suffix(std::min(suffix, node.size()));
  }
  if (PathFor(node) != requested) return std::nullopt;
  return std::string(node);
}

}  // namespace kstage::endpoint
