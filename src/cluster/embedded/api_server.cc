#include "cluster/embedded/api_server.h"

#include <utility>

#include "cluster/embedded/apply.h"
#include "cluster/embedded/deletion.h"
#include "cluster/embedded/editing.h"
#include "cluster/embedded/object_intake.h"
#include "cluster/embedded/pod_rules.h"
#include "cluster/embedded/refusal.h"
#include "cluster/embedded/scale.h"
#include "cluster/embedded/validation.h"
#include "patch/patch.h"

namespace kstage::embedded {
namespace {

using Verb = Request::Verb;

bool HasSubresource(const Kind& kind, std::string_view name) {
  return name.empty() || (name == "status" && kind.resource.has_status) ||
         (name == "scale" && kind.resource.has_scale) || (name == "binding" && kind.Is("Pod")) ||
         (name == "finalize" && kind.Is("Namespace"));
}

bool Differs(const Value& given, std::string_view expected) {
  return !given.str().empty() && given.str() != expected;
}

// The object, decoded, if it is the one that the request names.
ApiResult<Value> DecodeBody(const Kind& kind, const Request& request, const ObjectKey& key,
                            const Value& body, const Value& before) {
  const Value& metadata = body["metadata"];
  if (Differs(body["apiVersion"], kind.resource.api_version) ||
      Differs(body["kind"], kind.resource.kind)) {
    return BadRequest("the object is not a " + kind.resource.ref().ToString());
  }
  if (kind.resource.namespaced && Differs(metadata["namespace"], request.ns)) {
    return BadRequest(fmt::format("the object is not in namespace {:?}", request.ns));
  }
  if (request.verb != Verb::kCreate && metadata["name"] != key.name) {
    return BadRequest(fmt::format("the object is not named {:?}", request.name));
  }
  Result<Value> object = Decode(kind, body, key.ns, before);
  if (object) return *std::move(object);
  if (kind.builtin && request.verb != Verb::kPatch) return BadRequest(object.error().message);
  return Invalid(kind.resource.kind, metadata["name"].str(), object.error().message);
}

// `wanted` holds the uid and the resourceVersion that the client expects, if any.
ApiResult<void> CheckPreconditions(const Request& request, const Value& wanted, const Value& object,
                                   bool check_uid = true) {
  const ObjectView view(object);
  if (check_uid && Differs(wanted["uid"], view.uid().str())) {
    return Conflict(request, "it has another uid, so it may have been deleted and created again");
  }
  if (Differs(wanted["resourceVersion"], view.resource_version().str())) {
    return Conflict(request, "it has changed since it was read");
  }
  return {};
}

Value Success() {
  return Value::Object({{"apiVersion", "v1"},
                        {"kind", "Status"},
                        {"metadata", Value::Object()},
                        {"status", "Success"}});
}

Value DeletedStatus(const Kind& kind, const Value& object) {
  const std::string_view group = GroupOf(kind.resource.api_version);
  return Success().With("details", WithDefaults({}, {{"group", group.empty() ? Value() : group},
                                                     {"kind", kind.resource.plural},
                                                     {"name", ObjectView(object).name()},
                                                     {"uid", ObjectView(object).uid()}}));
}

ApiResult<Value> Patched(const Kind& kind, const Request& request, const Value& object,
                         const schema::Type* type) {
  if (request.patch_type == PatchType::kStrategic && !kind.builtin) {
    return Refuse(415, "UnsupportedMediaType",
                  kind.resource.kind + " is not built in, so it takes no strategic merge patch");
  }
  Result<Value> patched = ApplyPatch(request.patch_type, object, request.body, type);
  if (patched) return *std::move(patched);
  const std::string& problem = patched.error().message;
  if (request.patch_type == PatchType::kJson && request.body.is_array()) {
    return Invalid(kind.resource.kind, request.name, problem);
  }
  const bool well_formed = request.patch_type == PatchType::kStrategic && request.body.is_object();
  return well_formed ? ServerError(problem) : BadRequest(problem);
}

}  // namespace

ApiResult<Value> ApiServer::Handle(const Request& request, bool dies_midway) {
  const Kind* kind = store_.Find(*request.resource);
  if (kind == nullptr) return NotServed(*request.resource);
  if (!HasSubresource(*kind, request.subresource)) {
    return NotFound(kind->resource.plural + " subresource", request.subresource);
  }
  Call call{.request = request,
            .kind = *kind,
            .key = kind->Key(request.ns, request.name),
            .dies_midway = dies_midway};
  if (request.verb != Verb::kCreate || !request.subresource.empty()) {
    call.old = kind->table->Find(call.key);
    call.old.object = call.old.As(kind->resource.api_version);
  }
  KSTAGE_ASSIGN(const Stored answer, Dispatch(call));
  if (!request.keep_managed_fields) return answer.object;
  return answer.As(answer.object["apiVersion"].str(), true);
}

ApiResult<Stored> ApiServer::Dispatch(const Call& call) {
  const auto& [request, kind, key, old, dies_midway] = call;
  const bool whole = request.subresource.empty();
  const bool applies = request.verb == Verb::kPatch && request.patch_type == PatchType::kApply;
  if (old.object.is_null()) {
    if (whole && applies) return Apply(call);
    const bool creates = request.verb == Verb::kCreate ||
                         (request.verb == Verb::kUpdate && kind.rules->update_creates);
    if (whole && creates) return Create(call, {request.body});
    return NotFound(kind.resource.plural, request.name);
  }
  const bool binds = request.subresource == "binding";
  if (binds != (request.verb == Verb::kCreate) || (request.verb == Verb::kDelete && !whole)) {
    return NotAllowed(
        fmt::format("{}/{} does not take this verb", kind.resource.plural, request.subresource));
  }
  if (binds) return BindPod(call);
  if (request.subresource == "scale") return Scale(call);
  if (request.verb == Verb::kGet) return old;
  if (request.verb == Verb::kDelete) return Delete(call);
  if (request.verb == Verb::kUpdate) return Update(call, {request.body});
  return applies ? Apply(call) : Patch(call);
}

ApiResult<Stored> ApiServer::Create(const Call& call, const Stored& proposed) {
  const Kind& kind = call.kind;
  KSTAGE_ASSIGN(Value object, DecodeNew(call, proposed.object));
  KSTAGE_TRY(CheckRoomFor(call));
  Value metadata = object["metadata"];
  if (call.request.verb == Verb::kCreate && metadata.has("resourceVersion")) {
    return ServerError("a new object cannot have a resourceVersion");
  }
  if (call.request.verb != Verb::kCreate && metadata.has("uid")) {
    return Conflict(call.request, "there is no object with that uid");
  }
  for (const char* field : {"creationTimestamp", "deletionGracePeriodSeconds", "deletionTimestamp",
                            "generation", "uid"}) {
    metadata = WithOrWithout(metadata, field, Value());
  }
  object = Initialize(store_, kind, WithOrWithout(object, "metadata", metadata), random_);
  KSTAGE_ASSIGN(object, Admit(call, std::move(object)));
  if (kind.rules->created_with_status) {
    object = kind.rules->settle_status({}, object);
  } else if (kind.resource.has_status) {
    object = WithOrWithout(object, "status", InitialStatus(kind, object, store_.Now()));
  }

  const ObjectView view(object);
  if (const Result<> valid = Validate(kind, {}, object); !valid) {
    return Invalid(kind.resource.kind, view.name(), valid.error().message);
  }
  const ObjectKey key = ObjectKey::Of(object);
  if (!kind.table->Find(key).object.is_null()) {
    return Refuse(409, "AlreadyExists",
                  fmt::format("{} {:?} already exists", kind.resource.plural, view.name()));
  }
  return Commit(call, key, {object, proposed.managed_fields});
}

ApiResult<Value> ApiServer::DecodeNew(const Call& call, const Value& body) {
  const Kind& kind = call.kind;
  const Value spec = kind.Is("Pod") ? pod_specs_.Complete(kind, body["spec"]) : Value();
  if (!spec.is_null() && body.is_object()) {
    return DecodeBody(kind, call.request, call.key, body.With("spec", spec),
                      Value::Object({{"spec", spec}}));
  }
  KSTAGE_ASSIGN(const Value object, DecodeBody(kind, call.request, call.key, body, {}));
  return kind.rules->WithDefaults(object);
}

ApiResult<void> ApiServer::CheckRoomFor(const Call& call) const {
  const Resource& resource = call.kind.resource;
  if (resource.namespaced) {
    const std::string& name = call.request.ns;
    if (name.empty()) return NotAllowed(resource.plural + " need a namespace");
    const Value& ns = store_.namespaces().Find({"", name}).object;
    if (ns.is_null()) return NotFound("namespaces", name);
    if (ObjectView(ns).terminating()) {
      return Forbidden(fmt::format("namespace {:?} is being deleted", name));
    }
  }
  if (call.kind.builtin) return {};
  const ObjectKey crd = call.kind.CrdKey();
  if (ObjectView(store_.crds().Find(crd).object).terminating()) {
    return Forbidden(fmt::format("the CRD {:?} is being deleted", crd.name.str()));
  }
  return {};
}

ApiResult<Stored> ApiServer::Update(const Call& call, const Stored& proposed) {
  const auto& [request, kind, key, old, dies_midway] = call;
  KSTAGE_ASSIGN(Value object, DecodeBody(kind, request, key, proposed.object, old.object));
  // In a patch, another uid is not a failed precondition but an attempt to change it.
  const bool replaces = request.verb == Verb::kUpdate;
  KSTAGE_TRY(CheckPreconditions(request, object["metadata"], old.object, replaces));
  if (replaces && request.subresource != "scale" && kind.rules->update_needs_version &&
      !object["metadata"].has("resourceVersion")) {
    return Invalid(kind.resource.kind, request.name, "metadata.resourceVersion: is required");
  }
  object = ConfineWrite(kind, request.subresource, old.object, object);
  if (!hooks_.empty()) {
    KSTAGE_ASSIGN(object, Admit(call, std::move(object)));
    object = ConfineWrite(kind, request.subresource, old.object, object);
  }
  if (request.subresource != "status") object = WithNextGeneration(kind, old.object, object);
  if (const Result<> valid = Validate(kind, old.object, object); !valid) {
    return Invalid(kind.resource.kind, request.name, valid.error().message);
  }
  return Commit(
      call, key,
      {object, proposed.managed_fields.is_null() ? OwnersAfterUpdate(kind, request, old, object)
                                                 : proposed.managed_fields});
}

ApiResult<Stored> ApiServer::Patch(const Call& call) {
  KSTAGE_ASSIGN(const Value patched,
                Patched(call.kind, call.request, call.old.object, call.kind.type));
  return Update(call, {patched});
}

ApiResult<Stored> ApiServer::Apply(const Call& call) {
  KSTAGE_ASSIGN(const Stored proposed,
                ProposeApply(call.kind, call.request, call.old, store_.Now()));
  return call.old.object.is_null() ? Create(call, proposed) : Update(call, proposed);
}

ApiResult<Stored> ApiServer::Scale(const Call& call) {
  const auto& [request, kind, key, old, dies_midway] = call;
  Value scale = ScaleOf(kind, old.object);
  if (request.verb == Verb::kGet) return Stored{scale};
  KSTAGE_ASSIGN(
      scale, request.verb == Verb::kUpdate ? request.body : Patched(kind, request, scale, nullptr));
  KSTAGE_TRY(CheckPreconditions(request, scale["metadata"], old.object));
  const Value& replicas = scale["spec"]["replicas"];
  if (!replicas.is_null() && !replicas.is_int()) return BadRequest("spec.replicas: is no integer");
  if (replicas.integer() < 0) {
    return Invalid("Scale", request.name, "spec.replicas: cannot be negative");
  }
  KSTAGE_ASSIGN(const Stored updated,
                Update(call, {WithReplicas(kind, old.object, replicas.integer())}));
  return Stored{ScaleOf(kind, updated.object)};
}

ApiResult<Stored> ApiServer::BindPod(const Call& call) {
  const Value& binding = call.request.body;
  if (binding["target"]["name"].str().empty()) return ServerError("target.name: is required");
  KSTAGE_TRY(CheckPreconditions(call.request, binding["metadata"], call.old.object));
  const Result<Value> bound = Bind(call.old.object, binding, store_.Now());
  if (!bound) return Conflict(call.request, bound.error().message);
  KSTAGE_ASSIGN(const Value pod,
                DecodeBody(call.kind, call.request, call.key, *bound, call.old.object));
  KSTAGE_TRY(Commit(call, call.key, {pod, call.old.managed_fields}));
  return Stored{Success().With("code", 201)};
}

ApiResult<Stored> ApiServer::Delete(const Call& call) {
  const auto& [request, kind, key, old, dies_midway] = call;
  const Value& options = request.body;
  const std::string_view policy = options["propagationPolicy"].str();
  if (!policy.empty() && policy != "Background" && policy != "Foreground" && policy != "Orphan") {
    return Invalid("DeleteOptions", "",
                   "propagationPolicy: must be Background, Foreground or Orphan");
  }
  if (kind.Is("Namespace") && (request.name == "default" || request.name == "kube-system" ||
                               request.name == "kube-public")) {
    return Forbidden(fmt::format("namespace {:?} cannot be deleted", request.name));
  }
  KSTAGE_TRY(CheckPreconditions(request, options["preconditions"], old.object));
  KSTAGE_TRY(Admit(call, Value()));
  if (!options["dryRun"].empty()) return old;

  Stored marked{MarkForDeletion(kind, old.object, options, store_.Now()), old.managed_fields};
  const bool changed = marked != old;
  if (changed) marked = store_.Put(*kind.table, key, std::move(marked));
  if (IsHeld(kind, marked.object)) return marked;
  if (changed && dies_midway) return Refuse(0, "", "injected fault: the server died in a delete");
  if (kind.rules->delete_returns_object) return Remove(kind, key);
  Stored status{DeletedStatus(kind, old.object)};
  Remove(kind, key);
  return status;
}

ApiResult<Value> ApiServer::Admit(const Call& call, Value object) const {
  for (const EmbeddedCluster::AdmissionHook& hook : hooks_) {
    KSTAGE_ASSIGN(const Value admitted, hook(call.request, call.old.object, object));
    if (object.is_null() || admitted == object) continue;
    KSTAGE_ASSIGN(object, DecodeBody(call.kind, call.request, call.key, admitted, object));
    object = call.kind.rules->WithDefaults(object);
  }
  return object;
}

ApiResult<Stored> ApiServer::Commit(const Call& call, const ObjectKey& key, const Stored& stored) {
  const Kind& kind = call.kind;
  if (ObjectView(stored.object).terminating() && !IsHeld(kind, stored.object)) {
    // The write itself is never stored, so its answer has the old resourceVersion.
    Remove(kind, key);
    return stored;
  }
  if (stored == call.old) return stored;
  if (!kind.Is("CustomResourceDefinition") || stored.object["spec"] == call.old.object["spec"]) {
    return store_.Put(*kind.table, key, stored);
  }
  Result<Stored> defined = store_.PutCrd(stored);
  if (!defined) return Invalid(kind.resource.kind, key.name.str(), defined.error().message);
  return *std::move(defined);
}

Stored ApiServer::Remove(const Kind& kind, const ObjectKey& key) {
  return kind.Is("CustomResourceDefinition") ? store_.RemoveCrd(key)
                                             : store_.Remove(*kind.table, key);
}

void ApiServer::Rewrite(Table& table, const ObjectKey& key, const Value& object) {
  const Kind* kind = store_.KindOf(table);
  if (kind == nullptr || object == table.Find(key).object) return;
  if (ObjectView(object).terminating() && !IsHeld(*kind, object)) {
    Remove(*kind, key);
  } else {
    store_.Put(table, key, {object, table.Find(key).managed_fields});
  }
}

void ApiServer::Delete(Table& table, const ObjectKey& key, std::string_view propagation) {
  const Kind* kind = store_.KindOf(table);
  if (kind == nullptr) return;
  // A refusal by an admission hook leaves the object where it is.
  std::ignore = Handle({.verb = Verb::kDelete,
                        .resource = kind->shared_resource,
                        .ns = std::string(key.ns.str()),
                        .name = std::string(key.name.str()),
                        .body = Value::Object({{"propagationPolicy", propagation}})});
}

}  // namespace kstage::embedded
