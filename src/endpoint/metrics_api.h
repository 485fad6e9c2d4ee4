#pragma once

#include "endpoint/meter.h"
#include "net/http_message.h"
#include "net/request_target.h"

namespace kstage::endpoint {

// The aggregated API metrics.k8s.io/v1beta1.
bool IsMetricsApi(const RequestTarget& target);
HttpResponse ServeMetricsApi(const HttpRequest& request, const RequestTarget& target, Meter& meter);

}  // namespace kstage::endpoint
