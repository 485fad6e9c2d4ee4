#include "apiserver/node_metrics.h"

#include <ranges>

#include "net/url.h"

namespace kstage::apiserver {

bool IsNodeMetrics(const RequestInfo& info) {
  return info.resource == "nodes" &&
         (info.path + "/").starts_with(fmt::format("/api/v1/nodes/{}/proxy/metrics/", info.name));
}

ApiResult<HttpReply> ServeNodeMetrics(Context& context, const Inquiry& inquiry,
                                      const Neighbours& neighbours) {
  constexpr size_t kSegmentsUpToProxy = 5;
  const RequestInfo& info = inquiry.info;
  if (info.verb != "get") return WrongMethod();
  if (context.store.TableOf("", "Node").Find({"", info.name}).object.is_null())
    return embedded::NotFound({.plural = "nodes"}, info.name);
  if (!neighbours.kubelet)
    return embedded::Refuse(503, "ServiceUnavailable", "this cluster has no kubelet");
  ServerRequest request = inquiry.http;
  request.target.clear();
  for (const std::string& segment : info.target.segments | std::views::drop(kSegmentsUpToProxy)) {
    request.target += '/';
    AppendPercentEncoded(segment, request.target);
  }
  return neighbours.kubelet(request);
}

}  // namespace kstage::apiserver
