#include "cluster/embedded/apply.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "cluster/embedded/editing.h"
#include "cluster/embedded/object_intake.h"
#include "cluster/embedded/refusal.h"
#include "patch/field_ownership.h"
#include "schema/normalize.h"
#include "schema/unknown_fields.h"
#include "value/json.h"

namespace kstage::embedded {
namespace {

constexpr std::string_view kLastApplied = "kubectl.kubernetes.io/last-applied-configuration";

// Unlike any other write, an apply is refused for a field that the schema lacks.
ApiResult<void> CheckConfig(const Kind& kind, const Value& config) {
  if (config["apiVersion"].str() != kind.resource.api_version ||
      config["kind"].str() != kind.resource.kind) {
    return BadRequest("an apply must have the apiVersion and kind " +
                      kind.resource.ref().ToString());
  }
  if (!config["metadata"]["managedFields"].is_null()) {
    return BadRequest("an apply cannot set metadata.managedFields");
  }
  const Result<Value> known = schema::Normalize(config, kind.type);
  if (!known) return ServerError(known.error().message);
  if (*known != schema::Normalize(config, kind.type, {}, schema::UnknownFields::kKeep).value()) {
    std::vector<std::string> paths;
    schema::WithoutUnknownFields(config, kind.type, {}, paths);
    return ServerError(fmt::format(".{}: field not declared in schema", fmt::join(paths, ", .")));
  }
  return {};
}

// The part of the configuration that this endpoint can write, and so own.
Value WritablePart(const Kind& kind, const Request& request, const Value& config) {
  if (request.subresource != "status") {
    return kind.resource.has_status ? config.Without("status") : config;
  }
  const Value& metadata = config["metadata"];
  const Value identity = WithDefaults(
      {}, {{"name", metadata["name"]}, {"resourceVersion", metadata["resourceVersion"]}});
  return WithDefaults(Value::Object(), {{"metadata", kind.builtin ? metadata : identity},
                                        {"status", config["status"]}});
}

// An apply that changes nothing keeps the time of the one before.
std::optional<Time> TimeOfLast(const FieldOwner& owner, const Value& managed_fields) {
  const auto entry = std::ranges::find(managed_fields.items(), owner, FieldOwner::Of);
  return entry != managed_fields.items().end() ? ParseTime((*entry)["time"].str()) : std::nullopt;
}

Refusal ApplyConflict(std::span<const FieldOwnership::Conflict> conflicts) {
  Refusal refusal = Refuse(409, "Conflict",
                           fmt::format("Apply failed with {} conflict{}:", conflicts.size(),
                                       conflicts.size() > 1 ? "s" : ""));
  for (const auto& [field, entry] : conflicts) {
    std::string rival = fmt::format("conflict with {:?}", entry["manager"].str());
    if (entry.has("subresource"))
      rival += fmt::format(" with subresource {:?}", entry["subresource"].str());
    if (entry["operation"] == "Update")
      rival += fmt::format(" using {}", entry["apiVersion"].str());
    refusal.error().message +=
        fmt::format("{}{}: {}", conflicts.size() > 1 ? '\n' : ' ', rival, field);
    refusal = Because(std::move(refusal), "FieldManagerConflict", rival, field);
  }
  return refusal;
}

}  // namespace

FieldOwner OwnerOf(const Request& request, bool applies) {
  return {.name = request.field_manager.empty() ? "kstage" : request.field_manager,
          .subresource = request.subresource,
          .applies = applies};
}

ApiResult<Stored> ProposeApply(const Call& call, bool timed) {
  const auto& [request, kind, key, old, attempt] = call;
  KSTAGE_TRY(CheckConfig(kind, request.body));
  // On a served cluster, a signing request keeps the spec that it was created with.
  const bool owns_spec = !timed || old.object.is_null() || !kind.Is("CertificateSigningRequest");
  Value owners = old.managed_fields;
  if (owners.is_null() && !old.object.is_null()) {
    owners = UpdateRecorder().Record(
        {}, {.name = "before-first-apply"},
        WithOrWithout({}, "status", InitialStatus(kind, old.object, attempt.now)),
        owns_spec ? old.object : old.object.Without("spec"), kind.type,
        timed ? std::optional(attempt.now) : std::nullopt);
  }
  // kubectl may take over what it has applied from the client's side.
  const Value& last_applied = request.field_manager == "kubectl"
                                  ? ObjectView(old.object).annotations()[kLastApplied]
                                  : Value::Null();
  const Value config =
      WritablePart(kind, request, owns_spec ? request.body : request.body.Without("spec"));
  FieldOwnership ownership(owners, kind.type);
  Result<FieldOwnership::Applied> applied = ownership.Apply(
      OwnerOf(request, true), old.object, config, request.force,
      last_applied.is_null() ? Value() : ParseJson(last_applied.str()).value_or(Value()));
  if (!applied) return ServerError(applied.error().message);
  if (!applied->conflicts.empty()) return ApplyConflict(applied->conflicts);
  Value object = applied->object;
  if (old.object.is_null()) {
    object = WithDefaults(object, {{"status", request.body["status"]}})
                 .With("metadata", WithDefaults(object["metadata"], {{"name", request.name}}));
  }
  if (!last_applied.is_null()) {
    object = object.WithPath(
        {"metadata", "annotations", kLastApplied},
        ToJson(request.body.WithoutPath({"metadata", "annotations", kLastApplied})) + "\n");
  }
  if (!timed) return Stored{object, ownership.ToValue(kind.resource.api_version)};
  const std::optional<Time> time = object != old.object && request.subresource != "scale"
                                       ? attempt.now
                                       : TimeOfLast(OwnerOf(request, true), owners);
  return Stored{object, InServersOrder(ownership.ToValue(kind.resource.api_version, time))};
}

bool SameButForTimes(const Value& a, const Value& b) {
  const auto untimed = [](const Value& entry) { return entry.Without("time"); };
  return a == b || std::ranges::is_permutation(a.items(), b.items(), {}, untimed, untimed);
}

}  // namespace kstage::embedded
