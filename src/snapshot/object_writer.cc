#include "snapshot/object_writer.h"

#include <algorithm>
#include <array>
#include <memory>

#include "base/log.h"
#include "kube/object.h"

namespace kstage {
namespace {

using Verb = Request::Verb;

constexpr int kConflict = 409;
constexpr int kInvalid = 422;

// `wanted` with the fields that only the server sets as they are in `live`.
Value Over(const Value& live, Value wanted) {
  for (const char* field :
       {"uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp",
        "deletionGracePeriodSeconds", "managedFields", "selfLink"}) {
    const Value& value = live["metadata"][field];
    wanted = value.is_null() ? wanted.WithoutPath({"metadata", field})
                             : wanted.WithPath({"metadata", field}, value);
  }
  return wanted;
}

// Generations start again, so what had seen the latest must name the new one.
Value Observing(Value status, const Value& saved, const Value& live) {
  if (status["conditions"].is_array()) {
    std::vector<Value> conditions;
    for (const Value& condition : status["conditions"].items())
      conditions.push_back(Observing(condition, saved, live));
    status = status.With("conditions", Value::Array(conditions));
  }
  const Value& observed = status["observedGeneration"];
  if (!observed.is_int() || !saved.is_int() || !live.is_int()) return status;
  const int64_t lag = std::max<int64_t>(saved.integer() - observed.integer(), 0);
  return status.With("observedGeneration", std::max<int64_t>(live.integer() - lag, 0));
}

// The server gives a Job a selector of its own UID, and refuses one of another.
Value WithoutGeneratedSelector(Value job) {
  if (job["spec"]["manualSelector"].boolean()) return job;
  for (const char* label : {"controller-uid", "batch.kubernetes.io/controller-uid"}) {
    job = job.WithoutPath({"spec", "template", "metadata", "labels", label})
              .WithoutPath({"spec", "selector", "matchLabels", label});
  }
  return job;
}

// What is allocated to a Service comes from `live`, or with null is left to the server.
Value WithAddressesOf(const Value& live, Value service) {
  const bool headless = service["spec"]["clusterIP"] == "None";
  for (const char* field : {"clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy"}) {
    if (headless && std::string_view(field) == "clusterIP") continue;
    const Value& value = live["spec"][field];
    service = value.is_null() ? service.WithoutPath({"spec", field})
                              : service.WithPath({"spec", field}, value);
  }
  return service;
}

// An account's token is signed by one cluster, for one UID. It comes from `live`, or without one
// for that account is left to the controller manager.
Value WithTokenOf(const Value& live, Value secret) {
  constexpr std::string_view kAccountName = "kubernetes.io/service-account.name";
  constexpr std::string_view kAccountUid = "kubernetes.io/service-account.uid";
  if (KindRef::Of(secret) != KindRef{"v1", "Secret"} ||
      secret["type"] != "kubernetes.io/service-account-token") {
    return secret;
  }
  const bool same_account =
      ObjectView(live).annotation(kAccountName) == ObjectView(secret).annotation(kAccountName);
  const Value source = same_account ? live : Value();
  for (const char* key : {"token", "ca.crt"}) {
    const Value& value = source["data"][key];
    secret =
        value.is_null() ? secret.WithoutPath({"data", key}) : secret.WithPath({"data", key}, value);
  }
  const Value& uid = ObjectView(source).annotations()[kAccountUid];
  return uid.is_null() ? secret.WithoutPath({"metadata", "annotations", kAccountUid})
                       : secret.WithPath({"metadata", "annotations", kAccountUid}, uid);
}

Value WithoutNodePorts(const Value& service) {
  std::vector<Value> ports;
  for (const Value& port : service["spec"]["ports"].items())
    ports.push_back(port.Without("nodePort"));
  return service.WithPath({"spec", "ports"}, Value::Array(ports))
      .WithoutPath({"spec", "healthCheckNodePort"});
}

class ObjectWriter : public std::enable_shared_from_this<ObjectWriter> {
 public:
  ObjectWriter(Session& session, ResourcePtr resource, Value wanted, Value live, Written done)
      : session_(session),
        resource_(std::move(resource)),
        wanted_(std::move(wanted)),
        live_(std::move(live)),
        done_(std::move(done)),
        // Removing one of these would take much else with it.
        replaceable_(!live_.is_null() && !Is(kNamespace) && !Is(kCrd)) {}

  void Begin() {
    if (live_.is_null()) return Create();
    if (ObjectView(live_).terminating() && !ObjectView(wanted_).terminating()) {
      if (replaceable_) return Remove();
      return done_(live_, "it is being deleted; try again once it is");
    }
    Value body = WithTokenOf(live_, Over(live_, wanted_));
    if (Is(kService)) body = WithAddressesOf(live_, body);
    if (resource_->has_status && body.Without("status") == live_.Without("status")) return Status();
    if (body == live_) return Status();
    Write(Verb::kUpdate, "", body, &ObjectWriter::Status);
  }

