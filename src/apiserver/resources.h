#pragma once

#include "apiserver/context.h"

namespace kstage::apiserver {

// Null if no kind that is stored goes by that name.
const embedded::Kind* FindKind(const embedded::Store& store, std::string_view api_version,
                               std::string_view plural);

// Answers a request about the objects of a kind that is stored.
ApiResult<HttpReply> ServeResource(Context& context, Inquiry& inquiry, const embedded::Kind& kind);

}  // namespace kstage::apiserver
