#pragma once

#include <span>
#include <string>
#include <vector>

#include "cluster/client/session.h"

// Which objects a snapshot holds, and reading them from a cluster.
namespace kstage {

// In a filter, it stands for every kind that holds a cluster's state.
inline constexpr std::string_view kEveryKind = "*";

// The kinds that kwokctl saves. Nothing among them makes an API server call out.
std::vector<std::string> WorkloadFilter();

// Whether a control plane makes the object for itself, so that it does not fit another.
bool BelongsToControlPlane(const Value& object);

// Objects can be created in the order of this number, as far as their kinds go.
enum class Tier { kFoundation, kOrdinary, kPod, kAfterPods, kAdmission };
Tier TierOf(const Value& object);

// The objects of the resources in `filter`, as kubectl names them, by tier.
Result<std::vector<Value>> TakeSnapshot(Session& session, std::span<const std::string> filter,
                                        int page_size);

// Those of a snapshot's objects that `filter` names. Their kinds need not be served yet.
Result<std::vector<Value>> Filtered(Session& session, std::vector<Value> objects,
                                    std::span<const std::string> filter);

}  // namespace kstage
