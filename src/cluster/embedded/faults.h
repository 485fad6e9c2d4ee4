#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "base/time.h"
#include "cluster/cluster.h"

namespace kstage {

// A delay drawn from [low, high), or `low` if that is empty.
struct LagRange {
  Duration low{};
  Duration high{};
};

struct Lag {
  LagRange request;  // Until the server acts. Requests may overtake each other.
  LagRange reply;    // From then until the answer.
  LagRange watch;    // From a change until its event. One watch keeps its order.
};

// One call of a Cluster method, as a hook sees it. Valid during the hook only.
struct ApiCall {
  enum class Type { kListApiVersions, kDiscover, kList, kWatch, kSend };

  Type type = Type::kSend;
  std::string_view api_version;      // Empty for kListApiVersions.
  std::string_view kind;             // Empty for that and for kDiscover.
  const Query* query = nullptr;      // For kList and kWatch.
  const Request* request = nullptr;  // For kSend.

  bool is_write() const { return request != nullptr && request->verb != Request::Verb::kGet; }
};

// What goes wrong between one client and the embedded cluster. Rates are probabilities, and every
// draw follows from the cluster's seed.
struct Faults {
  Lag lag;
  // By kind, such as "Pod", in place of `lag`.
  std::map<std::string, Lag, std::less<>> lag_by_kind;

  // For each call: it has no effect, and gets 429, 500 or 503.
  double error_rate = 0;
  // For each write: the server handles it, but the client gets an error with code 0.
  double lost_reply_rate = 0;
  // For each delete that first marks an object and then removes it, as that of a pod does: the
  // server dies between the two, and the client gets an error with code 0.
  double half_delete_rate = 0;
  // For each event: the watch ends before it, cleanly or with code 0.
  double watch_drop_rate = 0;
  // For each start of a watch, and each page of a list but the first: 410.
  double gone_rate = 0;

  // Sees every call as it reaches the server. An error that it returns is the answer. It may
  // write through EmbeddedCluster::Handle, to get in ahead of the call, but not replace itself.
  std::function<std::optional<ApiError>(const ApiCall&)> on_call;

  const Lag& LagFor(std::string_view kind) const {
    const auto found = lag_by_kind.find(kind);
    return found != lag_by_kind.end() ? found->second : lag;
  }
};

}  // namespace kstage
