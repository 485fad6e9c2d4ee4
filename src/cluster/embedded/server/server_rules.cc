#include "cluster/embedded/server/server_rules.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "cluster/embedded/apply.h"
#include "cluster/embedded/editing.h"
#include "cluster/embedded/object_intake.h"
#include "cluster/embedded/server/preparation.h"
#include "cluster/embedded/server/raw_bodies.h"
#include "cluster/embedded/server/served_kinds.h"
#include "kube/pod.h"
#include "schema/normalize.h"
#include "schema/unknown_fields.h"
#include "validation/metadata.h"
#include "validation/pod_spec.h"
#include "validation/validation.h"

namespace kstage::embedded {
namespace {

const Value& SchemaOf(const schema::KindInfo& kind) {
  return kind.version["schema"]["openAPIV3Schema"];
}

// The managedFields that a client has put in place of the stored ones: [{}] clears them.
Value GivenOwners(const Call& call, const Value& body) {
  const Value& given = body["metadata"]["managedFields"];
  if (!call.request.subresource.empty() || given.empty()) return call.old.managed_fields;
  if (given == Value::Array({Value::Object()})) return {};
  const auto sound = [](const Value& entry) {
    return (entry["operation"] == "Apply" || entry["operation"] == "Update") &&
           entry["fieldsType"] == "FieldsV1" && entry.has("apiVersion");
  };
  return std::ranges::all_of(given.items(), sound) ? given : call.old.managed_fields;
}

// A real server records a write after decoding it, and that leaves its marks on a few kinds.
Value AsRecorded(const Call& call, const Value& body, Value object) {
  const Kind& kind = call.kind;
  const bool is_new = call.old.object.is_null();
  for (const auto& [key, value] : body.members()) {
    if (value.is_array() && value.empty() && object.has(key)) object = object.With(key, value);
  }
  if (kind.Is("Namespace") && call.request.subresource.empty() &&
      !body["spec"]["finalizers"].empty())
    return object.With("spec", body["spec"]);
  if (kind.Is("DaemonSet")) {
    constexpr std::string_view kGeneration = "deprecated.daemonset.template.generation";
    const Value& given = ObjectView(body).annotations()[kGeneration];
    return object.WithPath({"metadata", "annotations", kGeneration}, given.is_null() ? "0" : given);
  }
  if (call.request.subresource.empty() &&
      kind.resource.ref() == KindRef{"autoscaling/v1", "HorizontalPodAutoscaler"})
    return object.With("spec",
                       WithDefaults(object["spec"], {{"targetCPUUtilizationPercentage", 80}}));
  if (is_new && kind.Is("CertificateSigningRequest"))
    return object.With("spec", schema::Normalize(Value::Object(), kind.type).value()["spec"]);
  return object;
}

}  // namespace

ServerRules::ServerRules(Store& store, Random& random, bool track_fields)
    : store_(store), track_fields_(track_fields), converter_(store, caller_, random) {}

ApiResult<Value> ServerRules::CheckFields(const Call& call, const Value& body) {
  using enum Submission::UnknownFields;
  const Resource& resource = call.kind.resource;
  const bool applies =
      call.request.verb == Request::Verb::kPatch && call.request.patch_type == PatchType::kApply;
  if (applies && RepeatsItemOfSet(call.request.body, call.kind.type))
    return ServerError("a list that is a set has duplicate entries");
  if (!HasOnlyBase64(call.kind, applies ? call.request.body : body)) {
    const Error error{"illegal base64 data"};
    return applies ? ServerError(error.message) : Malformed(call, body, error);
  }
  if (!call.kind.builtin && HasNullItem(body, SchemaOf(call.kind), call.old.object))
    return Malformed(call, body, {"a list has an item that is null"});
  std::vector<std::string> faults;
  Value known = schema::WithoutUnknownFields(body, call.kind.type, call.old.object, faults);
  for (std::string& fault : faults) fault = fmt::format("unknown field {:?}", fault);
  const Submission::UnknownFields wish = call.attempt.submission.unknown_fields;
  if (wish == kWarn) call.attempt.warnings.append_range(faults);
  if (wish != kRefuse || faults.empty()) return known;
  const std::string why = fmt::format("strict decoding error: {}", fmt::join(faults, ", "));
  if (call.request.verb == Request::Verb::kPatch) {
    return Invalid({}, "", "patch", {},
                   [&](const validation::Field& patch) { patch.Invalid(why); });
  }
  return BadRequest(
      fmt::format("{0} in version {1:?} cannot be handled as a {0}: {2}", resource.kind,
                  resource.api_version.substr(resource.api_version.find('/') + 1), why));
}

Refusal ServerRules::Malformed(const Call& call, const Value& body, const Error& error) {
  const Resource& resource = call.kind.resource;
  if (call.kind.builtin && call.request.verb == Request::Verb::kPatch)
    return Invalid({}, "", "patch", {},
                   [&](const validation::Field& patch) { patch.Invalid(error.message); });
  if (call.kind.builtin || error.message.starts_with("metadata")) return BadRequest(error.message);
  validation::FieldErrors errors = schemas_.Check(SchemaOf(call.kind), call.old.object, body);
  // The defaults are not in place, so what is missing may be no fault.
  std::erase_if(errors, [](const validation::FieldError& fault) {
    return fault.reason == "FieldValueRequired";
  });
  if (errors.empty()) return Invalid(resource.kind, ObjectView(body).name(), error.message);
  return Invalid(resource.ref(), ObjectView(body).name(), errors);
}

Value ServerRules::Owners(const Call& call, const Value& body, const Value& object) {
  const Kind& kind = call.kind;
  const Value owners = GivenOwners(call, body);
  const bool is_new = call.old.object.is_null();
  if (owners.empty() && (!is_new || !track_fields_)) return {};
  // An item without its key has no path, and the real server then drops all records.
  if (kind.Is("ServiceAccount") &&
      !std::ranges::all_of(object["secrets"].items(),
                           [](const Value& secret) { return secret.has("name"); }))
    return {};
  Value before = call.old.object;
  Value after = AsRecorded(call, body, object);
  if (is_new && kind.builtin) {
    Value& blank = blanks_[kind.type];
    if (blank.is_null())
      blank =
          schema::Normalize(Value::Object(), kind.type).value().WithoutPath({"spec", "replicas"});
    before = blank;
  }
  if (is_new && kind.resource.has_status) after = WithOrWithout(after, "status", before["status"]);
  return InServersOrder(recorder_.Record(owners, OwnerOf(call.request, false), before, after,
                                         kind.type, call.attempt.now));
}

ApiResult<Value> ServerRules::Mutate(const Call& call, Value object, const Value& owners) {
  const Kind& kind = call.kind;
  KSTAGE_ASSIGN(object, plugins_.Admit(call, object));
  if (webhooks_.empty() || call.request.subresource == "scale") return object;
  const auto shown = [&](const Value& bare) {
    return Stored{bare, owners}.As(kind.resource.api_version, true);
  };
  const auto settle = [&](const Value& patched) -> ApiResult<Value> {
    const Result<Value> decoded = Decode(kind, patched, call.key.ns, object);
    if (!decoded)
      return Refuse(500, "InternalError", "a webhook's patch is bad: " + decoded.error().message);
    return shown(kind.rules->WithDefaults(*decoded));
  };
  KSTAGE_ASSIGN(Value mutated, webhooks_.Mutate(call, call.old.As(kind.resource.api_version, true),
                                                shown(object), settle));
  mutated = mutated.WithoutPath({"metadata", "managedFields"});
  return mutated == object ? object : plugins_.Admit(call, mutated);
}

ApiResult<Value> ServerRules::Complete(const Call& call, const Value& admitted) {
  const Kind& kind = call.kind;
  const Value& old = call.old.object;
  Value object = WithoutRepeatedOwners(kind.builtin ? Prepared(kind, old, admitted) : admitted);
  // What is dropped does not count as a change, except in an EndpointSlice, whose labels count too.
  if (!old.is_null() && object != admitted && !kind.Is("EndpointSlice")) {
    if (kind.Is("DaemonSet")) object = kind.rules->prepare_update(old, object);
    object = WithNextGeneration(kind, old, object);
  }
  if (!old.is_null() && kind.Is("EndpointSlice") &&
      ObjectView(object).labels() != ObjectView(old).labels())
    return object.WithPath({"metadata", "generation"}, old["metadata"]["generation"].integer() + 1);
  if (kind.Is("Service") && object["spec"] != old["spec"])
    return addresses_.Assign(old, object, call.attempt.random, call.dry_run());
  if (!old.is_null()) return object;
  // Its status was dropped, and may have a default.
  if (!kind.builtin) return schema::Normalize(object, kind.type).value_or(object);
  if (const auto& user = call.attempt.submission.user;
      user && kind.Is("CertificateSigningRequest")) {
    const Value others = object["spec"].Without("extra").Without("uid");
    return object.With("spec", Overlay(others, user->ToValue()));
  }
  return object;
}

validation::FieldErrors ServerRules::Faults(const Call& call, const Value& object) {
  constexpr size_t kMostSpecs = 1024;
  const Kind& kind = call.kind;
  const Value& old = call.old.object;
  if (!kind.builtin) return schemas_.Check(SchemaOf(kind), old, object);
  if (kind.Is("HorizontalPodAutoscaler"))
    return validation::CheckBuiltin(old, WithEmptyPolicies(call.request.body, object));
  const PodView pod(object);
  if (!kind.Is("Pod") || !old.is_null() || pod.pod_spec().gated())
    return validation::CheckBuiltin(old, object, call.request.subresource);
  const Value spec = pod.spec().Without("nodeName");
  validation::FieldErrors errors;
  if (valid_pod_specs_.contains(spec)) {
    const validation::Field root(object, "", errors);
    validation::CheckMetadata(root["metadata"], {}, validation::kDnsSubdomain, true);
    root["spec"]["nodeName"].MayBe(validation::kDnsSubdomain);
    validation::CheckNewPodsMetadata(root);
    return errors;
  }
  errors = validation::CheckBuiltin(old, object);
  if (valid_pod_specs_.size() == kMostSpecs) valid_pod_specs_.clear();
  if (errors.empty()) valid_pod_specs_.insert(spec);
  return errors;
}

ApiResult<void> ServerRules::Validate(const Call& call, const Stored& stored) {
  const Kind& kind = call.kind;
  const Value& object = stored.object;
  const std::string_view name = ObjectView(object).name();
  if (const auto& user = call.attempt.submission.user;
      user && !user->is_administrator() &&
      object.Without("metadata") != call.old.object.Without("metadata")) {
    KSTAGE_TRY(authorizer_.CheckGrant(*user, kind, object));
  }
  if (const validation::FieldErrors errors = Faults(call, object); !errors.empty())
    return Invalid(kind.resource.ref(), name, errors);
  KSTAGE_TRY(plugins_.Confirm(call, object));
  if (kind.Is("CustomResourceDefinition") && call.old.object.is_null()) {
    const Table* table = store_.TableDefinedBy(object);
    const Kind* rival = table != nullptr ? store_.KindOf(*table) : nullptr;
    if (rival != nullptr && !rival->definition.is_null() && rival->CrdKey().name.str() != name)
      return Invalid(kind.resource.kind, name,
                     fmt::format("its kind is that of {}", rival->CrdKey().name.str()));
  }
  if (!webhooks_.empty() && call.request.subresource != "scale") {
    const std::string_view version = kind.resource.api_version;
    KSTAGE_TRY(webhooks_.Validate(call, call.old.As(version, true), stored.As(version, true)));
  }
  call.attempt.warnings.append_range(caveats_.About(kind, call.old.object, object));
  return {};
}

ApiResult<Value> ServerRules::Review(const Call& call, const Value& before, const Value& after) {
  if (after.is_null() && call.kind.Is("PriorityClass") && call.request.name.starts_with("system-"))
    return Forbidden(call.kind.resource, call.request.name,
                     "a system priority class cannot be deleted");
  if (webhooks_.empty()) return after;
  KSTAGE_ASSIGN(Value mutated,
                webhooks_.Mutate(call, before, after,
                                 [](const Value& patched) -> ApiResult<Value> { return patched; }));
  KSTAGE_TRY(webhooks_.Validate(call, before, mutated));
  return mutated;
}

validation::FieldErrors ObjectionsTo(const Value& object, const schema::KindInfo& kind,
                                     validation::SchemaChecker& schemas) {
  if (!kind.builtin) return schemas.Check(SchemaOf(kind), {}, object);
  return validation::CheckBuiltin(
      {}, WithoutRepeatedOwners(Prepared(kind, {}, ServedRulesFor(kind).WithDefaults(object))));
}

}  // namespace kstage::embedded
