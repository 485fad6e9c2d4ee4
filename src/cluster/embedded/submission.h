#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/result.h"
#include "cluster/cluster.h"

namespace kstage::embedded {

struct User {
  // Everything is allowed to a member of system:masters.
  static std::shared_ptr<const User> Administrator(std::string name);
  bool is_administrator() const;
  // As a UserInfo.
  Value ToValue() const;

  std::string name;
  std::string uid;
  std::vector<std::string> groups;
  Value extra;
};

// A request to a served cluster, with all that HTTP says about it.
struct Submission {
  enum class UnknownFields { kIgnore, kWarn, kRefuse };

  Request request;
  // Their right to make the request is checked before it comes here. Null means the server itself.
  std::shared_ptr<const User> user;
  bool dry_run = false;
  UnknownFields unknown_fields = UnknownFields::kIgnore;
  // The `fieldManager` and `fieldValidation` that the client has named, for webhooks to see.
  Value options;
};

struct Verdict {
  ApiResult<Value> answer;
  bool created = false;
  std::vector<std::string> warnings;
};

// How a served cluster reaches webhooks.
class WebhookCaller {
 public:
  virtual ~WebhookCaller() = default;
  // Posts a review to where a WebhookClientConfig says. `done` is a task of its own.
  virtual void Call(const Value& client_config, Duration timeout, const Value& review,
                    std::move_only_function<void(Result<Value>)> done) = 0;
};

}  // namespace kstage::embedded
