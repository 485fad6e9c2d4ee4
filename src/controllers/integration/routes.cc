#include "controllers/integration/routes.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <re2/re2.h>

#include <algorithm>

#include "value/json.h"
#include "value/yaml.h"

namespace kstage::camel {
namespace {

constexpr std::string_view kOnce = "timer:camel-k-overridden-cron?delay=0&period=1&repeatCount=1";

bool IsAmong(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::contains(words, word);
}

bool IsHttp(const Endpoint& consumer) {
  return IsAmong(consumer.scheme,
                 {"rest", "platform-http", "knative", "netty-http", "servlet", "cxf", "grpc"});
}

bool IsPassive(const Endpoint& consumer) {
  return IsAmong(consumer.scheme,
                 {"direct", "seda", "bean", "class", "browse", "controlbus", "dataformat",
                  "dataset", "language", "log", "mock", "ref", "stub", "validator"});
}

Endpoint ParseUri(std::string_view uri, const Value& more_parameters = {}) {
  static const RE2 kScheme("^([a-z][a-z0-9+.-]*)(?:[:?]|$)");
  Endpoint endpoint;
  RE2::PartialMatch(uri, kScheme, &endpoint.scheme);
  const size_t mark = uri.find('?');
  const std::string query =
      absl::StrReplaceAll(mark == std::string_view::npos ? "" : uri.substr(mark + 1),
                          {{"&amp;", "&"}, {"+", " "}, {"%20", " "}});
  for (const std::string_view item : absl::StrSplit(query, '&', absl::SkipEmpty())) {
    const std::pair<std::string_view, std::string_view> pair =
        absl::StrSplit(item, absl::MaxSplits('=', 1));
    endpoint.parameters = endpoint.parameters.With(pair.first, pair.second);
  }
  for (const auto& [name, value] : more_parameters.members()) {
    endpoint.parameters = endpoint.parameters.With(name, value.is_string() ? value : ToJson(value));
  }
  return endpoint;
}

// Reads a part of a YAML route.
struct FlowView {
  // Of a `from`, a `to` or the like.
  Endpoint endpoint() const {
    return node.is_string() ? ParseUri(node.str())
                            : ParseUri(node["uri"].str(), node["parameters"]);
  }
  // Of a whole route: its `from`, or null.
  const Value& consumer() const { return node.has("route") ? node["route"]["from"] : node["from"]; }

