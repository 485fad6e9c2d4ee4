#include "controllers/integration/routes.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <re2/re2.h>

#include <algorithm>

#include "controllers/integration/catalog.h"
#include "controllers/integration/schedule.h"
#include "value/yaml.h"

namespace kstage::camel {
namespace {

// Reads a part of a YAML route.
struct FlowView {
  // Of a `from`, a `to` or the like.
  Endpoint endpoint() const {
    return node.is_string() ? Endpoint::Parse(node.str())
                            : Endpoint::Parse(node["uri"].str(), node["parameters"]);
  }
  // Of a whole route: its `from`, or null.
  const Value& consumer() const { return node.has("route") ? node["route"]["from"] : node["from"]; }
  // Of a step `kamelet`.
  std::string_view name() const { return node.is_string() ? node.str() : node["name"].str(); }
  // Of a data format.
  std::string_view library() const { return node["library"].str(); }

  const Value& node;
};

// "wire-tap", of Camel 3, is "wireTap".
std::string CamelCase(std::string_view key) {
  std::string name(key);
  for (size_t dash = name.find('-'); dash < name.size() - 1; dash = name.find('-', dash + 1)) {
    name.replace(dash, 2, 1, absl::ascii_toupper(name[dash + 1]));
  }
  return name;
}

// The text with blanks in place of its comments.
std::string WithoutComments(const SourceFile& source) {
  static const RE2 kInXml(R"((?s)(<!--.*?-->))", RE2::Latin1);
  static const RE2 kInCode(
      R"re((?s)""".*?"""|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|(//[^\n]*|/\*.*?\*/))re",
      RE2::Latin1);
  const std::string_view text = source.text.str();
  std::string code(text);
  std::string_view rest = text;
  for (std::string_view comment;
       RE2::FindAndConsume(&rest, source.language == "xml" ? kInXml : kInCode, &comment);) {
    if (!comment.empty())
      code.replace(comment.data() - text.data(), comment.size(), comment.size(), ' ');
  }
  return code;
}

// What the pattern's one group captures, at each match.
std::vector<std::string_view> Captures(std::string_view text, const RE2& pattern) {
  std::vector<std::string_view> all;
  for (std::string_view one; RE2::FindAndConsume(&text, pattern, &one);) all.push_back(one);
  return all;
}

struct ScannedConsumer {
  std::string_view uri;  // Within the code.
  Endpoint endpoint;
};

std::vector<ScannedConsumer> ScanConsumers(std::string_view code) {
  static const RE2 kFrom(R"re((?:\bfromF?\s*\(\s*|<from\s[^>]*?\buri=)["']([^"']+)["']\s*(\+?))re");
  static const RE2 kTemplate(R"(\brouteTemplate\s*\(|<routeTemplate[\s>])");
  const bool templates = RE2::PartialMatch(code, kTemplate);
  std::vector<ScannedConsumer> consumers;
  for (std::string_view uri, plus; RE2::FindAndConsume(&code, kFrom, &uri, &plus);) {
    consumers.push_back({uri, Endpoint::Parse(uri)});
    consumers.back().endpoint.literal = plus.empty() && !templates;
  }
  return consumers;
}

// Timers of one name share a thread, so that one would wait for the other.
std::string OnceUri(int number) {
  return fmt::format("timer:camel-k-overridden-cron{}?delay=0&period=1&repeatCount=1",
                     number == 1 ? "" : fmt::format("-{}", number));
}

Value FlowsFiringOnce(const Value& text, int& count) {
  const Value before = ParseYaml(text.str()).value_or(Value());
  std::vector<Value> flows(std::from_range, before.items());
  for (Value& flow : flows) {
    const Value& consumer = FlowView{flow}.consumer();
    if (!FlowView{consumer}.endpoint().clocked()) continue;
    const Value once = consumer.With("uri", OnceUri(++count)).Without("parameters");
    flow = flow.has("route") ? flow.WithPath({"route", "from"}, once) : flow.With("from", once);
  }
  return std::ranges::equal(flows, before.items()) ? text : ToYaml(Value::Array(flows));
}

Value CodeFiringOnce(const SourceFile& source, int& count) {
  const std::string_view text = source.text.str();
  const std::string code = WithoutComments(source);
  std::string rewritten;
  size_t copied = 0;
  for (const auto& [uri, endpoint] : ScanConsumers(code)) {
    if (!endpoint.clocked()) continue;
    const size_t at = uri.data() - code.data();
    rewritten.append(text.substr(copied, at - copied));
    rewritten +=
        absl::StrReplaceAll(OnceUri(++count), {{"&", source.language == "xml" ? "&amp;" : "&"}});
    copied = at + uri.size();
  }
  return rewritten.append(text.substr(copied));
}

}  // namespace

Result<> Routes::Add(const SourceFile& source) {
  // Such as ${jq(.id)} or ${bean:x}, in the language "simple".
  static const RE2 kFunction(R"(\$\{(\w+)[(:])");
  const std::string_view text = source.text.str();
  for (const std::string_view name : Captures(text, kFunction)) Need(ExtensionOfLanguage(name));
  if (source.language != "yaml") {
    Scan(WithoutComments(source), source.language == "xml");
    return {};
  }
  const Result<Value> flows = ParseYaml(text);
  if (!flows) return Fail("source {} is not YAML: {}", source.name, flows.error().message);
  if (!flows->is_array() && !flows->is_null()) {
    return Fail("source {} must be a list of routes", source.name);
  }
  for (const Value& flow : flows->items()) {
    const Value& consumer = FlowView{flow}.consumer();
    if (!consumer.is_null()) TakeConsumer(FlowView{consumer}.endpoint());
    if (flow.has("rest")) TakeConsumer({.scheme = "rest"});
  }
  Walk(*flows, false);
  return {};
}

void Routes::Walk(const Value& node, bool in_template) {
  for (const Value& item : node.items()) Walk(item, in_template);
  for (const auto& [key, body] : node.members()) {
    const std::string step = CamelCase(key);
    if (IsAmong(step, {"parameters", "properties"})) continue;
    TakeStep(step, body, in_template);
    Walk(body, in_template || step == "routeTemplate");
  }
}

void Routes::TakeStep(std::string_view step, const Value& body, bool in_template) {
  TakeName(step);
  if (IsAmong(step, {"to", "toD", "wireTap", "enrich", "pollEnrich", "poll", "deadLetterUri",
                     "deadLetterChannel"})) {
    TakeEndpoint(FlowView{body}.endpoint());
  } else if (step == "from" && in_template) {
    Endpoint consumer = FlowView{body}.endpoint();
    consumer.literal = false;
    TakeConsumer(consumer);
  } else if (step == "kamelet") {
    TakeEndpoint(Endpoint::Parse(fmt::format("kamelet:{}", FlowView{body}.name())));
  } else if (step == "language") {
    Need(ExtensionOfLanguage(body.str()));
  } else if (step == "bindingMode" && body.str().contains("json")) {
    Need(ExtensionOfFormat("json"));
  } else if (IsAmong(step, {"marshal", "unmarshal", "dataFormats"})) {
    for (const Value& formats : body.is_array() ? body.items() : std::span(&body, 1)) {
      for (const auto& [format, options] : formats.members()) {
        Need(ExtensionOfFormat(format, FlowView{options}.library()));
      }
    }
  }
}

void Routes::Scan(std::string_view code, bool xml) {
  static const RE2 kProducer(
      R"re(\b(?:(?:to[DF]?|wireTap|enrich|pollEnrich|poll|deadLetterChannel)(?:\s*\(\s*|\s[^<>]*?\buri=)|deadLetterUri=)["']([^"':]+:[^"']*)["'])re");
  static const RE2 kKamelet(R"re(\bkamelet(?:\s*\(\s*|\s[^<>]*?\bname=)["']([^"']+))re");
  static const RE2 kRest(R"(\brest\s*[({]|<rest[\s>])");
  static const RE2 kJsonBinding(R"(RestBindingMode\.json|bindingMode\s*[(=]\s*["']json)");
  static const RE2 kLanguage(R"re(\blanguage\s*[(=]\s*["'](\w+))re");
  static const RE2 kClass(R"(\borg\.apache\.camel\.[\w.]+\.(\w+))");
  static const RE2 kCall(R"((\w+)\s*\()");
  static const RE2 kElement(R"(<(\w+))");
  static const RE2 kFormatCall(
      R"((?:marshal|dataFormat)\s*\(\s*\)\s*\.\s*(\w+)\s*\((?:[^;()]*?Library\.(\w+))?)");
  static const RE2 kFormatElement(R"re(<(\w+)(?:\s[^<>]*?\blibrary=["'](\w+))?)re");

  for (const ScannedConsumer& consumer : ScanConsumers(code)) TakeConsumer(consumer.endpoint);
  if (RE2::PartialMatch(code, kRest)) TakeConsumer({.scheme = "rest"});
  for (const auto uri : Captures(code, kProducer)) TakeEndpoint(Endpoint::Parse(uri));
  for (const auto name : Captures(code, kKamelet)) {
    TakeEndpoint(Endpoint::Parse(fmt::format("kamelet:{}", name)));
  }
  for (const auto name : Captures(code, xml ? kElement : kCall)) TakeName(name);
  for (const auto name : Captures(code, kLanguage)) Need(ExtensionOfLanguage(name));
  for (const auto name : Captures(code, kClass)) Need(ExtensionOfClass(name));
  if (RE2::PartialMatch(code, kJsonBinding)) Need(ExtensionOfFormat("json"));
  for (std::string_view format, library;
       RE2::FindAndConsume(&code, xml ? kFormatElement : kFormatCall, &format, &library);) {
    Need(ExtensionOfFormat(format, library));
  }
}

// Of a step or an expression.
void Routes::TakeName(std::string_view name) {
  Need(ExtensionOfLanguage(name.starts_with("jsonpath") ? "jsonpath" : name));
  if (name == "circuitBreaker") Need("microprofile-fault-tolerance");
  if (name == "openApi") Need("rest-openapi");
  if (name == "restConfiguration") TakeEndpoint({.scheme = "rest"});
}

void Routes::TakeConsumer(const Endpoint& consumer) {
  consumers_.push_back(consumer);
  TakeEndpoint(consumer);
}

void Routes::TakeEndpoint(const Endpoint& endpoint) {
  endpoints_.push_back(endpoint);
  Need(ExtensionOfScheme(endpoint.scheme));
  const size_t colon = endpoint.path.find(':');
  const std::string first = endpoint.path.substr(0, colon);
  if (endpoint.scheme == "rest") Need("platform-http");
  if (endpoint.scheme == "dataformat") Need(ExtensionOfFormat(first));
  if (endpoint.scheme == "language") Need(ExtensionOfLanguage(first));
  // master:LOCK:URI
  if (endpoint.scheme == "master" && colon != std::string::npos) {
    Need(ExtensionOfScheme(Endpoint::Parse(endpoint.path.substr(colon + 1)).scheme));
  }
}

// Every runtime has the core.
void Routes::Need(std::string_view extension) {
  if (!extension.empty() && extension != "core") extensions_.insert(extension);
}

bool Routes::Consume(std::string_view scheme) const {
  return std::ranges::contains(consumers_, scheme, &Endpoint::scheme);
}

bool Routes::ServeHttp() const { return std::ranges::any_of(consumers_, &Endpoint::serves_http); }

bool Routes::Passive() const {
  return !consumers_.empty() && std::ranges::all_of(consumers_, &Endpoint::passive);
}

std::string Routes::Schedule() const {
  const auto starred = [](std::string_view text) {
    return absl::StrReplaceAll(text, {{"?", "*"}});
  };
  std::string common;
  for (const Endpoint& consumer : consumers_) {
    if (consumer.passive()) continue;
    const std::string schedule = ScheduleOf(consumer);
    if (common.empty()) common = schedule;
    if (schedule.empty() || starred(schedule) != starred(common)) return "";
  }
  return common;
}

std::vector<SourceFile> FiringOnce(std::vector<SourceFile> sources) {
  int count = 0;
  for (SourceFile& source : sources) {
    const Value text = source.language == "yaml" ? FlowsFiringOnce(source.text, count)
                                                 : CodeFiringOnce(source, count);
    if (text != source.text) source.config_map = {};
    source.text = text;
  }
  return sources;
}

}  // namespace kstage::camel
