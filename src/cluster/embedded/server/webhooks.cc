#include "cluster/embedded/server/webhooks.h"

#include <absl/strings/escaping.h>

#include <algorithm>
#include <array>
#include <utility>

#include "cluster/embedded/editing.h"
#include "kube/label_selector.h"
#include "lang/cel/program.h"
#include "patch/json_patch.h"
#include "value/json.h"

namespace kstage::embedded {
namespace {

std::vector<Value> WebhooksIn(const Table& configurations, const Call& call) {
  std::vector<Value> webhooks;
  // Or else a broken webhook could not be taken away.
  if (call.kind.resource.api_version.starts_with("admissionregistration.k8s.io/")) return webhooks;
  configurations.Scan("", {}, nullptr, [&](const ObjectKey&, const Stored& stored) {
    webhooks.append_range(stored.object["webhooks"].items());
    return true;
  });
  return webhooks;
}

std::string_view OperationOf(const Value& before, const Value& after) {
  return before.is_null() ? "CREATE" : after.is_null() ? "DELETE" : "UPDATE";
}

std::string_view VersionOf(std::string_view api_version) {
  return api_version.substr(api_version.find('/') + 1);
}

bool RuleMatches(const Value& rule, const Resource& resource, std::string_view subresource,
                 std::string_view operation) {
  const auto lists = [&](const char* key, std::string_view word) {
    return std::ranges::any_of(rule[key].items(), [&](const Value& item) {
      return item.str() == "*" || item.str() == word;
    });
  };
  const auto names_it = [&](const Value& item) {
    const std::string_view plural = item.str().substr(0, item.str().find('/'));
    const std::string_view part = item.str().substr(std::min(plural.size() + 1, item.str().size()));
    return (plural == "*" || plural == resource.plural) && (part == "*" || part == subresource);
  };
  return lists("operations", operation) && lists("apiGroups", GroupOf(resource.api_version)) &&
         lists("apiVersions", VersionOf(resource.api_version)) &&
         std::ranges::any_of(rule["resources"].items(), names_it) &&
         rule["scope"].str() != (resource.namespaced ? "Cluster" : "Namespaced");
}

bool SelectorMatches(const Value& selector, const Value& object) {
  if (selector.empty()) return !object.is_null();
  const Result<LabelSelector> parsed = LabelSelector::FromValue(selector);
  return !object.is_null() && parsed && parsed->Matches(ObjectView(object).labels());
}

Value Qualified(std::string_view api_version, std::string_view key, std::string_view name) {
  return Value::Object(
      {{"group", GroupOf(api_version)}, {"version", VersionOf(api_version)}, {key, name}});
}

Value OptionsOf(const Call& call, std::string_view operation) {
  const Request& request = call.request;
  Value options = call.attempt.submission.options.With("apiVersion", "meta.k8s.io/v1");
  if (call.dry_run()) options = options.With("dryRun", Value::Array({"All"}));
  if (operation == "DELETE") return Overlay(request.body, options.With("kind", "DeleteOptions"));
  return options.With("kind", operation == "CREATE" ? "CreateOptions" : "UpdateOptions");
}

Value AdmissionRequest(const Call& call, const Resource& wanted, const Value& before,
                       const Value& after) {
  const Value& object = after.is_null() ? before : after;
  const Resource& asked = call.kind.resource;
  const auto kind_in = [&](const Resource& resource) {
    const bool own = object["kind"].str() == resource.kind;
    return Qualified(own ? resource.api_version : object["apiVersion"].str(), "kind",
                     object["kind"].str());
  };
  const auto if_any = [](std::string_view text) { return text.empty() ? Value() : Value(text); };
  const std::shared_ptr<const User>& user = call.attempt.submission.user;
  const std::string_view name = ObjectView(object).name();
  const Value request = Value::Object(
      {{"dryRun", call.dry_run()},
       {"kind", kind_in(wanted)},
       {"object", after},
       {"oldObject", before},
       {"operation", OperationOf(before, after)},
       {"options", OptionsOf(call, OperationOf(before, after))},
       {"requestKind", kind_in(asked)},
       {"requestResource", Qualified(asked.api_version, "resource", asked.plural)},
       {"resource", Qualified(wanted.api_version, "resource", wanted.plural)},
       {"userInfo", (user ? user : User::Administrator("system:apiserver"))->ToValue()}});
  return WithDefaults(request,
                      {{"name", if_any(name)},
                       {"namespace", if_any(call.kind.Is("Namespace") ? name : call.key.ns.str())},
                       {"requestSubResource", if_any(call.request.subresource)},
                       {"subResource", if_any(call.request.subresource)}});
}

Refusal Denial(const Value& webhook, const Value& status) {
  const std::string_view why = (status.has("message") ? status["message"] : status["reason"]).str();
  Refusal refusal =
      Refuse(status["code"].integer() >= 400 && status["code"].integer() < 600
                 ? static_cast<int>(status["code"].integer())
                 : 400,
             std::string(status["reason"].str()),
             fmt::format("admission webhook {:?} denied the request{}{}", webhook["name"].str(),
                         why.empty() ? " without explanation" : ": ", why));
  refusal.error().details = status["details"];
  return refusal;
}

Refusal InternalError(std::string_view why) {
  return Because(Refuse(500, "InternalError", fmt::format("Internal error occurred: {}", why)), "",
                 why);
}

Result<Value> PatchedBy(const Value& response, const Value& object) {
  std::string text;
  if (!absl::Base64Unescape(response["patch"].str(), &text) || response["patchType"] != "JSONPatch")
    return Fail("its patch is no JSONPatch in base64");
  KSTAGE_ASSIGN(const Value operations, ParseJson(text));
  return operations.empty() ? object : JsonPatch(object, operations);
}

}  // namespace

// Evaluates `matchConditions`.
struct Webhooks::Conditions final : cel::Activation {
  Result<bool> Hold(const Value& webhook, const Value& admission_request) {
    request = admission_request;
    Result<bool> outcome = true;
    for (const Value& condition : webhook["matchConditions"].items()) {
      const Value& source = condition["expression"];
      if (!programs.contains(source)) {
        programs.emplace(
            source, cel::Program::Compile(source.str(),
                                          {.variables = {{"object"}, {"oldObject"}, {"request"}}}));
      }
      const Result<bool> holds = programs.at(source).and_then(
          [&](const cel::Program& program) { return program.Test(*this); });
      if (holds == false) return false;
      if (!holds) outcome = holds;
    }
    return outcome;
  }

