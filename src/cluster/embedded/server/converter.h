#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "cluster/embedded/server/consultation.h"
#include "cluster/embedded/store.h"

namespace kstage::embedded {

// Turns objects into other versions of their kind, through its CRD's webhook if it has one.
class Converter {
 public:
  Converter(Store& store, WebhookCaller* const& caller, Random& random)
      : store_(store), caller_(caller), random_(random) {}

  // `kind` is any version of theirs. Null objects stay null.
  ApiResult<void> Convert(const Kind& kind, std::string_view api_version, std::span<Value> objects,
                          Consultation& webhooks) const;
  ApiResult<Value> Converted(const Kind& kind, std::string_view api_version, Value object,
                             Consultation& webhooks) const;
  // To the version of `resource`. `done` may run inside this call.
  void ConvertAll(const ResourcePtr& resource, std::vector<Stored> objects,
                  Reply<std::vector<Stored>> done);

 private:
  Store& store_;
  WebhookCaller* const& caller_;
  Random& random_;
};

inline bool IsInVersion(const Value& object, std::string_view api_version) {
  return object.is_null() || object["apiVersion"].str() == api_version;
}

}  // namespace kstage::embedded
