#include "cluster/embedded/apply.h"

#include <fmt/ranges.h>

#include "cluster/embedded/editing.h"
#include "cluster/embedded/object_intake.h"
#include "cluster/embedded/refusal.h"
#include "patch/field_ownership.h"
#include "schema/normalize.h"

namespace kstage::embedded {
namespace {

FieldOwner OwnerOf(const Request& request, bool applies) {
  return {.name = request.field_manager.empty() ? "kstage" : request.field_manager,
          .subresource = request.subresource,
          .applies = applies};
}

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
    return ServerError("the apply has a field that is not in the schema of " + kind.resource.kind);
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

}  // namespace

ApiResult<Stored> ProposeApply(const Kind& kind, const Request& request, const Stored& old,
                               Time now) {
  KSTAGE_TRY(CheckConfig(kind, request.body));
  FieldOwnership ownership(old.managed_fields, kind.type);
  if (old.managed_fields.is_null() && !old.object.is_null()) {
    ownership.RecordUpdate({.name = "before-first-apply"},
                           WithOrWithout({}, "status", InitialStatus(kind, old.object, now)),
                           old.object);
  }
  Result<FieldOwnership::Applied> applied = ownership.Apply(
      OwnerOf(request, true), old.object, WritablePart(kind, request, request.body), request.force);
  if (!applied) return ServerError(applied.error().message);
  if (!applied->conflicts.empty()) {
    return Conflict(request, fmt::format("{}", fmt::join(applied->conflicts, "; ")));
  }
  Value object = applied->object;
  if (old.object.is_null()) {
    object = WithDefaults(object, {{"status", request.body["status"]}})
                 .With("metadata", WithDefaults(object["metadata"], {{"name", request.name}}));
  }
  return Stored{object, ownership.ToValue(kind.resource.api_version)};
}

Value OwnersAfterUpdate(const Kind& kind, const Request& request, const Stored& old,
                        const Value& after) {
  if (old.managed_fields.is_null() || after == old.object) return old.managed_fields;
  FieldOwnership ownership(old.managed_fields, kind.type);
  ownership.RecordUpdate(OwnerOf(request, false), old.object, after);
  return ownership.ToValue(kind.resource.api_version);
}

}  // namespace kstage::embedded
