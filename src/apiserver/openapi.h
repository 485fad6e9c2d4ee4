#pragma once

#include "apiserver/context.h"

namespace kstage::apiserver {

// Answers the paths under /openapi. Version 3 has the schemas of all kinds, the built-in ones
// without descriptions. Version 2 is an empty document, which clients only need to exist.
ApiResult<HttpResponse> ServeOpenApi(const Inquiry& inquiry, const schema::Catalog& catalog);

}  // namespace kstage::apiserver
