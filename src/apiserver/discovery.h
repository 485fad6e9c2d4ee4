#pragma once

#include "apiserver/context.h"

namespace kstage::apiserver {

// Answers /version, /api, /apis, and the paths of a group and of a group's version.
ApiResult<HttpResponse> ServeDiscovery(const Inquiry& inquiry, const schema::Catalog& catalog,
                                       bool with_metrics);

}  // namespace kstage::apiserver
