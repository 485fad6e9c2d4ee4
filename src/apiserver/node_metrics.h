#pragma once

#include "apiserver/context.h"
#include "apiserver/server.h"

namespace kstage::apiserver {

// Whether it is for nodes/NAME/proxy/metrics, or a path below that. Nothing else is proxied.
bool IsNodeMetrics(const RequestInfo& info);
// Hands such a request to the kubelet. The node's address is never dialled.
ApiResult<HttpReply> ServeNodeMetrics(Context& context, const Inquiry& inquiry,
                                      const Neighbours& neighbours);

}  // namespace kstage::apiserver
