#pragma once

#include <expected>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "patch/patch_type.h"
#include "schema/resource.h"
#include "value/value.h"

namespace kstage {

struct ApiError {
  // The HTTP status, or 0 if there was no answer; a write may then have landed all the same.
  int code = 0;
  // The reason of the server's Status, such as "AlreadyExists".
  std::string reason;
  // For the user. Without an answer, it names the server and the cause.
  std::string message;
  std::optional<Duration> retry_after;
  // The Status's own: `name`, `kind`, `causes` and so on. It may be null.
  Value details;

  // Whether the same request may succeed later with nothing else changed.
  bool transient() const { return code == 0 || code == 408 || code == 429 || code >= 500; }
};

template <typename T>
using ApiResult = std::expected<T, ApiError>;
template <typename T>
using Reply = std::move_only_function<void(ApiResult<T>)>;

// Shared, so that a request is cheap to build and to keep for a retry.
using ResourcePtr = std::shared_ptr<const Resource>;

// A request about one object.
struct Request {
  enum class Verb { kGet, kCreate, kUpdate, kPatch, kDelete };

  Verb verb = Verb::kGet;
  ResourcePtr resource;
  std::string ns;
  std::string name;  // Empty for a create, unless it is of a subresource.
  std::string subresource;
  // The object, the patch, or DeleteOptions (null for none). Preconditions go in here too.
  Value body;
  PatchType patch_type = PatchType::kMerge;
  std::string field_manager;  // Empty means "kstage".
  bool force = false;         // For PatchType::kApply.
  std::string impersonate;    // A user name.
  bool keep_managed_fields = false;
};

// The objects of one resource that a list or a watch covers.
struct Query {
  ResourcePtr resource;
  std::string ns;  // Empty for all.
  std::string label_selector;
  std::string field_selector;
  bool keep_managed_fields = false;
};

struct Page {
  std::vector<Value> items;  // Each has its apiVersion and kind.
  std::string resource_version;
  std::string continue_token;  // Empty on the last page.
};

struct WatchEvent {
  enum class Type { kAdded, kModified, kDeleted, kBookmark };

  Type type = Type::kAdded;
  Value object;
};

// Destroying it ends the watch, with no further callback. That is allowed inside its callbacks.
class Watch {
 public:
  virtual ~Watch() = default;
};

// An API server, real or embedded. Each call is one request, and nothing is retried. Callbacks run
// on the executor, never inside the call, and not at all once the Cluster has been destroyed.
class Cluster {
 public:
  virtual ~Cluster() = default;

  // Every served apiVersion: "v1", then each group's, its preferred version first.
  virtual void ListApiVersions(Reply<std::vector<std::string>> reply) = 0;

  // The resources of one apiVersion; none if it is not served.
  virtual void Discover(const std::string& api_version, Reply<std::vector<Resource>> reply) = 0;

  // One page of a consistent list. A limit of 0 means all; an expired token gives 410.
  virtual void List(const Query& query, int limit, const std::string& continue_token,
                    Reply<Page> reply) = 0;

  // The changes after `resource_version`, in order. `on_end` is called once: with success if the
  // server just closed the watch, which is routine, and with 410 if the version is too old.
  virtual std::unique_ptr<Watch> StartWatch(
      const Query& query, const std::string& resource_version,
      std::move_only_function<void(const WatchEvent&)> on_event, Reply<void> on_end) = 0;

  // Answers with the object, or with a Status for some deletes.
  virtual void Send(Request request, Reply<Value> reply) = 0;
};

}  // namespace kstage
