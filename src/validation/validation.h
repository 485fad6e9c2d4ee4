#pragma once

#include <string_view>

#include "kube/kind.h"
#include "validation/field.h"

namespace kstage::validation {

// The faults that the API server finds in a write of a built-in kind. Both versions have the
// server's defaults; `before` is null for a new object. What has not changed is mostly not checked
// again.
FieldErrors CheckBuiltin(const Value& before, const Value& after,
                         std::string_view subresource = "");

// The faults of a Service's cluster IPs and IP families, which are found before any is handed out.
FieldErrors CheckClusterIps(const Value& service);

// The most of a resource that a pod's containers have at one time in their "requests" or "limits";
// null if none names it.
Value ContainersTotal(const Value& pod_spec, std::string_view side, std::string_view resource);

// False for a kind of which only the metadata is checked here, although the API server does more.
bool ChecksContents(const KindRef& kind);

}  // namespace kstage::validation
