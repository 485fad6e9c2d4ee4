#pragma once

#include "engine/engine.h"
#include "net/http_message.h"

namespace kstage::cli {

// A review holds two versions of an object, and the API server takes up to 3 MiB for each.
inline constexpr size_t kLargestReview = 7 << 20;

// Answers an AdmissionReview. The engine is null until the API server has answered.
HttpResponse ServeWebhook(const HttpRequest& request, Engine* engine);

}  // namespace kstage::cli
