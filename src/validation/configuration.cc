#include <absl/strings/escaping.h>

#include <algorithm>

#include "lang/cel/program.h"
#include "net/url.h"
#include "validation/kind_checks.h"
#include "validation/metadata.h"
#include "value/json.h"

namespace kstage::validation {
namespace {

constexpr size_t kLargestData = 1 << 20;

std::string Decoded(const Value& base64) {
  std::string bytes;
  return absl::Base64Unescape(base64.str(), &bytes) ? bytes : "";
}

void CheckFrozen(const Change& change, Field::Words parts) {
  if (!change.before["immutable"].boolean()) return;
  for (const std::string_view part : parts) {
    if (change.Touches(part))
      change.object[part].Forbidden("field is immutable when `immutable` is set");
  }
}

void CheckKeys(const Field& data) {
  for (const Value& key : data.value().keys()) data.Entry(key.str()).Holding(key).Is(kFileKey);
}

void CheckSecretType(const Field& secret) {
  const Field data = secret["data"];
  const std::string_view type = secret.value()["type"].str();
  const auto need = [&](std::string_view key) {
    if (!data.Entry(key).is_set()) data.Entry(key).Required();
    return data.Entry(key).is_set();
  };
  if (type == "kubernetes.io/service-account-token")
    secret["metadata"]["annotations"].Entry("kubernetes.io/service-account.name").Needed();
  if (type == "kubernetes.io/ssh-auth") data.Entry("ssh-privatekey").Needed();
  if (type == "kubernetes.io/tls") std::ranges::for_each(std::array{"tls.crt", "tls.key"}, need);
  if (type == "kubernetes.io/basic-auth" && !data["username"].is_set() &&
      !data["password"].is_set())
    std::ranges::for_each(std::array{"username", "password"}, need);
  if (type.starts_with("kubernetes.io/docker")) {
    const std::string key = "." + std::string(type.substr(type.find('/') + 1));
    if (need(key) && !ParseJson(Decoded(data.value()[key])).value_or(Value()).is_object())
      data.Entry(key).Holding("<secret contents redacted>").Invalid("must be a JSON object");
  }
}

void CheckWebhookRule(const Field& rule) {
  for (const char* key : {"operations", "apiGroups", "apiVersions"}) {
    const Field list = rule[key];
    if (list.Needed() && list.value().size() > 1 &&
        std::ranges::contains(list.value().items(), "*"))
      list.Invalid("if '*' is present, it must stand alone");
  }
  for (const Field& operation : rule["operations"].items())
    operation.IsOneOf({"*", "CONNECT", "CREATE", "DELETE", "UPDATE"});
  const Field resources = rule["resources"];
  resources.Needed();
  const std::span<const Value> all = resources.value().items();
  if (all.size() > 1 && std::ranges::contains(all, "*/*"))
    resources.Invalid("if '*/*' is present, it must stand alone");
  for (const char* key : {"apiVersions", "resources"}) {
    for (const Field& item : rule[key].items()) item.Needed();
  }
  rule["scope"].IsOneOf({"*", "Cluster", "Namespaced"});
}

void CheckMatchConditions(const Field& conditions) {
  const cel::Environment environment{
      .variables = {{.name = "object"}, {.name = "oldObject"}, {.name = "request"}}};
  conditions.HasAtMost(64);
  std::vector<Value> names;
  for (const Field& condition : conditions.items()) {
    condition["name"].IsNeeded(kQualifiedName);
    if (condition["name"].is_filled()) condition["name"].IsNewIn(names);
    const Field expression = condition["expression"];
    if (!expression.Needed()) continue;
    const Result<cel::Program> program = cel::Program::Compile(expression.str(), environment);
    if (!program) expression.Invalid("compilation failed: " + program.error().message);
  }
}

}  // namespace

void CheckConfigMap(const Change& change) {
  CheckFrozen(change, {"immutable", "data", "binaryData"});
  const Field text = change.object["data"];
  const Field binary = change.object["binaryData"];
  CheckKeys(text);
  CheckKeys(binary);
  size_t size = 0;
  for (const auto& [key, value] : text.value().members()) {
    if (binary.value().has(key)) text.Entry(key).Invalid("duplicate of key present in binaryData");
    size += value.str().size();
  }
  for (const Value& value : binary.value().values()) size += Decoded(value).size();
  if (size > kLargestData) text.Called("[]").TooLong(kLargestData);
}

void CheckSecret(const Change& change) {
  CheckFrozen(change, {"immutable", "data"});
  if (!change.is_new()) change.object["type"].Keeps(change.before["type"]);
  const Field data = change.object["data"];
  CheckKeys(data);
  size_t size = 0;
  for (const Value& value : data.value().values()) size += Decoded(value).size();
  if (size > kLargestData) data.TooLong(kLargestData);
  CheckSecretType(change.object);
}

void CheckWebhookClient(const Field& config) {
  const Field url = config["url"];
  const Field service = config["service"];
  if (url.is_set() == service.is_set())
    return config.Required("exactly one of url or service is required");
  if (service.is_set()) {
    // The API server reports each of the two as the other.
    service["namespace"].Holding(service["name"].value()).Needed();
    service["name"].Holding(service["namespace"].value()).Needed();
    service["port"].Between(1, 65535);
    if (service["path"].is_filled() && !service["path"].str().starts_with('/'))
      service["path"].Invalid("must start with a '/'");
  } else if (const Result<Url> parsed = Url::Parse(url.str());
             !parsed || parsed->scheme != "https" || !parsed->credentials.empty() ||
             url.str().find_first_of("?#") != std::string_view::npos) {
    url.Invalid("must be https://host[/path], without a user, a query or a fragment");
  }
}

void CheckWebhooks(const Change& change) {
  std::vector<Value> names;
  for (const Field& hook : change.object["webhooks"].items()) {
    const Field name = hook["name"];
    if (name.IsNeeded(kDnsSubdomain) && std::ranges::count(name.str(), '.') < 2)
      name.Invalid("should be a domain with at least three segments separated by dots");
    if (name.is_filled()) name.IsNewIn(names);
    for (const Field& rule : hook["rules"].items()) CheckWebhookRule(rule);
    hook["failurePolicy"].IsOneOf({"Fail", "Ignore"});
    hook["matchPolicy"].IsOneOf({"Equivalent", "Exact"});
    if (!hook["sideEffects"].is_set()) hook["sideEffects"].Required();
    if (hook["sideEffects"].is_set()) hook["sideEffects"].IsOneOf({"None", "NoneOnDryRun"});
    if (hook["reinvocationPolicy"].is_set())
      hook["reinvocationPolicy"].IsOneOf({"IfNeeded", "Never"});
    hook["timeoutSeconds"].Between(1, 30);
    CheckLabelSelector(hook["namespaceSelector"]);
    CheckLabelSelector(hook["objectSelector"]);
    CheckWebhookClient(hook["clientConfig"]);
    CheckMatchConditions(hook["matchConditions"]);
    CheckReviewVersions(hook["admissionReviewVersions"]);
  }
}

void CheckReviewVersions(const Field& versions) {
  const auto known = [](const Value& version) { return version == "v1" || version == "v1beta1"; };
  if (versions.Needed() && std::ranges::none_of(versions.value().items(), known))
    versions.Invalid("must include at least one of v1, v1beta1");
  std::vector<Value> seen;
  for (const Field& version : versions.items()) {
    if (std::ranges::contains(seen, version.value())) version.Invalid("duplicate version");
    seen.push_back(version.value());
    version.Is(kServiceName);
  }
}

}  // namespace kstage::validation