  const Value& node;
};

void CollectProducers(const Value& node, std::vector<Endpoint>& producers) {
  for (const Value& item : node.items()) CollectProducers(item, producers);
  for (const auto& [step, value] : node.members()) {
    if (IsAmong(step, {"to", "toD", "to-d", "wireTap", "wire-tap", "enrich", "pollEnrich",
                       "poll-enrich", "poll"})) {
      producers.push_back(FlowView{value}.endpoint());
    } else if (step != "parameters") {
      CollectProducers(value, producers);
    }
  }
}

// Each matches a call or an XML element, and captures its URI.
const RE2& ConsumerPattern() {
  static const RE2 kPattern(R"re((?:\bfromF?\s*\(\s*|<from\s[^>]*?\buri=)["']([^"']+)["'])re");
  return kPattern;
}

const RE2& ProducerPattern() {
  static const RE2 kPattern(
      R"re(\b(?:to[DF]?|wireTap|enrich|pollEnrich)(?:\s*\(\s*|\s[^<>]*?\buri=)["']([^"':]+:[^"']*)["'])re");
  return kPattern;
}

std::vector<std::string_view> Scan(std::string_view text, const RE2& pattern) {
  std::vector<std::string_view> uris;
  for (std::string_view uri; RE2::FindAndConsume(&text, pattern, &uri);) uris.push_back(uri);
  return uris;
}

std::string TimerSchedule(const Endpoint& timer) {
  constexpr int64_t kMinute = 60'000;
  constexpr int64_t kHour = 60 * kMinute;
  const Value& parameters = timer.parameters;
  int64_t period = 0;
  if (parameters.has("delay") || parameters.has("repeatCount") || parameters.has("time") ||
      !absl::SimpleAtoi(timer.parameter("period"), &period) || period <= 0) {
    return "";
  }
  if (period == 24 * kHour) return "0 0 * * ?";
  if (period % kHour == 0 && 24 * kHour % period == 0) {
    return fmt::format("0 0/{} * * ?", period / kHour);
  }
  if (period % kMinute == 0 && kHour % period == 0) {
    return fmt::format("0/{} * * * ?", period / kMinute);
  }
  return "";
}

// Quartz's own additions, such as "L" and "#", are beyond a CronJob.
std::string FiveFields(std::string_view expression) {
  static const RE2 kBeyond(R"([#{]|(^|[\s\d,])(L|W|LW)($|[\s,-]))");
  std::vector<std::string_view> fields = absl::StrSplit(expression, ' ', absl::SkipEmpty());
  if (fields.size() == 7 && IsAmong(fields.back(), {"*", "?"})) fields.pop_back();
  if (fields.size() == 6 && fields.front() == "0") fields.erase(fields.begin());
  if (fields.size() != 5 || RE2::PartialMatch(expression, kBeyond)) return "";
  return absl::StrJoin(fields, " ");
}

std::string ScheduleOf(const Endpoint& consumer) {
  if (consumer.scheme == "timer") return TimerSchedule(consumer);
  if (consumer.scheme == "cron") return FiveFields(consumer.parameter("schedule"));
  if (consumer.scheme == "quartz") return FiveFields(consumer.parameter("cron"));
  return "";
}

bool IsScheduled(const Endpoint& consumer) {
  return IsAmong(consumer.scheme, {"timer", "cron", "quartz"});
}

Value FlowFiringOnce(const Value& flow) {
  const Value& consumer = FlowView{flow}.consumer();
  if (!IsScheduled(FlowView{consumer}.endpoint())) return flow;
  const Value once = consumer.With("uri", kOnce).Without("parameters");
  return flow.has("route") ? flow.WithPath({"route", "from"}, once) : flow.With("from", once);
}

}  // namespace

Result<> Routes::Add(const SourceFile& source) {
  const std::string_view text = source.text.str();
  if (source.language != "yaml") {
    static const RE2 kRest(R"(\brest\s*[({]|<rest[\s>])");
    for (const auto uri : Scan(text, ConsumerPattern())) consumers_.push_back(ParseUri(uri));
    for (const auto uri : Scan(text, ProducerPattern())) producers_.push_back(ParseUri(uri));
    if (RE2::PartialMatch(text, kRest)) consumers_.push_back({.scheme = "rest"});
    return {};
  }
  const Result<Value> flows = ParseYaml(text);
  if (!flows) return Fail("source {} is not YAML: {}", source.name, flows.error().message);
  if (!flows->is_array() && !flows->is_null()) {
    return Fail("source {} must be a list of routes", source.name);
  }
  for (const Value& flow : flows->items()) {
    const Value& consumer = FlowView{flow}.consumer();
    if (!consumer.is_null()) consumers_.push_back(FlowView{consumer}.endpoint());
    if (flow.has("rest")) consumers_.push_back({.scheme = "rest"});
  }
  CollectProducers(*flows, producers_);
  return {};
}

std::vector<Value> Routes::Dependencies() const {
  std::vector<Value> dependencies;
  for (const std::vector<Endpoint>* endpoints : {&consumers_, &producers_}) {
    for (const Endpoint& endpoint : *endpoints) {
      if (!endpoint.scheme.empty()) dependencies.emplace_back("camel:" + endpoint.scheme);
    }
  }
  return dependencies;
}

bool Routes::ServeHttp() const { return std::ranges::any_of(consumers_, IsHttp); }

bool Routes::Passive() const {
  return !consumers_.empty() && std::ranges::all_of(consumers_, IsPassive);
}

std::string Routes::Schedule() const {
  const auto starred = [](std::string_view text) {
    return absl::StrReplaceAll(text, {{"?", "*"}});
  };
  std::string common;
  for (const Endpoint& consumer : consumers_) {
    if (IsPassive(consumer)) continue;
    const std::string schedule = ScheduleOf(consumer);
    if (common.empty()) common = schedule;
    if (schedule.empty() || starred(schedule) != starred(common)) return "";
  }
  return common;
}

std::string FiringOnce(const SourceFile& source) {
  const std::string_view text = source.text.str();
  if (source.language == "yaml") {
    const Value before = ParseYaml(text).value_or(Value());
    std::vector<Value> flows;
    for (const Value& flow : before.items()) flows.push_back(FlowFiringOnce(flow));
    return std::ranges::equal(flows, before.items()) ? std::string(text)
                                                     : ToYaml(Value::Array(flows));
  }
  const std::string once =
      absl::StrReplaceAll(kOnce, {{"&", source.language == "xml" ? "&amp;" : "&"}});
  std::string rewritten;
  size_t copied = 0;
  for (const std::string_view uri : Scan(text, ConsumerPattern())) {
    if (!IsScheduled(ParseUri(uri))) continue;
    const size_t at = uri.data() - text.data();
    rewritten.append(text.substr(copied, at - copied)).append(once);
    copied = at + uri.size();
  }
  return rewritten.append(text.substr(copied));
}

}  // namespace kstage::camel
