#pragma once

#include "apiserver/context.h"
#include "apiserver/server.h"

namespace kstage::apiserver {

// Whether it is `log`, `exec`, `attach` or `portforward` of a pod.
bool IsPodStream(const RequestInfo& info);
// Checks such a request, and hands it to the kubelet in that one's terms.
ApiResult<HttpReply> ServePodStream(Context& context, const Inquiry& inquiry,
                                    const Neighbours& neighbours);

}  // namespace kstage::apiserver
