#pragma once

#include "apiserver/context.h"
#include "apiserver/tokens.h"

namespace kstage::apiserver {

// Answers a question about users and their rights, such as a SubjectAccessReview, or a
// TokenRequest.
ApiResult<HttpResponse> ServeReview(Context& context, const Inquiry& inquiry, const KindRef& kind,
                                    const Tokens& tokens);

}  // namespace kstage::apiserver