 private:
  using Step = void (ObjectWriter::*)();

  bool Is(const KindRef& kind) const { return resource_->ref() == kind; }

  void Send(Verb verb, std::string subresource, Value body, Reply<Value> reply) {
    const ObjectView view(wanted_);
    session_.Queue({.verb = verb,
                    .resource = resource_,
                    .ns = std::string(view.ns()),
                    .name = verb == Verb::kCreate ? "" : std::string(view.name()),
                    .subresource = std::move(subresource),
                    .body = std::move(body)},
                   [self = shared_from_this(), reply = std::move(reply)](auto answer) mutable {
                     reply(std::move(answer));
                   });
  }

  void Write(Verb verb, std::string subresource, Value body, Step next) {
    Send(verb, std::move(subresource), std::move(body), [this, next](ApiResult<Value> answer) {
      if (!answer) return Recover(answer.error());
      live_ = *std::move(answer);
      (this->*next)();
    });
  }

  Value Newborn() const {
    const Value body = WithTokenOf({}, Over({}, wanted_));
    if (Is(kJob)) return WithoutGeneratedSelector(body);
    return Is(kPod) ? body.WithoutPath({"spec", "ephemeralContainers"}) : body;
  }

  void Create() { Write(Verb::kCreate, "", Newborn(), &ObjectWriter::EphemeralContainers); }

  void EphemeralContainers() {
    const Value& containers = wanted_["spec"]["ephemeralContainers"];
    if (!Is(kPod) || containers.empty()) return Status();
    Write(Verb::kUpdate, "ephemeralcontainers",
          live_.WithPath({"spec", "ephemeralContainers"}, containers), &ObjectWriter::Status);
  }

  void Status() {
    const Value status = Observing(wanted_["status"], ObjectView(wanted_).generation(),
                                   ObjectView(live_).generation());
    // The API server itself keeps the status of these.
    constexpr std::array kServersOwn{"CustomResourceDefinition", "APIService", "Namespace"};
    if (!resource_->has_status || status.is_null() || status == live_["status"] ||
        std::ranges::contains(kServersOwn, resource_->kind)) {
      return Finish();
    }
    Write(Verb::kUpdate, "status", live_.With("status", status), &ObjectWriter::Finish);
  }

  void Finish() { done_(live_, ""); }

  void Recover(const ApiError& error) {
    constexpr int kMostRounds = 5;
    if (++rounds_ > kMostRounds) return done_(live_, error.message);
    // Somebody else has written it, or our own first attempt has landed.
    if (error.code == kConflict) return Write(Verb::kGet, "", {}, &ObjectWriter::Begin);
    if (error.code != kInvalid) return done_(live_, error.message);
    if (Is(kService) && Reallocate(error.message)) return Begin();
    if (!replaceable_) return done_(live_, error.message);
    // The server validates before it sees that the name is taken, so this shows whether anything
    // could take the object's place.
    Send(Verb::kCreate, "", Newborn(), [this, error](const ApiResult<Value>& answer) {
      if (answer || answer.error().code == kConflict) return Remove();
      done_(live_, error.message);
    });
  }

  // Another cluster has other ranges, and other Services.
  bool Reallocate(std::string_view refusal) {
    const bool ports = refusal.contains("odePort");
    const Value service = ports ? WithoutNodePorts(wanted_) : WithAddressesOf({}, wanted_);
    if (service == wanted_ ||
        !(ports || refusal.contains("spec.clusterIP") || refusal.contains("spec.ipFamil"))) {
      return false;
    }
    Log(LogLevel::kInfo, "{} gets {}, as this cluster cannot give it the same",
        ObjectView(wanted_).Describe(), ports ? "other node ports" : "another address");
    wanted_ = service;
    return true;
  }

  void Remove() {
    replaceable_ = false;
    const auto remove = [this](const ApiResult<Value>&) {
      const Value options =
          Value::Object({{"gracePeriodSeconds", 0}, {"propagationPolicy", "Background"}})
              .WithPath({"preconditions", "uid"}, ObjectView(live_).uid());
      Send(Verb::kDelete, "", options, [this](const ApiResult<Value>& answer) {
        if (!answer && answer.error().code != 404) return done_(live_, answer.error().message);
        live_ = {};
        Create();
      });
    };
    if (ObjectView(live_).finalizers().empty()) return remove({});
    Send(Verb::kPatch, "", Value().WithPath({"metadata", "finalizers"}, Value::Array()), remove);
  }

  Session& session_;
  ResourcePtr resource_;
  Value wanted_;
  Value live_;
  Written done_;
  bool replaceable_;
  int rounds_ = 0;
};

}  // namespace

void WriteObject(Session& session, ResourcePtr resource, Value wanted, Value live, Written done) {
  std::make_shared<ObjectWriter>(session, std::move(resource), std::move(wanted), std::move(live),
                                 std::move(done))
      ->Begin();
}

}  // namespace kstage
