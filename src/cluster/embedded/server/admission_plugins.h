#pragma once

#include <absl/container/flat_hash_map.h>

#include "cluster/embedded/call.h"

namespace kstage::embedded {

// What the API server's default admission plugins add to an object, or refuse it for.
class AdmissionPlugins {
 public:
  explicit AdmissionPlugins(Store& store);

  // It may be given its own result, after a webhook has changed that.
  ApiResult<Value> Admit(const Call& call, const Value& object);
  // For an object that has passed validation.
  ApiResult<void> Confirm(const Call& call, const Value& object) const;

  // From now on a pod needs no ServiceAccount, and gets no token.
  void LeaveOutAccounts() { gives_accounts_ = false; }

 private:
  ApiResult<Value> AdmitPod(const Call& call, const Value& pod);
  Result<Value> CompleteSpec(std::string_view ns, const Value& given);
  Result<Value> WithAccount(std::string_view ns, const Value& given) const;
  Value WithDefaultClass(const Value& claim) const;

  Store& store_;
  const Table& accounts_;
  const Table& runtime_classes_;
  const Table& storage_classes_;
  const Table& priority_classes_;
  bool gives_accounts_ = true;
  // What recent pod specs became, by namespace and spec. Neither has its nodeName.
  absl::flat_hash_map<std::pair<Value, Value>, Value> specs_;
};

}  // namespace kstage::embedded
