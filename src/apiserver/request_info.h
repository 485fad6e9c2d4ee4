#pragma once

#include <string>
#include <string_view>

#include "base/result.h"
#include "cluster/embedded/server/authorizer.h"
#include "net/request_target.h"

namespace kstage::apiserver {

// What a request's method and path ask for, whether or not that is served.
struct RequestInfo {
  static Result<RequestInfo> Parse(std::string_view method, std::string_view target);

  bool is_resource() const { return !resource.empty(); }
  bool is_health_check() const;
  // Whether a query parameter such as `watch` is on.
  bool flag(std::string_view name) const;
  // It borrows from this.
  embedded::Access access() const;

  RequestTarget target;
  std::string path;  // Decoded, and without doubled or final slashes.
  // As RBAC names it: "list", "deletecollection" and so on. For a path, the method in lower case.
  std::string verb;
  std::string api_version;
  std::string ns;  // Of a Namespace, its own name.
  std::string resource;
  std::string name;
  std::string subresource;
  // For a list or a watch: the name that its field selector confines it to.
  std::string selected_name;
  // Whether the path has a namespace before the resource.
  bool in_namespace = false;
  // Whether it goes on after the subresource.
  bool overlong = false;
};

}  // namespace kstage::apiserver
