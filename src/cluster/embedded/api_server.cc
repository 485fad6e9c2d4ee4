#include "cluster/embedded/api_server.h"

#include <absl/strings/numbers.h>

#include <utility>

#include "cluster/embedded/apply.h"
#include "cluster/embedded/deletion.h"
#include "cluster/embedded/editing.h"
#include "cluster/embedded/object_intake.h"
#include "cluster/embedded/pod_rules.h"
#include "cluster/embedded/refusal.h"
#include "cluster/embedded/scale.h"
#include "cluster/embedded/server/eviction.h"
#include "cluster/embedded/server/server_rules.h"
#include "cluster/embedded/validation.h"
#include "patch/patch.h"

namespace kstage::embedded {
namespace {

using Verb = Request::Verb;

bool HasSubresource(const Kind& kind, std::string_view name, bool served) {
  if (name.empty() || (name == "status" && kind.resource.has_status) ||
      (name == "scale" && kind.resource.has_scale) ||
      ((name == "binding" || name == "eviction") && kind.Is("Pod")) ||
      (name == "finalize" && kind.Is("Namespace"))) {
    return true;
  }
  return served && ((kind.Is("Pod") && (name == "resize" || name == "ephemeralcontainers")) ||
                    (kind.Is("CertificateSigningRequest") && name == "approval"));
}

bool Differs(const Value& given, std::string_view expected) {
  return !given.str().empty() && given.str() != expected;
}

Value WithoutServersFields(const Value& object) {
  Value metadata = object["metadata"];
  for (const char* field : {"creationTimestamp", "deletionGracePeriodSeconds", "deletionTimestamp",
                            "generation", "uid"}) {
    metadata = WithOrWithout(metadata, field, Value());
  }
  return WithOrWithout(object, "metadata", metadata);
}

// `wanted` holds the uid and the resourceVersion that the client expects, if any.
ApiResult<void> CheckPreconditions(const Request& request, const Value& wanted, const Value& object,
                                   bool check_uid = true) {
  const ObjectView view(object);
  if (check_uid && Differs(wanted["uid"], view.uid().str())) {
    return Conflict(
        request,
        "Precondition failed: it has another uid, so it may have been deleted and created again");
  }
  if (Differs(wanted["resourceVersion"], view.resource_version().str())) {
    return Conflict(request,
                    "the object has been modified; please apply your changes to the latest version "
                    "and try again");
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
  const Submission by_server;
  Consultation nobody;
  Attempt attempt{by_server, random_, store_.Now(), nobody, dies_midway};
  return Try(request, attempt);
}

void ApiServer::Submit(Submission submission, std::move_only_function<void(Verdict)> done) {
  const auto verdict = std::make_shared<Verdict>();
  Consultation::Run(
      served_->caller(), random_,
      [this, verdict, submission = std::move(submission), seed = random_.Next(),
       now = store_.Now()](Consultation& webhooks) {
        Random random(seed);
        Attempt attempt{submission, random, now, webhooks};
        ApiResult<Value> answer = Try(submission.request, attempt);
        *verdict = {std::move(answer), attempt.created, std::move(attempt.warnings)};
      },
      [verdict, done = std::move(done)]() mutable { done(std::move(*verdict)); });
}

ApiResult<Value> ApiServer::Try(const Request& request, Attempt& attempt) {
  const Kind* kind = store_.Find(*request.resource);
  if (kind == nullptr) return NotServed(*request.resource);
  if (!refusal_.empty() && request.verb != Verb::kGet)
    return Refuse(500, "InternalError", refusal_);
  if (!HasSubresource(*kind, request.subresource, served_ != nullptr)) {
    return NotFound({.plural = kind->resource.plural + " subresource"}, request.subresource);
  }
  Call call{request, *kind, kind->Key(request.ns, request.name), {}, attempt};
  if (request.verb != Verb::kCreate || !request.subresource.empty()) {
    call.old = kind->table->Find(call.key);
    if (served_ != nullptr) {
      KSTAGE_TRY(served_->converter().Convert(*kind, kind->resource.api_version,
                                              {&call.old.object, 1}, attempt.webhooks));
    }
    call.old.object = call.old.As(kind->resource.api_version);
  }
  KSTAGE_ASSIGN(const Stored answer, Dispatch(call));
  if (!request.keep_managed_fields) return answer.object;
  return answer.As(answer.object["apiVersion"].str(), true);
}

ApiResult<Stored> ApiServer::Dispatch(const Call& call) {
  const auto& [request, kind, key, old, attempt] = call;
  const bool whole = request.subresource.empty();
  const bool applies = request.verb == Verb::kPatch && request.patch_type == PatchType::kApply;
  if (old.object.is_null()) {
    if (whole && applies) return Apply(call);
    const bool creates = request.verb == Verb::kCreate ||
                         (request.verb == Verb::kUpdate && kind.rules->update_creates);
    if (whole && creates) return Create(call, {request.body});
    return NotFound(kind.resource, request.name);
  }
  const bool posts = request.subresource == "binding" || request.subresource == "eviction";
  if (posts != (request.verb == Verb::kCreate) || (request.verb == Verb::kDelete && !whole)) {
    return NotAllowed(
        fmt::format("{}/{} does not take this verb", kind.resource.plural, request.subresource));
  }
  if (posts) return request.subresource == "binding" ? BindPod(call) : Evict(call);
  if (request.subresource == "scale") return Scale(call);
  if (request.verb == Verb::kGet) return old;
  if (request.verb == Verb::kDelete) return Delete(call);
  if (request.verb == Verb::kUpdate) return Update(call, {request.body});
  return applies ? Apply(call) : Patch(call);
}

ApiResult<Stored> ApiServer::Create(const Call& call, const Stored& proposed) {
  const auto& [request, kind, key, old, attempt] = call;
  if (attempt.submission.user && request.verb != Verb::kCreate) {
    KSTAGE_TRY(served_->authorizer().Require(*attempt.submission.user,
                                             {"create", GroupOf(kind.resource.api_version),
                                              kind.resource.plural, "", request.ns, request.name}));
  }
  KSTAGE_ASSIGN(Value object, DecodeNew(call, proposed.object));
  KSTAGE_TRY(CheckRoomFor(call, ObjectView(object).name()));
  if (request.verb != Verb::kCreate && object["metadata"].has("uid")) {
    return Conflict(request, "there is no object with that uid");
  }
  const Value generation = ObjectView(object).generation();
  object = WithoutServersFields(object);
  Value owners = proposed.managed_fields;
  if (served_ != nullptr) {
    if (owners.is_null()) owners = served_->Owners(call, proposed.object, object);
    KSTAGE_ASSIGN(object, served_->Mutate(call, object, owners));
    object = WithoutServersFields(object);
    if (!kind.rules->has_generation && generation.integer() != 0)
      object = object.WithPath({"metadata", "generation"}, generation);
  }
  KSTAGE_ASSIGN(object, Admit(call, Initialize(store_, kind, object, attempt.random, attempt.now)));
  if (kind.rules->created_with_status) {
    object = kind.rules->settle_status({}, object);
  } else if (kind.resource.has_status) {
    object = WithOrWithout(object, "status", InitialStatus(kind, object, attempt.now));
  }
  attempt.created = true;
  return Finish(call, {object, owners});
}

// The object, decoded, if it is the one that the request names.
ApiResult<Value> ApiServer::DecodeBody(const Call& call, const Value& body,
                                       const Value& before) const {
  const auto& [request, kind, key, old, attempt] = call;
  const Value& metadata = body["metadata"];
  if (Differs(body["apiVersion"], kind.resource.api_version) ||
      Differs(body["kind"], kind.resource.kind)) {
    return BadRequest("the object is not a " + kind.resource.ref().ToString());
  }
  if (kind.resource.namespaced && Differs(metadata["namespace"], request.ns)) {
    return BadRequest(fmt::format(
        "the namespace of the provided object does not match the request's, {:?}", request.ns));
  }
  if (request.verb != Verb::kCreate && metadata["name"] != key.name) {
    return BadRequest(
        fmt::format("the name of the object does not match the request's, {:?}", request.name));
  }
  Result<Value> object = Decode(kind, body, key.ns, before);
  if (object) return *std::move(object);
  if (served_ != nullptr) return served_->Malformed(call, body, object.error());
  if (kind.builtin && request.verb != Verb::kPatch) return BadRequest(object.error().message);
  return Invalid(kind.resource.kind, metadata["name"].str(), object.error().message);
}

ApiResult<Value> ApiServer::DecodeNew(const Call& call, Value body) {
  const Kind& kind = call.kind;
  if (served_ != nullptr) {
    KSTAGE_ASSIGN(body, served_->CheckFields(call, body));
  }
  const Value spec = kind.Is("Pod") ? pod_specs_.Complete(kind, body["spec"]) : Value();
  if (!spec.is_null() && body.is_object()) {
    return DecodeBody(call, body.With("spec", spec), Value::Object({{"spec", spec}}));
  }
  KSTAGE_ASSIGN(const Value object, DecodeBody(call, body, {}));
  return kind.rules->WithDefaults(object);
}

ApiResult<void> ApiServer::CheckRoomFor(const Call& call, std::string_view object_name) const {
  const Resource& resource = call.kind.resource;
  if (resource.namespaced) {
    const std::string& name = call.request.ns;
    if (name.empty()) return NotAllowed(resource.plural + " need a namespace");
    const Value& ns = store_.namespaces().Find({"", name}).object;
    if (ns.is_null()) return NotFound({.plural = "namespaces"}, name);
    if (ObjectView(ns).terminating()) {
      if (served_ == nullptr)
        return Forbidden(fmt::format("namespace {:?} is being deleted", name));
      const std::string why = fmt::format("namespace {} is being terminated", name);
      return Because(Forbidden(resource, object_name, why), "NamespaceTerminating", why,
                     "metadata.namespace");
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
  const auto& [request, kind, key, old, attempt] = call;
  KSTAGE_ASSIGN(Value object,
                served_ != nullptr ? served_->CheckFields(call, proposed.object) : proposed.object);
  KSTAGE_ASSIGN(object, DecodeBody(call, object, old.object));
  // In a patch, another uid is not a failed precondition but an attempt to change it.
  const bool replaces = request.verb == Verb::kUpdate;
  KSTAGE_TRY(CheckPreconditions(request, object["metadata"], old.object, replaces));
  if (replaces && request.subresource != "scale" && kind.rules->update_needs_version &&
      !object["metadata"].has("resourceVersion")) {
    return Invalid({kind.resource.api_version, kind.resource.plural}, request.name,
                   "metadata.resourceVersion", 0, [](const validation::Field& version) {
                     version.Invalid("must be specified for an update");
                   });
  }
  object = ConfineWrite(kind, request.subresource, old.object, object);
  Value owners = proposed.managed_fields;
  if (served_ != nullptr && owners.is_null())
    owners = served_->Owners(call, proposed.object, object);
  KSTAGE_ASSIGN(Value admitted,
                served_ != nullptr ? served_->Mutate(call, object, owners) : object);
  KSTAGE_ASSIGN(admitted, Admit(call, std::move(admitted)));
  if (admitted != object) object = ConfineWrite(kind, request.subresource, old.object, admitted);
  if (request.subresource != "status") object = WithNextGeneration(kind, old.object, object);
  if (served_ == nullptr && owners.is_null() && !old.managed_fields.is_null())
    owners = recorder_.Record(old.managed_fields, OwnerOf(request, false), old.object, object,
                              kind.type);
  return Finish(call, {object, owners});
}

ApiResult<Stored> ApiServer::Finish(const Call& call, Stored stored) {
  const Kind& kind = call.kind;
  if (served_ != nullptr) {
    KSTAGE_ASSIGN(stored.object, served_->Complete(call, stored.object));
    KSTAGE_TRY(served_->Validate(call, stored));
  } else if (const Result<> valid = Validate(kind, call.old.object, stored.object); !valid) {
    return Invalid(kind.resource.kind, ObjectView(stored.object).name(), valid.error().message);
  }
  if (!call.old.object.is_null()) return Commit(call, call.key, stored);
  // It is the storage that objects to a version, and a dry run does not get that far.
  if (uint64_t version = 0;
      call.request.verb == Verb::kCreate && !call.dry_run() &&
      absl::SimpleAtoi(ObjectView(call.request.body).resource_version().str(), &version) &&
      version != 0) {
    return ServerError("resourceVersion should not be set on objects to be created");
  }
  const ObjectKey key = ObjectKey::Of(stored.object);
  if (!kind.table->Find(key).object.is_null())
    return RefuseAbout(409, "AlreadyExists", kind.resource, key.name.str(), "already exists");
  return Commit(call, key, stored);
}

ApiResult<Stored> ApiServer::Patch(const Call& call) {
  const Request& request = call.request;
  const bool may_edit_owners =
      served_ != nullptr &&
      (request.patch_type == PatchType::kJson || request.body["metadata"].has("managedFields"));
  KSTAGE_ASSIGN(
      const Value patched,
      Patched(call.kind, request, call.old.As(call.kind.resource.api_version, may_edit_owners),
              call.kind.type));
  return Update(call, {patched});
}

ApiResult<Stored> ApiServer::Apply(const Call& call) {
  KSTAGE_ASSIGN(const Stored proposed, ProposeApply(call, served_ != nullptr));
  return call.old.object.is_null() ? Create(call, proposed) : Update(call, proposed);
}

ApiResult<Stored> ApiServer::Scale(const Call& call) {
  const auto& [request, kind, key, old, attempt] = call;
  Value scale = ScaleOf(kind, old.object);
  if (request.verb == Verb::kGet) return Stored{scale};
  KSTAGE_ASSIGN(
      scale, request.verb == Verb::kUpdate ? request.body : Patched(kind, request, scale, nullptr));
  KSTAGE_TRY(CheckPreconditions(request, scale["metadata"], old.object));
  if (served_ != nullptr) {
    KSTAGE_ASSIGN(scale, served_->Review(call, ScaleOf(kind, old.object), scale));
  }
  const Value& replicas = scale["spec"]["replicas"];
  if (!replicas.is_null() && !replicas.is_int()) return BadRequest("spec.replicas: is no integer");
  if (replicas.integer() < 0) {
    return Invalid({"autoscaling/v1", "Scale"}, request.name, "spec.replicas", replicas,
                   [](const validation::Field& field) { field.AtLeast(0); });
  }
  const bool applies =
      served_ != nullptr && request.verb == Verb::kPatch && request.patch_type == PatchType::kApply;
  KSTAGE_ASSIGN(const Stored updated,
                applies ? ApplyReplicas(call, replicas.integer())
                        : Update(call, {WithReplicas(kind, old.object, replicas.integer())}));
  return Stored{ScaleOf(kind, updated.object)};
}

ApiResult<Stored> ApiServer::ApplyReplicas(const Call& call, int64_t replicas) {
  const Resource& resource = call.kind.resource;
  Request request = call.request;
  request.body = WithReplicas(
      call.kind, Value::Object({{"apiVersion", resource.api_version}, {"kind", resource.kind}}),
      replicas);
  return Apply({request, call.kind, call.key, call.old, call.attempt});
}

ApiResult<Stored> ApiServer::BindPod(const Call& call) {
  KSTAGE_ASSIGN(const Value binding, served_ != nullptr
                                         ? served_->Review(call, {}, call.request.body)
                                         : call.request.body);
  if (binding["target"]["name"].str().empty()) return ServerError("target.name: is required");
  KSTAGE_TRY(CheckPreconditions(call.request, binding["metadata"], call.old.object));
  const Result<Value> bound = Bind(call.old.object, binding, call.attempt.now);
  if (!bound) return Conflict(call.request, bound.error().message);
  KSTAGE_ASSIGN(const Value pod, DecodeBody(call, *bound, call.old.object));
  KSTAGE_TRY(Commit(call, call.key, {pod, call.old.managed_fields}));
  call.attempt.created = true;
  return Stored{Success().With("code", 201)};
}

ApiResult<Stored> ApiServer::Evict(const Call& call) {
  Value eviction = call.request.body;
  if (served_) {
    KSTAGE_ASSIGN(eviction, served_->Review(call, {}, eviction));
  }
  if (ObjectView(eviction).name() != call.request.name)
    return BadRequest("the Eviction must have the name of the pod");
  const Value& options = eviction["deleteOptions"];
  KSTAGE_TRY(CheckPreconditions(call.request, options["preconditions"], call.old.object));
  Table& budgets = store_.TableOf("policy", "PodDisruptionBudget");
  KSTAGE_ASSIGN(const Value budget, ChargeBudget(budgets, call));
  if (!call.dry_run() && options["dryRun"].empty()) {
    if (!budget.is_null()) Rewrite(budgets, ObjectKey::Of(budget), budget);
    Call marked = call;
    if (!ObjectView(call.old.object).terminating())
      marked.old =
          store_.Put(*call.kind.table, call.key,
                     {MarkEvicted(call.old.object, call.attempt.now), call.old.managed_fields});
    KSTAGE_TRY(Erase(marked, options));
  }
  call.attempt.created = true;
  return Stored{Success().With("code", 201)};
}

ApiResult<Stored> ApiServer::Delete(const Call& call) {
  const auto& [request, kind, key, old, attempt] = call;
  const Value& options = request.body;
  const std::string_view policy = options["propagationPolicy"].str();
  if (!policy.empty() && policy != "Background" && policy != "Foreground" && policy != "Orphan") {
    return Invalid({"meta.k8s.io/v1", "DeleteOptions"}, "", "propagationPolicy", policy,
                   [](const validation::Field& field) {
                     field.IsOneOf({"Foreground", "Background", "Orphan"});
                   });
  }
  if (kind.Is("Namespace") && (request.name == "default" || request.name == "kube-system" ||
                               request.name == "kube-public")) {
    return Forbidden(kind.resource, request.name, "this namespace may not be deleted");
  }
  KSTAGE_TRY(CheckPreconditions(request, options["preconditions"], old.object));
  KSTAGE_TRY(Admit(call, Value()));
  if (served_ != nullptr)
    KSTAGE_TRY(served_->Review(call, old.As(kind.resource.api_version, true), {}));
  return Erase(call, options);
}

// The object goes on in the version in which it is stored, and the answer is in that of the
// request.
ApiResult<Stored> ApiServer::Erase(const Call& call, const Value& options) {
  const auto& [request, kind, key, old, attempt] = call;
  const Stored present = served_ != nullptr ? kind.table->Find(key) : old;
  const bool converted = present.object != old.object;
  const auto shown = [&](Stored stored) {
    if (converted) stored.object = old.object.With("metadata", stored.object["metadata"]);
    return stored;
  };
  Stored marked{MarkForDeletion(kind, present.object, options, attempt.now),
                present.managed_fields};
  const bool changed = marked != present;
  if (changed && !call.dry_run()) marked = store_.Put(*kind.table, key, std::move(marked));
  if (IsHeld(kind, marked.object)) return shown(marked);
  if (changed && attempt.dies_midway)
    return Refuse(0, "", "injected fault: the server died in a delete");
  const bool returns_object = kind.rules->delete_returns_object;
  const Stored status{returns_object ? Value() : DeletedStatus(kind, old.object)};
  if (!call.dry_run()) marked = Remove(kind, key);
  return returns_object ? shown(marked) : status;
}

ApiResult<Value> ApiServer::Admit(const Call& call, Value object) const {
  for (const EmbeddedCluster::AdmissionHook& hook : hooks_) {
    KSTAGE_ASSIGN(const Value admitted, hook(call.request, call.old.object, object));
    if (object.is_null() || admitted == object) continue;
    KSTAGE_ASSIGN(object, DecodeBody(call, admitted, object));
    object = call.kind.rules->WithDefaults(object);
  }
  return object;
}

ApiResult<Stored> ApiServer::Commit(const Call& call, const ObjectKey& key, Stored stored) {
  const Kind& kind = call.kind;
  if (ObjectView(stored.object).terminating() && !IsHeld(kind, stored.object)) {
    // The write itself is never stored, so its answer has the old resourceVersion.
    if (!call.dry_run()) Remove(kind, key);
    return stored;
  }
  if (stored.object == call.old.object &&
      SameButForTimes(stored.managed_fields, call.old.managed_fields))
    return call.old;
  if (kind.resource.api_version != kind.stored_version) {
    // Both ways before the write, as nothing may wait for a webhook after it.
    Converter& converter = served_->converter();
    KSTAGE_ASSIGN(const Value kept, converter.Converted(kind, kind.stored_version, stored.object,
                                                        call.attempt.webhooks));
    KSTAGE_ASSIGN(stored.object, converter.Converted(kind, kind.resource.api_version, kept,
                                                     call.attempt.webhooks));
    if (call.dry_run() || Stored{kept, stored.managed_fields} == kind.table->Find(key))
      return stored;
    store_.Put(*kind.table, key, {kept, stored.managed_fields});
    return Stored{WithVersion(stored.object, store_.version()), stored.managed_fields};
  }
  if (kind.Is("CustomResourceDefinition") && stored.object["spec"] != call.old.object["spec"])
    return CommitCrd(call, stored);
  return call.dry_run() ? stored : store_.Put(*kind.table, key, stored);
}

// A real server establishes a new CRD in a write of its own, which the reply does not show.
ApiResult<Stored> ApiServer::CommitCrd(const Call& call, const Stored& crd) {
  const bool in_two_steps = served_ != nullptr && call.old.object.is_null();
  Stored first = crd;
  if (in_two_steps) {
    first.object =
        crd.object.WithPath({"status", "conditions"}, {})
            .WithPath({"status", "acceptedNames"}, Value::Object({{"kind", ""}, {"plural", ""}}));
  }
  if (call.dry_run()) return first;
  Result<Stored> defined = store_.PutCrd(first);
  if (!defined) return Invalid(kCrd.kind, ObjectView(crd.object).name(), defined.error().message);
  if (!in_two_steps) return *std::move(defined);
  Value owners = crd.managed_fields;
  if (!owners.empty()) {
    owners = InServersOrder(
        recorder_.Record(owners, {.name = "kube-apiserver", .subresource = "status"}, first.object,
                         crd.object, call.kind.type, call.attempt.now));
  }
  store_.Put(store_.crds(), ObjectKey::Of(crd.object), {crd.object, owners});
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
  Request request{.verb = Verb::kDelete,
                  .resource = kind->shared_resource,
                  .ns = std::string(key.ns.str()),
                  .name = std::string(key.name.str()),
                  .body = Value::Object({{"propagationPolicy", propagation}})};
  // A refusal by admission leaves the object where it is.
  if (served_ != nullptr) return Submit({std::move(request)}, [](const Verdict&) {});
  std::ignore = Handle(request);
}

}  // namespace kstage::embedded
