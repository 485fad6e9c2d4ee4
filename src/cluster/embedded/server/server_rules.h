#pragma once

#include <absl/container/flat_hash_set.h>

#include "cluster/embedded/call.h"
#include "cluster/embedded/server/admission_plugins.h"
#include "cluster/embedded/server/authorizer.h"
#include "cluster/embedded/server/caveats.h"
#include "cluster/embedded/server/converter.h"
#include "cluster/embedded/server/service_addresses.h"
#include "cluster/embedded/server/webhooks.h"
#include "patch/managed_fields.h"
#include "validation/custom_resources.h"

namespace kstage::embedded {

// The steps of a write that only a served cluster takes, in their order.
class ServerRules {
 public:
  ServerRules(Store& store, Random& random, bool track_fields);

  // The body without fields that its kind lacks, which the request may want to hear of.
  ApiResult<Value> CheckFields(const Call& call, const Value& body);
  // Why a custom resource whose fields have the wrong types is refused.
  Refusal Malformed(const Call& call, const Value& body, const Error& error);
  // The managedFields after a write that is no apply. `object` is the body, decoded.
  Value Owners(const Call& call, const Value& body, const Value& object);
  // Admission. `owners` are only shown to webhooks.
  ApiResult<Value> Mutate(const Call& call, Value object, const Value& owners);
  // Adds what the server hands out, such as a Service's address.
  ApiResult<Value> Complete(const Call& call, const Value& admitted);
  ApiResult<void> Validate(const Call& call, const Stored& stored);
  // Both kinds of webhook, for a delete or for a subresource that has an object of its own.
  ApiResult<Value> Review(const Call& call, const Value& before, const Value& after);

  Converter& converter() { return converter_; }
  Authorizer& authorizer() { return authorizer_; }
  ServiceAddresses& addresses() { return addresses_; }
  AdmissionPlugins& plugins() { return plugins_; }
  // Without one, a request that needs a webhook fails.
  void CallWebhooksWith(WebhookCaller* caller) { caller_ = caller; }
  WebhookCaller* caller() const { return caller_; }

 private:
  validation::FieldErrors Faults(const Call& call, const Value& object);

  Store& store_;
  bool track_fields_;
  WebhookCaller* caller_ = nullptr;
  Converter converter_;
  Authorizer authorizer_{store_};
  AdmissionPlugins plugins_{store_};
  Webhooks webhooks_{store_, converter_};
  ServiceAddresses addresses_{store_};
  UpdateRecorder recorder_;
  validation::SchemaChecker schemas_;
  Caveats caveats_;
  absl::flat_hash_map<const schema::Type*, Value> blanks_;
  absl::flat_hash_set<Value> valid_pod_specs_;  // Without nodeName.
};

// The faults that a real server would find in a new object that is stored here.
validation::FieldErrors ObjectionsTo(const Value& object, const schema::KindInfo& kind,
                                     validation::SchemaChecker& schemas);

}  // namespace kstage::embedded