  Result<cel::Datum> Get(size_t slot) override {
    return cel::Datum::Borrow(slot == 0   ? request["object"]
                              : slot == 1 ? request["oldObject"]
                                          : request);
  }
  Time Now() override { return {}; }
  double RandomFraction() override { return 0; }

  Value request;
  absl::flat_hash_map<Value, Result<cel::Program>> programs;
};

Webhooks::Webhooks(Store& store, const Converter& converter)
    : store_(store),
      converter_(converter),
      mutating_(store.TableOf("admissionregistration.k8s.io", "MutatingWebhookConfiguration")),
      validating_(store.TableOf("admissionregistration.k8s.io", "ValidatingWebhookConfiguration")),
      conditions_(std::make_unique<Conditions>()) {}

Webhooks::~Webhooks() = default;

const Kind* Webhooks::Wanted(const Value& webhook, const Call& call, const Value& before,
                             const Value& after) {
  const auto has_rule_for = [&](const Kind* kind) {
    return std::ranges::any_of(webhook["rules"].items(), [&](const Value& rule) {
      return RuleMatches(rule, kind->resource, call.request.subresource,
                         OperationOf(before, after));
    });
  };
  const Kind* wanted = &call.kind;
  if (!has_rule_for(wanted)) {
    const std::span<const Kind* const> versions = store_.VersionsOf(*call.kind.table);
    const auto equivalent = std::ranges::find_if(versions, has_rule_for);
    if (webhook["matchPolicy"].str() == "Exact" || equivalent == versions.end()) return nullptr;
    wanted = *equivalent;
  }
  const Value& ns = call.kind.Is("Namespace")
                        ? (after.is_null() ? before : after)
                        : store_.namespaces().Find({"", call.key.ns.str()}).object;
  const Value& selector = webhook["objectSelector"];
  const bool selected = (ns.is_null() || SelectorMatches(webhook["namespaceSelector"], ns)) &&
                        (SelectorMatches(selector, before) || SelectorMatches(selector, after));
  return selected ? wanted : nullptr;
}

ApiResult<Value> Webhooks::Consult(const Value& webhook, const Call& call, const Value& before,
                                   const Value& after) {
  const Kind* wanted = Wanted(webhook, call, before, after);
  if (wanted == nullptr) return after;
  Consultation& consultation = call.attempt.webhooks;
  std::array objects{before, after};
  const bool converts = (after.is_null() ? before : after)["kind"].str() == wanted->resource.kind;
  if (converts)
    KSTAGE_TRY(converter_.Convert(call.kind, wanted->resource.api_version, objects, consultation));
  const Value request = AdmissionRequest(call, wanted->resource, objects[0], objects[1]);
  const std::string_view name = webhook["name"].str();
  const bool optional = webhook["failurePolicy"].str() == "Ignore";

  const Result<bool> matches = conditions_->Hold(webhook, request);
  if (matches == false || (!matches && optional)) return after;
  if (!matches) {
    return Forbidden(
        call.kind.resource, call.request.name,
        fmt::format("a match condition of webhook {:?} failed: {}", name, matches.error().message));
  }
  const bool modern = std::ranges::contains(webhook["admissionReviewVersions"].items(), "v1");
  const Result<Value>* response = consultation.Ask(
      webhook["clientConfig"], webhook["timeoutSeconds"].integer() * 1s,
      Value::Object({{"apiVersion", modern ? "admission.k8s.io/v1" : "admission.k8s.io/v1beta1"},
                     {"kind", "AdmissionReview"},
                     {"request", request}}));
  if (response == nullptr) return Waiting();
  if (!*response) {
    if (optional) return after;
    return InternalError(
        fmt::format("failed calling webhook {:?}: {}", name, response->error().message));
  }
  for (const Value& warning : (**response)["warnings"].items())
    call.attempt.warnings.emplace_back(warning.str());
  if (!(**response)["allowed"].boolean()) return Denial(webhook, (**response)["status"]);
  // Only a mutating webhook has a policy of reinvocation.
  if ((**response)["patch"].str().empty() || !webhook.has("reinvocationPolicy") || after.is_null())
    return after;
  const Result<Value> patched = PatchedBy(**response, objects[1]);
  if (!patched)
    return InternalError(fmt::format("webhook {:?}: {}", name, patched.error().message));
  if (!converts) return *patched;
  return converter_.Converted(call.kind, call.kind.resource.api_version, *patched, consultation);
}

ApiResult<Value> Webhooks::Mutate(const Call& call, const Value& before, Value after,
                                  absl::FunctionRef<ApiResult<Value>(const Value&)> settle) {
  const std::vector<Value> webhooks = WebhooksIn(mutating_, call);
  // What each left behind. One that asks for it is called again if another has changed that.
  std::vector<Value> left(webhooks.size());
  for (const bool again : {false, true}) {
    for (size_t i = 0; i < webhooks.size(); ++i) {
      if (again && (webhooks[i]["reinvocationPolicy"] != "IfNeeded" || left[i] == after)) continue;
      KSTAGE_ASSIGN(const Value mutated, Consult(webhooks[i], call, before, after));
      if (mutated != after) {
        KSTAGE_ASSIGN(after, settle(mutated));
      }
      left[i] = after;
    }
  }
  return after;
}

// All are asked at once.
ApiResult<void> Webhooks::Validate(const Call& call, const Value& before, const Value& after) {
  ApiResult<void> first;
  for (const Value& webhook : WebhooksIn(validating_, call)) {
    const ApiResult<Value> answer = Consult(webhook, call, before, after);
    if (first && !answer) first = Refusal(answer.error());
  }
  return first;
}

}  // namespace kstage::embedded
